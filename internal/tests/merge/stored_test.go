//go:build cgo

package merge_test

import (
	"strings"
	"testing"

	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
)

// hashedTable is a keyless append of "n|a", whose cursor is n.
func hashedTable(t *testing.T) table {
	spec := specOf("n:int64,a:string", merge.Append{})
	spec.Cursor = "n"
	return newTable(t, spec)
}

func rule(columns string, salt int, until string) tabledef.HashRule {
	return tabledef.HashRule{Columns: strings.Split(columns, ","), Salt: salt, Until: until}
}

func TestAHashedAppendGainsColumnsWithNoDouble(t *testing.T) {
	x := hashedTable(t)
	x.load(merge.Counts{Inserted: 3}, "1|x", "2|x", "2|x")

	rules := []tabledef.HashRule{rule("a,n", 0, "2"), rule("a,b,n", 1, "")}
	x = x.with("n:int64,a:string,b:string", tabledef.Stored{Hashes: rules, MissingColumns: []string{"b"}})
	overlap := []string{"2|x|p", "2|x|q", "2|x|r", "3|x|p", "3|x|"}
	x.load(merge.Counts{Inserted: 3, Duplicate: 2}, overlap...)
	x.stored.MissingColumns = nil
	x.load(merge.Counts{Duplicate: 5}, overlap...)
	x.load(merge.Counts{Inserted: 1}, "3|x|q") // the stored 3|x|NULL was hashed with b, so it is another row

	rules = []tabledef.HashRule{rules[0], rule("a,b,n", 1, "3"), rule("a,b,c,n", 2, "")}
	x = x.with("n:int64,a:string,b:string,c:string", tabledef.Stored{Hashes: rules, MissingColumns: []string{"c"}})
	x.load(merge.Counts{Inserted: 1, Duplicate: 4}, "2|x|r|c", "2|x|p|c", "2|x|q|c", "3|x|p|c", "3|x|p|c")
	x.expect("n, b, c FROM t", "1||", "2||", "2||", "2|r|", "3|p|", "3||", "3|q|", "3|p|c")
}

func TestAStoredRowPairsOnceUnderTwoUnsaltedRules(t *testing.T) {
	x := hashedTable(t)
	x.load(merge.Counts{Inserted: 3}, "1|x", "2|x", "2|x")
	x = x.with("n:int64,a:string,b:string", tabledef.Stored{Hashes: []tabledef.HashRule{rule("a,n", 0, ""), rule("a,b,n", 0, "")}, MissingColumns: []string{"b"}})
	x.load(merge.Counts{Inserted: 2, Duplicate: 3}, "1|x|p", "1|x|", "2|x|p", "2|x|q", "2|x|")
	x.expect("n, b FROM t", "1|", "1|p", "2|", "2|", "2|q")
}

func TestRowsHashedBeforeThePartitionOrCursorColumnAreFound(t *testing.T) {
	for _, cursor := range []string{"n", "day"} {
		x := hashedTable(t)
		x.load(merge.Counts{Inserted: 1}, "1|x")
		x = x.with("n:int64,a:string,day:date", tabledef.Stored{Hashes: []tabledef.HashRule{rule("a,n", 0, "1"), rule("a,day,n", 1, "")}, MissingColumns: []string{"day"}})
		x.spec.Partition, x.spec.Cursor = merge.ByDay("day"), cursor
		x.load(merge.Counts{Inserted: 1, Duplicate: 1}, "1|x|2026-01-01", "2|x|2026-01-01")
		x.expect("n FROM t", "1", "2")
	}
}

func TestAnEarlierHashIsUsedOnlyUpToItsLastCursor(t *testing.T) {
	stored := tabledef.Stored{Hashes: []tabledef.HashRule{rule("n", 0, "2026-01-01T00:00:00.000001Z"), rule("a,n", 1, "")}}
	x := hashedTable(t).with("n:timestamp,a:string", stored)
	for at, want := range map[string]bool{"2026-01-01T00:00:00.000001999Z": true, "2026-01-01T00:00:00.000002Z": false} {
		batch := x.stage(at + "|x")
		if sql := must(x.builder().Apply(batch))[0].SQL; strings.Contains(sql, "_lf_match") != want {
			t.Errorf("a row at %s gives\n%s", at, sql)
		}
		x.expect("COUNT(_lf_hash_0) FROM "+batch.Staging.String(), map[bool]string{true: "1", false: "0"}[want])
		if _, err := must(loadsql.New(x.spec)).Apply(batch); err == nil {
			t.Error("the batch was accepted under other hash rules")
		}
	}
}

