package ledger

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/tabledef"
)

// Draft is a target or a child table that a load set out to create with inferred columns, and that no load has committed to.
type Draft struct {
	// Table has no schema: that is the target's.
	Table   string            `json:"table"`
	Columns []tabledef.Column `json:"columns"`
	// DDL is a digest of the statements that create it.
	DDL string `json:"ddl"`
	// WithdrawnAt is the Seq from which no load may commit to it, or 0.
	WithdrawnAt int64 `json:"withdrawn_at,omitzero"`
}

// Same reports whether two drafts are of one table, in one state.
func (d Draft) Same(other Draft) bool {
	return d.Table == other.Table && d.DDL == other.DDL && d.WithdrawnAt == other.WithdrawnAt
}

// Uses reports whether a load or an adoption has bound a table, which is the target or one of its children.
func (h Head) Uses(target, table string) bool {
	if strings.EqualFold(table, target) {
		return h.Bound()
	}
	return slices.ContainsFunc(h.Children, func(c tabledef.Child) bool { return strings.EqualFold(target+"__"+c.Name, table) })
}
