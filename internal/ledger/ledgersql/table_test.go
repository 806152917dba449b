package ledgersql

import (
	"strings"
	"testing"

	"github.com/landfall/landfall/typemap"
)

func duckDBLedger() Table { return New(typemap.DuckDB, "", "", "t__ledger") }

func stored(rows ...row) (all []typemap.Row) {
	for _, r := range rows {
		var values typemap.Row
		for _, c := range r.cells() {
			values = append(values, c.value())
		}
		all = append(all, values)
	}
	return all
}

func TestEntriesOfEveryFormatAreReadInOrder(t *testing.T) {
	head, entries, err := duckDBLedger().Decode(stored(
		row{slot: entrySlot, format: Format, Entry: Entry{Seq: 2, LoadID: "second"}},
		row{slot: headSlot, format: 1, Entry: Entry{Seq: 3, Detail: "state", Since: "record"}},
		row{slot: entrySlot, format: 1, Entry: Entry{Seq: 1, LoadID: "first"}}))
	if err != nil || head.Format != 1 || head.Seq != 3 || head.State != "state" || head.Record != "record" {
		t.Fatalf("got %+v, %v", head, err)
	}
	if len(entries) != 2 || entries[0].LoadID != "first" || entries[1].LoadID != "second" {
		t.Errorf("got %+v", entries)
	}
}

func TestRowsThatAreRefused(t *testing.T) {
	head := row{slot: headSlot, format: Format}
	for want, rows := range map[string][]typemap.Row{
		"upgrade Landfall": stored(head, row{slot: entrySlot, format: Format + 1}),
		"0 head rows":      nil,
		"2 head rows":      stored(head, head),
		"1 values":         {{typemap.Int64Value(0)}},
	} {
		if _, _, err := duckDBLedger().Decode(rows); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAdvanceWritesOnlyWhatIsOutOfDate(t *testing.T) {
	const always = `SET "seq" = 8, "watermark" = '', "state" = 's'`
	for read, want := range map[Head]string{
		{Format: Format, Seq: 7, Record: "r"}: always,
		{Format: Format, Seq: 7}:              always + `, "since" = 'r'`,
		{Format: 1, Seq: 7, Record: "r"}:      always + `, "format" = 3`,
	} {
		got := duckDBLedger().Advance(read, Head{Seq: 8, State: "s", Record: "r"})
		if got != "UPDATE \"t__ledger\"\n"+want+"\nWHERE \"slot\" = 0 AND \"seq\" = 7" {
			t.Errorf("after %+v: %s", read, got)
		}
	}
}

func TestLongRunsOfEntriesBecomeRanges(t *testing.T) {
	seqs := []int64{200, 3, 2}
	for seq := range int64(64) {
		seqs = append(seqs, 10+seq)
	}
	if got := duckDBLedger().among(seqs); got != `("seq" BETWEEN 10 AND 73 OR "seq" IN (2, 3, 200))` {
		t.Error(got)
	}
}
