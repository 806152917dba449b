package land_test

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

const people = "id:string,v:int64,email:string,n:int64"

func (p pipeline) eraseBy(column, value string) land.Change {
	p.Helper()
	changes, err := land.Erase(p.Context(), land.Erasure{Columns: []string{column}, Values: typemap.Row{typemap.StringValue(value)}}, p.admin())
	p.must(err)
	return changes[0]
}

// wantNowhere searches every table and the names of the staged files, which must be none.
func (p pipeline) wantNowhere(secret string) {
	p.Helper()
	for table, rows := range p.dump() {
		if text := strings.Join(rows, "\n"); strings.Contains(text, secret) && !strings.HasPrefix(table, "main.backup") {
			p.Fatalf("%s holds %q: %s", table, secret, text)
		}
	}
}

func (e ending) warned(words string) {
	e.p.Helper()
	if got := strings.Join(e.Warnings, "\n"); !strings.Contains(got, words) || words == "" && got != "" {
		e.p.Fatalf("got the warnings %q, want %q", got, words)
	}
}

func wantNote(p pipeline, change land.Change, words string) {
	p.Helper()
	if !strings.Contains(strings.Join(change.Notes, "\n"), words) {
		p.Fatalf("got the notes %q, want %q", change.Notes, words)
	}
}

func annAndBob() []string { return []string{"ann-id|2|ann@x|1", "bob|3|bob@x|1"} }

// erasedAnn has a backup from before the erasure.
func erasedAnn(t *testing.T, edits ...edit) pipeline {
	p := newPipeline(t, people, upsert(), budget(land.RejectBudget{Rows: 9})).with(edits...)
	p.load(annAndBob()...).inserted(2)
	p.backUp("backup")
	p.eraseBy("email", "ann@x")
	return p
}

func TestAnErasedRowComesBackByNoWay(t *testing.T) {
	ways := map[string]func(pipeline){
		"a replay": func(p pipeline) {
			p.load("ann-id|1|old@x|1", annAndBob()[0], annAndBob()[1]).committed(merge.Counts{Stale: 2, Duplicate: 1}).warned("2 rows were left out")
		},
		"a file": func(p pipeline) {
			must(p.table().Load(p.Context(), csvOf("id,v,email,n\nann-id,2,ann@x,1\nann-id,1,ann@x,x\n"), nil))
		},
		"a repair":   func(p pipeline) { p.must(p.with(perLoad(merge.PerLoad{Repair: true})).load(annAndBob()...).err) },
		"a backfill": func(p pipeline) { p.must(p.with(perLoad(merge.PerLoad{Backfill: true})).load(annAndBob()...).err) },
		"a snapshot": func(p pipeline) {
			p.must(p.with(perLoad(merge.PerLoad{Snapshot: &merge.Snapshot{}})).load(annAndBob()...).err)
		},
		"a replace": func(p pipeline) {
			p.with(inMode(merge.Replace{})).load(annAndBob()...).committed(merge.Counts{Inserted: 1, Stale: 1, Removed: 1})
		},
		"a bad row": func(p pipeline) {
			p.load("ann-id|2|ann@x|x", "ann-id|x|ann@x|1", "NULL|1|ann@x|1").committed(merge.Counts{Stale: 3})
		},
		"staged files": func(p pipeline) {
			p.as("later").stage(annAndBob()...)
			p.as("later").loadStaged().committed(merge.Counts{Stale: 1, Duplicate: 1}).warned("left out")
		},
		"shards": func(p pipeline) {
			source := land.ShardSource[typemap.Row]{Read: func(context.Context, land.Shard) iter.Seq2[typemap.Row, error] {
				return lines(annAndBob()...)
			}}
			must(p.table().Split(p.Context(), 1, source, &land.LoadOptions{LoadID: "shards"}))
			must(p.table().StageShard(p.Context(), "shards", 0, source))
			p.as("shards").loadStaged().committed(merge.Counts{Stale: 1, Duplicate: 1})
		},
		"a correction": func(p pipeline) {
			p.load("NULL|2|NULL|1").committed(merge.Counts{Rejected: 1})
			must(p.admin().Correct(p.Context(), storedRejects(p.T, p.admin()), lines(annAndBob()[0])))
		},
		"retention": func(p pipeline) {
			p.applied(p.admin().GC(p.Context(), land.Retention{Tombstones: time.Nanosecond, Rejects: time.Nanosecond}))
			p.must(p.load(annAndBob()...).err)
		},
		"a restore": func(p pipeline) { p.applied(p.restore("backup")) },
		"a restore and a reset": func(p pipeline) {
			p.exec("CREATE OR REPLACE TABLE t AS FROM backup")
			p.applied(p.admin().Reset(p.Context()))
		},
		"a new table and ledger": func(p pipeline) {
			p.exec("DROP TABLE t; DROP TABLE t__ledger")
			p.must(p.load(annAndBob()...).err)
			p.must(p.load(annAndBob()...).err)
		},
		"a move": func(p pipeline) {
			moved := p.with(bookkeeping("ops"))
			p.applied(moved.admin().Redefine(p.Context(), nil))
			p.must(moved.load(annAndBob()...).err)
		},
		"a new key and version": func(p pipeline) {
			changed := p.with(inMode(upsert(keyedBy("email"), versionedBy("n"))))
			p.applied(changed.admin().Redefine(p.Context(), nil))
			p.must(changed.load(annAndBob()...).err)
		},
	}
	each(t, ways, func(t *testing.T, way func(pipeline)) {
		p := erasedAnn(t)
		way(p)
		p.wantRows("id", "bob")
		p.wantNowhere("ann@")
		p.wantNowhere("ann-id")
	})
}

