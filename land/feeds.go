package land

import (
	"context"
	"maps"

	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/watermark"
)

// Feed returns the table as one of its named writers sees it, such as a tenant or a region. It has all
// the table's methods, with a watermark, marks, a seed and load IDs of its own. The table itself is a feed with no name.
//
// A name is 1 to 100 bytes without a slash. A load's ID is stored, and returned, as "landfall.feed/NAME/ID",
// and can be given in either form. Any fault in the name or a scope fails each call that follows.
func (t *Table[T]) Feed(name string) *Table[T] {
	return newTable(t.table.WithFeed(name), t.encoder)
}

// Where returns a feed that owns a scope: the rows in which a column has one of some values, given as
// text. Any other row is a bad row, and the feed's snapshots, replaces and overwrites touch no other.
// The column is a string, an int64 or a date, and in the key if there is one. Call it again for another column.
func (t *Table[T]) Where(column string, values ...string) *Table[T] {
	return newTable(t.table.WithScope(column, values), t.encoder)
}

// Marks returns the stored marks that [watermark.Moved] has named. One that has never moved is absent.
func (t *Table[T]) Marks(ctx context.Context) (marks map[string]watermark.Mark, err error) {
	marks = map[string]watermark.Mark{}
	err = inspectHead(ctx, t.table, func(head ledger.Head) { maps.Copy(marks, head.Marks) })
	return marks, err
}
