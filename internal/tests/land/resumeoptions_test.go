package land_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func readingBy(rules ...land.Rule) edit { return func(p *pipeline) { p.opts.Columns = rules } }

func (p pipeline) syncFile(name, text string) ending {
	return p.ended(p.table().Sync(p.Context(), func(context.Context, watermark.Mark) rowSource { return fileNamed(name, text, nil) }, &p.call))
}

func TestFilesThatWereReadInAnotherWayAreNotUsed(t *testing.T) {
	inferredBy := func(inference land.Inference) edit {
		return func(p *pipeline) { p.opts.Schema, p.opts.Infer = nil, &inference }
	}
	const file = `{"id":1,"v":1,"net":100,"gross":120,"ship":{"zone":7},"tags":[5]}`
	type change struct {
		staged, now edit
		query, want string
	}
	each(t, map[string]change{
		"a rename": {
			readingBy(land.IgnoreUndeclared(), land.Rename("net", "amount")), readingBy(land.IgnoreUndeclared(), land.Rename("gross", "amount")),
			"amount FROM t", "120",
		},
		"flatten": {inferredBy(land.Inference{}), inferredBy(land.Inference{Flatten: true}), "ship__zone FROM t", "7"},
		"lists":   {inferredBy(land.Inference{}), inferredBy(land.Inference{Lists: typemap.Table}), "COUNT(*) FROM t__tags", "1"},
	}, func(t *testing.T, c change) {
		p := newPipeline(t, "id:int64,v:int64,amount:int64", upsert()).as("monday")
		must(p.with(c.staged).table().Stage(t.Context(), func(context.Context, watermark.Mark) rowSource { return fileNamed("a.jsonl", file, nil) }, &p.call))
		p = p.with(c.now)
		if _, changed := errors.AsType[*land.DefinitionError](p.loadStaged().err); !changed {
			t.Fatal("LoadStaged took the files")
		}
		p.with(resuming).syncFile("a.jsonl", file).inserted(1)
		equal(p, "value", p.query("SELECT "+c.query), []string{c.want})
	})
}

func TestResumeReadsACorrectedSource(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,note:string", upsert(), readingBy(land.IgnoreUndeclared()))
	p.load("1|1|a").inserted(1)
	p = p.as("monday").with(resuming)
	p.syncFile("a.csv", "id,v,remark\n1,2,b").failed(land.ErrMissingField)
	p.must(p.syncFile("a.csv", "id,v,note\n1,2,b").err)
	p.wantRows("note", "b")
}

func TestResumeForgetsTheColumnsOfFilesThatItGivesUp(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Upsert{Key: []string{"id"}})
	p.opts.Infer, p.opts.Contract.AddColumns = &land.Inference{Lists: typemap.Table}, true
	p.syncFile("a.jsonl", `{"id":0}`).inserted(1)
	monday := p.as("monday")
	must(p.table().Stage(t.Context(), func(context.Context, watermark.Mark) rowSource { return fileNamed("a.jsonl", `{"id":1}`, nil) }, &monday.call))
	p.syncFile("a.jsonl", `{"id":2,"tags":[1]}`).inserted(1)
	monday.with(resuming).syncFile("a.jsonl", `{"id":1,"tags":[2]}`).inserted(1)
}

func TestTheLastAttemptLandsUnderAClockThatStandsStill(t *testing.T) {
	p := newPipeline(t, "id:int64,note:string", merge.Upsert{Key: []string{"id"}})
	for _, id := range []string{"a", "b", "c", "d", "e", "f"} {
		p = p.as(id)
		p.stage("1|wrong")
		p.stage("1|corrected")
		p.must(p.loadStaged().err)
		p.wantRows("note", "corrected")
	}
}

func TestAnEmptySeedOfATableThatInfersKeepsItsHandOver(t *testing.T) {
	p := newPipeline(t, "id:int64", merge.Append{})
	p.opts.Schema, p.opts.Infer = nil, &land.Inference{}
	p.must(p.seed(2).err)
	equal(p, "watermark", must(p.table().Watermark(t.Context())), watermark.Int(2))
	equal(p, "replayed", p.seed(3).Replayed(), true)
}

func TestResumeReadsAgainOnceMaxAheadIsTakenOut(t *testing.T) {
	p := newPipeline(t, "id:int64,at:timestamp", upsertByID(), cursor("at")).as("x")
	const past = "2020-01-01T00:00:00Z"
	rows := []string{"1|" + past, "2|" + p.warehouse.Now().Add(500*time.Hour).Format(time.RFC3339)}
	p.with(func(p *pipeline) { p.opts.Cursor.MaxAhead = 1000 * time.Hour }).stage(rows...)
	p.call.Resume = true
	p.sync(rows...).inserted(2)
	p.wantWatermark(watermark.Time(must(time.Parse(time.RFC3339, past))).String())
}

func TestAWorkerThatLacksTheRenamesOfItsSplitIsRefused(t *testing.T) {
	p := newPipeline(t, "id:int64,name:string", upsertByID(), budget(land.RejectBudget{Rows: 5}))
	shards := land.ShardSource[typemap.Row]{Read: func(context.Context, land.Shard) rowSource {
		return mapRows(map[string]any{"id": 1, "login": "ann"})
	}}
	must(p.with(readingBy(land.Rename("login", "name"))).table().Split(t.Context(), 1, shards, &land.LoadOptions{LoadID: "x"}))
	_, err := p.table().StageShard(t.Context(), "x", 0, shards)
	if _, refused := errors.AsType[*land.DefinitionError](err); !refused {
		t.Errorf("got %v", err)
	}
}

func TestResumeReadsAgainOnceAColumnIsLeftToInference(t *testing.T) {
	p := newPipeline(t, "n:string", merge.Append{}).as("x")
	p.opts.Infer = new(land.Inference)
	file := func(context.Context, watermark.Mark) rowSource { return csvOf("id,n\n1,5\n") }
	must(p.table().Stage(t.Context(), file, &p.call))
	p.opts.Schema, p.call.Resume = nil, true
	must(p.table().Sync(t.Context(), file, &p.call))
	p.wantRows("typeof(n) = 'VARCHAR'", "false")
}