func TestQueriesReadAMissingColumnAsNull(t *testing.T) {
	id, v := []string{"id"}, []string{"v"}
	for name, c := range map[string]struct {
		before, after merge.Mode
		load          merge.PerLoad
		want          merge.Counts
	}{
		"compared":  {merge.Upsert{Key: id}, merge.Upsert{Key: id}, merge.PerLoad{}, merge.Counts{Updated: 2}},
		"tracked":   {merge.History{Key: id, Version: "v"}, merge.History{Key: id, Version: "v", Track: []string{"day"}}, merge.PerLoad{}, merge.Counts{Inserted: 1, Duplicate: 1}},
		"overwrite": {merge.Replace{}, merge.Overwrite{}, merge.PerLoad{}, merge.Counts{Inserted: 2, Removed: 3}},
		"snapshot": {
			merge.Upsert{Key: id, Version: v}, merge.Upsert{Key: id, Version: v, SoftDelete: "gone"},
			merge.PerLoad{Snapshot: &merge.Snapshot{MaxShare: 1}}, merge.Counts{Updated: 2, Removed: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			x := newTable(t, specOf("id:int64,v:int64", c.before))
			x.load(merge.Counts{Inserted: 3}, "1|1", "2|1", "3|1")
			x = x.with("id:int64,v:int64,day:date,gone:bool", tabledef.Stored{MissingColumns: []string{"day", "gone", "_load_id"}}).only(c.load)
			if name == "tracked" {
				x.stored.MissingColumns = append(x.stored.MissingColumns, "_last_repeat")
			}
			x.spec.Mode, x.spec.Partition, x.spec.StampLoadID = c.after, merge.ByDay("day"), true
			must(x.db.Exec("ALTER TABLE t ADD COLUMN gone BOOLEAN")) // as another load might
			x.load(c.want, "1|2|2026-01-01|", "2|2||")
		})
	}
}

func TestACustomCheckReadsMissingAndUndeclaredColumns(t *testing.T) {
	x := newTable(t, specOf("id:int64,undeclared:int64", merge.Append{}))
	x.load(merge.Counts{Inserted: 1}, "1|7")
	x = x.with("id:int64,d:int64", tabledef.Stored{MissingColumns: []string{"d"}})
	checks := must(x.builder().Checks(
		merge.CustomCheck("missing", "SELECT 1 FROM {target} old WHERE old.D IS NULL"),
		merge.CustomCheck("undeclared", "SELECT 1 FROM {target} AS old WHERE undeclared = 7")))
	query, _ := checks.Query(x.stage("2|2").Staging)
	if got := checks.Violations(x.query(query)[0], nil); len(got) != 2 {
		t.Errorf("got %v, want both checks to find the stored row", got)
	}
}

func TestTombstonesTakeTheirSuffix(t *testing.T) {
	x := newTable(t, specOf("id:int64,v:int64,gone:bool", merge.Upsert{Key: []string{"id"}, Version: []string{"v"}, HardDelete: "gone"}))
	x.stored.TombstoneSuffix = "_2"
	x.load(merge.Counts{Deleted: 1}, "1|2|true")
	x.load(merge.Counts{Stale: 1}, "1|1|false")
	x.expect("id, v FROM t__tombstones_2", "1|2")
	if got := x.builder().Layout().Tombstones.Table; got != "t__tombstones_2" {
		t.Errorf("the layout names %s", got)
	}
}

func TestASnapshotMarksEachKeyOnce(t *testing.T) {
	x := newTable(t, specOf("id:int64,v:int64,gone:bool", merge.Upsert{Key: []string{"id"}, Version: []string{"v"}, SoftDelete: "gone"}))
	execAll(t, x.db, x.builder().CreateTombstones())
	must(x.db.Exec(`ALTER TABLE t ALTER id DROP NOT NULL;
		INSERT INTO t VALUES (1, 5, false), (2, 5, false), (2, 5, false), (NULL, 5, false), (3, 5, true);
		INSERT INTO t__tombstones VALUES (1, 4, now()), (9, 4, now())`))
	x.only(merge.PerLoad{Snapshot: &merge.Snapshot{MaxShare: 1}}).load(merge.Counts{Removed: 4})
	x.expect("id, v, _lf_buried_at IS NULL FROM t__tombstones", "1||true", "2||true", "9|4|false")
	x.load(merge.Counts{Updated: 1, Stale: 1}, "1|1|false", "9|1|false")
	x.expect("id FROM t__tombstones", "2", "9")
}
