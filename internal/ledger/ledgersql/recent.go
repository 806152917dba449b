package ledgersql

import (
	"fmt"

	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/internal/sql/sqltext"
)

// LastOfFeed selects the head and a feed's last entry of each sort: see ledger.Activity.
func (t Table) LastOfFeed(feed string) string { return t.lastOfEachSort(t.inFeed(feed), "") }

// LastOfNamedFeeds is [Table.LastOfFeed] for all the named feeds.
func (t Table) LastOfNamedFeeds() string {
	feed := fmt.Sprintf("REGEXP_REPLACE(SUBSTR(%s, %d), '/.*', '')", t.sql.Ident("load_id"), len(feedid.Prefix)+1)
	return t.lastOfEachSort("NOT "+t.inFeed(""), feed)
}

// LastWithPrefix is [Table.LastOfFeed] for the load IDs that start with a text.
func (t Table) LastWithPrefix(prefix string) string {
	return t.lastOfEachSort(t.sql.StartsWith(t.sql.Ident("load_id"), prefix), "")
}

// lastOfEachSort gives a few rows for each group, however many entries it has.
func (t Table) lastOfEachSort(entries, group string) string {
	q := t.sql.Ident
	has := func(member string) string { return q("state") + " LIKE " + t.sql.String(`%"`+member+`":%`) }
	sorts := sqltext.List(
		q("slot"), group, q("kind"), has("backfill"), has("corrects"), has("moved"), has("stands"),
		"CASE WHEN "+q("kind")+" = 'undo' THEN "+q("load_id")+" END",
		q("since")+" = "+q("watermark"), q("rows_rejected")+" > 0",
		fmt.Sprintf("%s + %s + %s + %s > 0", q("rows_inserted"), q("rows_updated"), q("rows_deleted"), q("rows_removed")))
	return t.read(entries, fmt.Sprintf("QUALIFY ROW_NUMBER() OVER (PARTITION BY %s ORDER BY %s DESC) = 1", sorts, q("seq")))
}
