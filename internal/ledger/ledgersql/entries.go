package ledgersql

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/landfall/landfall/internal/sql/sqltext"
)

// Entries is the FROM clause of all the entries.
func (t Table) Entries() string { return "FROM " + t.path + " WHERE " + t.is("slot", entrySlot) }

// EntriesUpTo is the FROM clause of the entries up to a sequence number, but for those of some load IDs, and those whose ID has a text.
func (t Table) EntriesUpTo(seq int64, keptIDs []string, keptText string) string {
	return fmt.Sprintf("%[1]s AND %[2]s NOT IN (%[3]s) AND %[2]s NOT LIKE %[4]s AND %[5]s <= %[6]d",
		t.Entries(), t.sql.Ident("load_id"), sqltext.List(sqltext.Each(keptIDs, t.sql.String)...), t.sql.String("%"+keptText+"%"), t.sql.Ident("seq"), seq)
}

// EntriesOf is the FROM clause of a feed's entries.
func (t Table) EntriesOf(feed string) string { return t.Entries() + " AND " + t.inFeed(feed) }

func (t Table) inFeed(feed string) string { return t.sql.InFeed(t.sql.Ident("load_id"), feed) }

// CopyEntries adds all the entries of another ledger.
func (t Table) CopyEntries(from Table) string {
	return sqltext.Lines("INSERT INTO "+t.path+" ("+t.columnList()+")", "SELECT "+t.columnList(), from.Entries())
}

// SetKind changes the kind of some entries.
func (t Table) SetKind(kind string, seqs []int64) string {
	return t.update(t.isText("kind", kind), seqs)
}

// SetDetail changes the detail of some entries.
func (t Table) SetDetail(detail string, seqs []int64) string {
	return t.update(t.isText("state", detail), seqs)
}

func (t Table) update(assignment string, seqs []int64) string {
	return sqltext.Lines("UPDATE "+t.path, "SET "+assignment, "WHERE "+t.is("slot", entrySlot)+" AND "+t.among(seqs))
}

// among writes long runs of numbers as ranges, which keeps the statement short.
func (t Table) among(seqs []int64) string {
	const shortestRange = 64
	var single, conditions []string
	for rest := slices.Sorted(slices.Values(seqs)); len(rest) > 0; {
		run := 1
		for run < len(rest) && rest[run] == rest[run-1]+1 {
			run++
		}
		if run >= shortestRange {
			conditions = append(conditions, fmt.Sprintf("%s BETWEEN %d AND %d", t.sql.Ident("seq"), rest[0], rest[run-1]))
		} else {
			single = append(single, sqltext.Each(rest[:run], func(seq int64) string { return strconv.FormatInt(seq, 10) })...)
		}
		rest = rest[run:]
	}
	conditions = append(conditions, sqltext.When(single != nil, t.sql.Ident("seq")+" IN ("+sqltext.List(single...)+")"))
	return "(" + sqltext.Join(conditions, " OR ") + ")"
}
