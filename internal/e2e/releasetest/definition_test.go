package releasetest

import (
	"strings"

	"github.com/landfall/landfall/internal/e2e/releasetest/pipeline"
)

// changeIsNoticed has a rollback to format 1 rewrite the head and remove entries, which must both leave the definition.
func changeIsNoticed(s *story) {
	s.do(format2, sync("a", row(1, 1), row(2, 2)), committed)
	s.do(format1, sync("b", row(3, 3), deletion(2, 4)), committed)
	s.expireLedger(format1)
	s.do(format1, sync("c", row(4, 5)), committed)

	recorded, next := s.table, sync("d", row(5, 6))
	refuse := func(option string, change func()) {
		s.Helper()
		change()
		s.refused(current, next, option, "redefine")
		s.table = recorded
	}
	if recorded.Cursor != "" {
		refuse("cursor", func() { s.table.Cursor = "w" })
	}
	if recorded.Key != nil {
		refuse("key", func() { s.table.Key = []string{"id", "note"} })
	}
	if recorded.Version != nil {
		refuse("version", func() { s.table.Version = []string{"w"} })
	}
	s.do(current, next, committed)
}

// widened gives the table one more column, and the rows a value for it.
func widened(s *story, rows ...string) []string {
	s.table.Schema = schema + ",extra:string"
	for i := range rows {
		rows[i] += "|more"
	}
	return rows
}

// releaseAddsColumn leaves rows at one cursor value that were hashed over two sets of columns.
func releaseAddsColumn(s *story, creator, widener build) {
	s.alone(creator, sync("a", row(1, 1), row(2, 2)), committed)
	s.alone(widener, sync("b", widened(s, row(3, 2))...), committed)
	for _, loadID := range []string{"c", "d"} {
		s.alone(current, sync(loadID, widened(s, row(2, 2), row(3, 2), row(4, 2))...), committed)
		s.expectColumn("id", "1", "2", "3", "4")
	}
}

func upgradeAddsColumn(s *story) {
	s.alone(s.release, sync("a", row(1, 1), row(2, 2)), committed)
	for _, loadID := range []string{"b", "c"} {
		s.alone(current, sync(loadID, widened(s, row(2, 2), row(3, 2))...), committed)
		s.expectColumn("id", "1", "2", "3")
	}
	format1IsBarred(s, widened(s, row(2, 2))[0])
	s.table.Schema = schema
	format1IsBarred(s, row(2, 2))
}

// format1IsBarred tries each kind of write, on a table that has a load "a".
func format1IsBarred(s *story, line string) {
	s.Helper()
	requests := []pipeline.Request{sync("next", line), sync("a", line), command("adopt t -yes"), command("reset t -yes"), command("gc -ledger 1 -yes")}
	if appends(s.table) {
		requests = append(requests, command("undo t a -yes"))
	}
	if keyed(s.table) {
		requests = append(requests, command("erase t 1 -yes"))
	}
	if s.table.Incremental() {
		requests = append(requests, command("watermark set t 1 -yes"))
	}
	s.now = s.now.AddDate(0, 0, 3)
	for _, r := range requests {
		s.refused(format1, r, "format")
	}
}

// format1IsBarredByAnyLoad has this tree load a table once, after its creator's loads.
func format1IsBarredByAnyLoad(s *story, creator build) {
	s.alone(creator, sync("a", row(1, 1), row(2, 2)), committed)
	s.alone(current, sync("b", row(3, 3)), committed)
	format1IsBarred(s, row(4, 4))
}

func format1RefusesStagedFiles(s *story) {
	s.alone(format1, sync("a", row(1, 1)), committed)
	s.alone(current, load(pipeline.Stage, "b", row(2, 2)), staged)
	s.refused(format1, load(pipeline.LoadStaged, "b"), "format")
	expect(s, "rows of the staged load", s.alone(current, load(pipeline.LoadStaged, "b"), committed).Counts.Inserted, 1)
}

func moveLedger(s *story, mover build) {
	s.alone(s.release, sync("a", row(1, 1), deletion(2, 3), badRow(3, 3)), committed)
	s.table.Bookkeeping = "books"
	s.refused(current, sync("a", row(1, 1)), "bookkeeping", "redefine")
	s.alone(mover, command("redefine t -yes"), done)
	s.alone(current, sync("a", row(1, 1)), replayed)
	s.expectRejects(current, 1)

	s.table.Bookkeeping = ""
	format1IsBarred(s, row(4, 4))
}

// replaceTombstones changes the version's type, so that the first tombstone table no longer fits.
func replaceTombstones(s *story, resetter build) {
	s.alone(s.release, sync("first", row(1, 1), deletion(2, 2)), committed)
	s.mixed.read(pipeline.SQL, "DROP TABLE t; SELECT 'dropped'")
	s.table.Schema, s.table.Cursor = strings.Replace(schema, "v:int64", "v:string", 1), "w"
	s.alone(resetter, command("reset t -yes"), done)
	s.alone(resetter, sync("a", row(1, 1), deletion(2, 3)), committed)
	format1IsBarred(s, row(2, 2))
	s.alone(current, sync("b", row(2, 2)), committed)
	s.expectColumn("id", "1")
}
