package upkeep

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/landfall/landfall/internal/rowset"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Rejects returns the target's table of bad rows. Its row_key is [Target.KeyText].
func (t Target) Rejects() Journal {
	schema, _ := typemap.ParseSchema("rejected_at:timestamp,format:int64,pipeline:string,load_id:string,position:int64," +
		"file:string,line:int64,column_name:string,code:string,message:string,source_row:string,row_key:string")
	return Journal{Dialect: t.spec.Dialect, Name: t.layout.Rejects, Schema: schema}
}

// SelectRejects reads the bad rows of a load, or with no ID of all, in order.
func (t Target) SelectRejects(loadID string) merge.Query {
	q := t.Rejects().SelectSince(time.Time{}, Match{Column: "load_id", Text: loadID})
	q.SQL += "\nORDER BY " + list([]string{"rejected_at", "load_id", "position"}, t.sql.Ident)
	return q
}

// KeyText spells the key of a row of the spec's schema, or gives NULL if the mode
// has no key or the row has no valid one.
func (t Target) KeyText(row typemap.Row) typemap.Value {
	var key typemap.Row
	for _, c := range t.layout.Key {
		if i := t.spec.Schema.Index(c.Name); i < len(row) {
			key = append(key, row[i])
		}
	}
	key, err := t.fitKey(key)
	if err != nil {
		return typemap.Value{}
	}
	return keyText(key)
}

func (t Target) fitKey(key typemap.Row) (_ typemap.Row, err error) {
	columns := t.layout.Key
	if len(columns) == 0 || len(key) != len(columns) {
		return nil, &typemap.RowError{Code: typemap.CodeMalformed, Err: fmt.Errorf("%d values for %d columns", len(key), len(columns))}
	}
	key = slices.Clone(key)
	for i, c := range columns {
		c.Required = true
		if key[i], err = c.Fit(key[i], ""); err != nil {
			return nil, err
		}
	}
	return key, nil
}

// keyText is stored, so this form is fixed: each value as the target holds it, in Go's
// quotes, with commas between.
func keyText(key typemap.Row) typemap.Value {
	return typemap.StringValue(list(key, func(v typemap.Value) string { return strconv.Quote(rowset.Stored(v).String()) }))
}
