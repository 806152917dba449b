package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/watermark"
)

// Feed returns the table as one of its named writers sees it, such as a tenant or a region. It has all
// the table's methods, with a watermark, marks, a seed and load IDs of its own. The table itself is a feed with no name.
//
// A name is 1 to 100 bytes without a slash. A load's ID is stored, and returned, as "landfall.feed/NAME/ID",
// and can be given in either form. Any fault in the name or a scope fails each call that follows.
func (t *Table[T]) Feed(name string) *Table[T] {
	feed := *t.table
	feed.origin, feed.feed, feed.invalid = t.table.unnamed(), name, cmp.Or(t.table.invalid, feedid.CheckName(name))
	if t.table.feed != "" {
		feed.invalid = fmt.Errorf("the feed %q cannot have feeds: call Feed on the table itself", t.table.feed)
	}
	return &Table[T]{table: &feed, encoder: t.encoder}
}

// Where returns a feed that owns a scope: the rows in which a column has one of some values, given as
// text. Any other row is a bad row, and the feed's snapshots, replaces and overwrites touch no other.
// The column is a string, an int64 or a date, and in the key if there is one. Call it again for another column.
func (t *Table[T]) Where(column string, values ...string) *Table[T] {
	feed, scope := *t.table, map[string][]string{}
	maps.Copy(scope, feed.settings.Spec.Scope)
	_, twice := scope[column]
	scope[column], feed.settings.Spec.Scope = slices.Clone(values), scope
	switch {
	case feed.invalid != nil:
	case feed.feed == "":
		feed.invalid = errors.New("only a named feed has a scope: call Feed before Where")
	case twice:
		feed.invalid = fmt.Errorf("scope: column %q is named twice", column)
	case !feed.pending:
		if scoped, err := feed.withColumns(feed.opts.Schema, feed.opts.Checks); err != nil {
			feed.invalid = err
		} else {
			feed = *scoped
		}
	}
	return &Table[T]{table: &feed, encoder: t.encoder}
}

// unnamed returns the table that a feed is of.
func (t *table) unnamed() *table { return cmp.Or(t.origin, t) }

// sameFeed reports whether two values stand for one feed of one [Table].
func (t *table) sameFeed(other *table) bool {
	return t.unnamed() == other.unnamed() && t.feed == other.feed
}

// Marks returns the stored marks that [watermark.Moved] has named. One that has never moved is absent.
func (t *Table[T]) Marks(ctx context.Context) (marks map[string]watermark.Mark, err error) {
	marks = map[string]watermark.Mark{}
	err = t.table.inspectHead(ctx, func(head ledger.Head) { maps.Copy(marks, head.Marks) })
	return marks, err
}