func TestAnErasureLastsInEveryModeWithAnIdentity(t *testing.T) {
	modes := map[string]edit{
		"history":                  inMode(merge.History{Key: []string{"id"}, Version: "v"}),
		"upsert by a cursor":       all(inMode(merge.Upsert{Key: []string{"id"}}), cursor("v")),
		"keyed append":             inMode(keyedAppend("id")),
		"keyed append by a cursor": all(inMode(keyedAppend("id")), cursor("v")),
		"append by row hash":       all(inMode(merge.Append{}), cursor("v")),
		"raw by row hash":          all(inMode(merge.Raw{}), cursor("v")),
		"hashed column":            func(p *pipeline) { p.opts.Columns = []land.Rule{hashedEmail()} },
	}
	each(t, modes, func(t *testing.T, mode edit) {
		p := erasedAnn(t, mode)
		p.load(annAndBob()...).committed(merge.Counts{Stale: 1, Duplicate: 1})
		p.applied(p.restore("backup"))
		p.wantRows("id", "bob")
		p.wantNowhere("ann@")
	})
}

func TestAnErasedHashIsKnownAfterTheTableGainsAColumn(t *testing.T) {
	p := newPipeline(t, people, merge.Append{}, cursor("v"), lenient)
	p.with(perLoad(merge.PerLoad{Backfill: true})).load("bob|1|bob@x|1", "ann|9|ann@x|1").inserted(2)
	p.eraseBy("email", "ann@x")
	wider := p.with(columns(people + ",more:string"))
	wider.load("cy|2|cy@x|1|a").inserted(1)
	wider.load("ann|9|ann@x|1|a").committed(merge.Counts{Stale: 1})
}

func TestANewerRowOfAnErasedKeyLands(t *testing.T) {
	p := erasedAnn(t, cursor("v"))
	p.load("ann-id|4|ann@x|x").committed(merge.Counts{Rejected: 1}).warned("")
	p.load("ann-id|5|ann@x|1", "new|6|ann@x|1").inserted(2).warned("")
	p.applied(p.admin().Adopt(t.Context()))
	p.wantRows("id", "ann-id", "bob", "new")

	// The erased reject is newer than any version that has landed.
	p.load("bob|7|bob@x|x").committed(merge.Counts{Rejected: 1})
	p.applied(p.admin().Erase(t.Context(), typemap.Row{typemap.StringValue("bob")}))
	p.load("bob|7|bob@x|x", "bob|3|bob@x|1").committed(merge.Counts{Stale: 2})
	p.wantNowhere("bob")
}

func TestAnErasureCoversTheVersionsThatTrackDidNotKeep(t *testing.T) {
	p := newPipeline(t, people, merge.History{Key: []string{"id"}, Version: "v", Track: []string{"email"}})
	p.load("ann|1|ann@x|1", "ann|2|ann@x|2").committed(merge.Counts{Inserted: 1, Duplicate: 1})
	p.eraseBy("email", "ann@x")
	p.load("ann|2|ann@x|2").committed(merge.Counts{Stale: 1})
}

func TestALeftOutRowMovesTheWatermark(t *testing.T) {
	p := newPipeline(t, people, upsert(), cursor("v"))
	p.with(perLoad(merge.PerLoad{Backfill: true})).load(annAndBob()...).inserted(2)
	p.eraseBy("id", "bob")
	p.sync(annAndBob()...).committed(merge.Counts{Stale: 1, Duplicate: 1})
	p.wantWatermark("int:3")
}

