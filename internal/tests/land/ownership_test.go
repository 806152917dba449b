package land_test

import (
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

const withNotes = "id:int64,v:int64,notes:table<struct<text:string,tags:table<string>>>"

func inferringLists(p *pipeline) {
	p.opts.Schema = nil
	p.opts.Infer = &land.Inference{Lists: typemap.Table}
	p.opts.Contract = typemap.Contract{AddColumns: true}
}

func (p pipeline) loadJSON(text string) ending {
	return p.ended(p.table().Load(p.Context(), fileNamed("a.jsonl", text, nil), &p.call))
}

// tryEveryChange ignores refusals: what matters is what the calls leave.
func (p pipeline) tryEveryChange() {
	ctx, one, ever := p.Context(), typemap.Row{typemap.Int64Value(1)}, time.Nanosecond
	_, _ = p.admin().Undo(ctx, "first")
	_, _ = p.admin().Erase(ctx, one)
	_, _ = land.Erase(ctx, land.Erasure{Columns: []string{"v"}, Values: one}, p.admin())
	_, _ = p.admin().GC(ctx, land.Retention{Tombstones: ever, Rejects: ever})
	_, _ = p.admin().Adopt(ctx)
	_, _ = p.admin().Redefine(ctx, nil)
	_, _ = p.admin().Reset(ctx)
	_, _ = p.with(bookkeeping("ops")).admin().Redefine(ctx, nil)
}

func TestNoCallChangesATableThatOnlyHasOurName(t *testing.T) {
	const theirs = "SELECT 1::BIGINT AS id, 1::BIGINT AS v, 'first' AS load_id, '\"1\"' AS row_key, TIMESTAMPTZ '2001-01-01' AS rejected_at"
	suffixes := map[string]string{"child": "notes", "rejects": "rejects", "tombstones": "tombstones", "claim": "lf_claim", "ledger": "ledger"}
	each(t, suffixes, func(t *testing.T, suffix string) {
		for _, mode := range []merge.Mode{upsert(), keyedAppend("id")} {
			p := newPipeline(t, "id:int64,v:int64", mode, lenient, budget(land.RejectBudget{Rows: 1}))
			p.exec("CREATE TABLE t__" + suffix + " AS " + theirs)
			state := func() []string {
				table := p.query("SELECT concat(sql, comment) FROM duckdb_tables() WHERE table_name = 't__" + suffix + "'")
				return append(table, p.dump()["main.t__"+suffix]...)
			}
			before := state()
			p.as("first").load("1|1")
			p.load("2|bad")
			grown := p.with(columns(withNotes))
			grown.load(`3|1|[{"text":"a"}]`)
			grown.tryEveryChange()
			p.tryEveryChange()
			equal(p, "their table", state(), before)
		}
	})
}

func TestALoadNamesTheTableThatIsInItsWay(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64", upsert(), lenient, budget(land.RejectBudget{Rows: 1}))
	p.load("1|1").inserted(1)
	p.exec("CREATE TABLE t__notes AS SELECT 1::BIGINT AS id; CREATE TABLE t__rejects AS SELECT 1 AS id")
	grown := p.with(columns(withNotes))
	p.wantMention(grown.load(`2|1|[]`).err, "t__notes", "rename it")
	p.wantMention(p.load("2|bad").err, "t__rejects", "rename it")
	p.exec("ALTER TABLE t__notes RENAME TO a; ALTER TABLE t__rejects RENAME TO b")
	grown.load(`2|1|[{"text":"a"}]`, "3|bad|[]").committed(merge.Counts{Inserted: 1, Rejected: 1})
}

func (p pipeline) wantNotes(want ...string) {
	p.Helper()
	equal(p, "notes and tags", p.query("SELECT text FROM t__notes UNION ALL SELECT value FROM t__notes__tags"), want)
}

func TestChangesReachAChildThatTheOptionsDoNotDeclare(t *testing.T) {
	ways := map[string]func(*testing.T) pipeline{
		"forgotten": func(t *testing.T) pipeline {
			p := newPipeline(t, withNotes, keyedAppend("id"), lenient)
			p.as("first").load(`1|1|[{"text":"a","tags":["a2"]}]`).inserted(1)
			p.as("second").load(`2|1|[{"text":"b","tags":["b2"]}]`, `3|7|[{"text":"c"}]`, `4|1|[{"text":"d"}]`).inserted(3)
			p = p.with(columns("id:int64,v:int64"))
			p.applied(p.admin().Redefine(t.Context(), nil))
			p.applied(p.admin().Undo(t.Context(), "first"))
			return p
		},
		"inferred, with no ledger": func(t *testing.T) pipeline {
			p := newPipeline(t, "id:int64", keyedAppend("id"), inferringLists)
			p.loadJSON(`{"id":2,"v":1,"notes":[{"text":"b","tags":["b2"]}]}
{"id":3,"v":7,"notes":[{"text":"c"}]}
{"id":4,"v":1,"notes":[{"text":"d"}]}`).inserted(3)
			p.exec("DROP TABLE t__ledger")
			p.applied(p.admin().Adopt(t.Context()))
			return p
		},
	}
	each(t, ways, func(t *testing.T, prepare func(*testing.T) pipeline) {
		p := prepare(t)
		p.wantNotes("b", "b2", "c", "d")
		p.erase(2)
		p.wantNotes("c", "d")
		must(land.Erase(t.Context(), land.Erasure{Columns: []string{"v"}, Values: typemap.Row{typemap.Int64Value(7)}}, p.admin()))
		p.wantNotes("d")
		p.exec("DROP TABLE t")
		p.applied(p.admin().Reset(t.Context()))
		p.wantNotes()
	})
}

func TestAnInferredChildIsKeptInStepAfterAMoveOrAnAdoption(t *testing.T) {
	move := func(from, to string) func(pipeline) pipeline {
		return func(p pipeline) pipeline {
			p.applied(p.with(bookkeeping(from)).admin().Redefine(p.Context(), nil))
			p = p.with(bookkeeping(to))
			p.applied(p.admin().Redefine(p.Context(), &land.RedefineOptions{FromBookkeeping: from}))
			return p
		}
	}
	ways := map[string]func(pipeline) pipeline{
		"a move":    move("", "ops"),
		"two moves": move("ops", "other"),
		"an adoption with no ledger": func(p pipeline) pipeline {
			p.exec("DROP TABLE t__ledger")
			p.applied(p.admin().Adopt(p.Context()))
			return p
		},
	}
	each(t, ways, func(t *testing.T, way func(pipeline) pipeline) {
		p := newPipeline(t, "id:int64", upsert(), inferringLists)
		p.loadJSON(`{"id":1,"v":1,"notes":[{"id":5,"text":"a","tags":["a2"]}]}` + "\n" + `{"id":2,"v":1,"notes":[{"text":"b"}]}`).inserted(2)
		p = way(p)
		p.loadJSON(`{"id":1,"v":2}`).committed(merge.Counts{Updated: 1})
		p.wantNotes("b")
		p.loadJSON(`{"id":3,"v":1,"notes":[{"id":6,"text":"c","tags":["c2"]}]}`).inserted(1)
		p.wantNotes("b", "c", "c2")
	})
}

func TestATableCannotTakeAnothersChildOrLedger(t *testing.T) {
	p := newPipeline(t, withNotes, upsert(), bookkeeping("ops"))
	p.load(`1|1|[{"text":"a"}]`).inserted(1)
	opts := land.Options{Schema: must(typemap.ParseSchema("id:int64")), Mode: merge.Replace{}, Contract: typemap.Contract{OtherColumns: true}}
	for name, words := range map[string]string{"t__notes": "holds the lists of", "ops.main__t": "is that of the table main.t"} {
		other := must(land.NewTable[typemap.Row](p.warehouse, name, opts))
		p.wantNoWrite(func() {
			_, err := other.Load(t.Context(), lines("9"), nil)
			p.wantMention(err, words)
			_, err = other.Admin().Reset(t.Context())
			p.wantMention(err, words)
		})
	}
}
