package ledger

import (
	"strings"

	"github.com/landfall/landfall/typemap"
)

// ExpiredDeletes is what is left of the tombstones that retention has removed.
type ExpiredDeletes struct {
	// Column is the first of the version, in lower case. Newest is the text of the highest value that any of them had there.
	Column string `json:"column"`
	Newest string `json:"newest"`
}

// In returns Newest as a value of a version's first column. It is NULL if there is none, or if it is of another column.
func (e ExpiredDeletes) In(version typemap.Column) typemap.Value {
	newest, err := version.Type.Fit(typemap.StringValue(e.Newest))
	if err != nil || !strings.EqualFold(e.Column, version.Name) {
		return typemap.Value{}
	}
	return newest
}
