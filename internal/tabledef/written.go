package tabledef

import "github.com/landfall/landfall/typemap"

// Written is the highest cursor or version that an upsert's latest loads have stored.
// A backup that lacks only their updates has as many rows as the table, and none that is so high.
type Written struct {
	// Highest is a value of Column, as typemap.Value.String spells it.
	Column  string `json:"column,omitzero"`
	Highest string `json:"highest,omitzero"`
}

// In returns Highest as a value of one of these columns, or NULL if none has its name and type.
func (w Written) In(columns typemap.Schema) typemap.Value {
	i := columns.Index(w.Column)
	if i < 0 {
		return typemap.Value{}
	}
	highest, err := columns[i].Type.Parse(w.Highest)
	if err != nil {
		return typemap.Value{}
	}
	return highest
}
