package source

import (
	"slices"
	"time"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Mode returns the mode that keeps a copy of the table: an upsert if its rows have a key and a
// cursor, and otherwise a replace. The upsert has no version, as a row that is read from its own table
// is always current, whatever its cursor says.
func (t *Table) Mode() merge.Mode {
	if !t.isIncremental() {
		return merge.Replace{AllowEmpty: true}
	}
	return merge.Upsert{Key: t.Key()}
}

// Cursor returns the cursor that goes with [Table.Mode], which is zero for a replace. Its lookback
// allows for transactions of 15 minutes, or 1,000 of an integer, and for the clocks going back.
func (t *Table) Cursor() watermark.Cursor {
	if !t.isIncremental() {
		return watermark.Cursor{}
	}
	const (
		transaction  = 15 * time.Minute
		clockChange  = time.Hour
		furthestZone = 14 * time.Hour
	)
	f := t.cursor[0]
	c := watermark.Cursor{Column: f.Name, KeepNulls: !slices.Contains(t.key, f)}
	switch f.native.Kind {
	case typemap.Timestamp:
		c.Lookback, c.MaxAhead = transaction, transaction
	case typemap.DateTime:
		c.Lookback, c.MaxAhead = transaction+clockChange, transaction+furthestZone
	case typemap.Date:
		c.Lookback, c.MaxAhead = 24*time.Hour, transaction+furthestZone
	default:
		c.LookbackInt = 1000
	}
	return c
}

func (t *Table) isIncremental() bool {
	unread := func(f field) bool { return !slices.Contains(t.fields, f) }
	// In another type, two keys could be one, as '1' and '01' are.
	converted := func(f field) bool {
		return f.Type.Kind != f.native.Kind && f.Type.Kind != typemap.String && f.native.Kind != typemap.Int64 && f.native.Kind != typemap.Decimal
	}
	return t.key != nil && t.cursor != nil && !t.inherited && !slices.ContainsFunc(t.key, converted) && !slices.ContainsFunc(slices.Concat(t.key, t.cursor), unread)
}