func TestWithNoVersionTheResultSaysThatAnErasedKeyCameAgain(t *testing.T) {
	modes := map[string]merge.Mode{"upsert": merge.Upsert{Key: []string{"id"}}, "append": merge.Append{}, "replace": merge.Replace{}}
	each(t, modes, func(t *testing.T, mode merge.Mode) {
		p := erasedAnn(t, inMode(mode))
		change := p.applied(p.restore("backup"))
		wantNote(p, change, "1 rows have an erased key or value")
		equal(p, "incomplete", change.Incomplete, true)
		again := p.load(annAndBob()...)
		p.must(again.err)
		again.warned("an erased key or value came again in 1 rows")
	})
}

func TestAnUndoEndsAnErasure(t *testing.T) {
	p := erasedAnn(t)
	fewer := p.with(columns("id:string,email:string,n:int64"), inMode(upsert(versionedBy("n"))), lenient)
	id := must(p.admin().Entries(t.Context(), 1))[0].LoadID
	p.wantNoWrite(func() {
		_, err := fewer.admin().Redefine(t.Context(), nil)
		p.wantMention(err, "undo the erasures", id)
	})
	p.applied(p.admin().Undo(t.Context(), id))
	p.load("ann-id|1|ann@x|1").inserted(1).warned("")
	p.applied(fewer.admin().Redefine(t.Context(), nil))
}

func TestAnErasureRemovesStagedFilesAndLeavesNoneOfItsOwn(t *testing.T) {
	p := newPipeline(t, people, upsert())
	p.load(annAndBob()...).inserted(2)
	p.as("waiting").stage(annAndBob()...)
	p.wantNoWrite(func() {
		change := must(p.admin().DryRun().Erase(t.Context(), typemap.Row{typemap.StringValue("ann-id")}))
		equal(p, "rows and files", []int{len(change.Removed), change.Files}, []int{1, 2})
	})
	p.eraseBy("email", "ann@x")
	equal(p, "files", p.files(), nil)
}

func TestALoadStopsIfTheTracesAreGone(t *testing.T) {
	p := erasedAnn(t)
	p.exec("DROP TABLE t__tombstones_erased")
	p.load(annAndBob()...).failed(land.ErrTargetLost)
	wantNote(p, p.applied(p.admin().Adopt(t.Context())), "erase them again")
	p.load("cy|1|cy@x|1").inserted(1)
}

// Format 2 left a tombstone for each erased key, at a time just before the erasure's entry.
func TestTombstonesThatAnEarlierReleaseKeptStillHold(t *testing.T) {
	repair := perLoad(merge.PerLoad{Repair: true})
	p := newPipeline(t, "id:int64,v:int64,gone:bool", upsert(hardDeletes))
	p.load("1|5|false", "2|5|true").committed(merge.Counts{Inserted: 1, Deleted: 1})
	p.erase(1)
	p.exec(`UPDATE t__ledger SET state = '', committed_at = committed_at + INTERVAL 1 SECOND WHERE kind = 'erase';
		INSERT INTO t__tombstones SELECT 1, 5, committed_at FROM t__ledger WHERE kind = 'erase';
		UPDATE t__ledger SET since = replace(since, '"erased":true,', '') WHERE slot = 0; DROP TABLE t__tombstones_erased`)
	p.with(repair).load("1|5|false", "2|5|false").committed(merge.Counts{Stale: 1, Inserted: 1})
	p.applied(p.admin().Reset(t.Context()))
	p.load("1|5|false").committed(merge.Counts{Stale: 1})
	p.load("1|6|false").inserted(1)
}

func TestAnErasureOfManyKeysNeedsNoLongStatement(t *testing.T) {
	p := newPipeline(t, people, upsert())
	var rows []string
	for i := range 6000 {
		rows = append(rows, fmt.Sprintf("order-%d|1|ann@x|1", i))
	}
	p.load(rows...).inserted(6000)
	p.eraseBy("email", "ann@x")
	p.load(rows...).committed(merge.Counts{Stale: 6000})
}

func TestAnErasureNamesAFeedThatHasItsValue(t *testing.T) {
	p := newPipeline(t, people, upsert(keyedBy("id", "email")))
	feed := p.table().Feed("one").Where("email", "ann@x")
	p.ended(feed.Load(t.Context(), lines(annAndBob()[0]), nil)).inserted(1)
	change := p.eraseBy("email", "ann@x")
	wantNote(p, change, "feed's scope")
	equal(p, "incomplete", change.Incomplete, true)
}
