package land_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// pipeline loads the table "t" of an in-memory DuckDB. Its modifiers return a copy, and
// each call uses a new [land.Table], as a new process would.
type pipeline struct {
	*testing.T
	warehouse *landtest.Warehouse
	db        *sql.DB
	store     stage.Store
	opts      land.Options
	call      land.LoadOptions
}

// edit changes a pipeline's options.
type edit func(*pipeline)

func newPipeline(t *testing.T, schema string, mode merge.Mode, edits ...edit) pipeline {
	t.Helper()
	p := pipeline{T: t, store: stage.Dir(t.TempDir())}
	p.warehouse = landtest.New(t, func(ctx context.Context) (*duckdb.Warehouse, error) {
		w, err := duckdb.Open(ctx, "", &duckdb.Options{Store: p.store})
		if err == nil {
			p.db = w.DB()
		}
		return w, err
	})
	p.opts.Retry.FirstWait = time.Millisecond
	return p.with(columns(schema), inMode(mode)).with(edits...)
}

func (p pipeline) with(edits ...edit) pipeline {
	for _, edit := range edits {
		if edit != nil {
			edit(&p)
		}
	}
	return p
}

func (p pipeline) as(loadID string) pipeline {
	p.call.LoadID = loadID
	return p
}

func all(edits ...edit) edit          { return func(p *pipeline) { *p = p.with(edits...) } }
func inMode(m merge.Mode) edit        { return func(p *pipeline) { p.opts.Mode = m } }
func cursor(column string) edit       { return func(p *pipeline) { p.opts.Cursor.Column = column } }
func bookkeeping(in string) edit      { return func(p *pipeline) { p.opts.Bookkeeping = in } }
func perLoad(o merge.PerLoad) edit    { return func(p *pipeline) { p.call.PerLoad = o } }
func checkpoint(rows int64) edit      { return func(p *pipeline) { p.opts.Checkpoint.Rows = rows } }
func lookback(n int64) edit           { return func(p *pipeline) { p.opts.Cursor.LookbackInt = n } }
func budget(b land.RejectBudget) edit { return func(p *pipeline) { p.opts.Rejects = b } }
func byDay(p *pipeline)               { p.opts.Partition = merge.ByDay("day") }
func resuming(p *pipeline)            { p.call.Resume = true }

func columns(schema string) edit {
	return func(p *pipeline) {
		var err error
		p.opts.Schema, err = typemap.ParseSchema(schema)
		p.must(err)
	}
}

// upsert is keyed by "id" and versioned by "v", unless a change says otherwise.
func upsert(changes ...func(*merge.Upsert)) merge.Upsert {
	mode := merge.Upsert{Key: []string{"id"}, Version: []string{"v"}}
	for _, change := range changes {
		change(&mode)
	}
	return mode
}

func (p pipeline) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func equal[T any](p pipeline, what string, got, want T) {
	p.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		p.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (p pipeline) table() *land.Table[typemap.Row] {
	p.Helper()
	table, err := land.NewTable[typemap.Row](p.warehouse, "t", p.opts)
	p.must(err)
	return table
}

func (p pipeline) admin() land.Admin { return p.table().Admin() }

var errSourceDown = errors.New("the source is down")

// lines yields rows written as "1|a|NULL". A line "@int:5" reports a position, and "down" fails.
func lines(texts ...string) iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) {
		for _, text := range texts {
			if !yield(parseLine(text)) {
				return
			}
		}
	}
}

func parseLine(text string) (row typemap.Row, _ error) {
	if text == "down" {
		return nil, errSourceDown
	}
	if position, ok := strings.CutPrefix(text, "@"); ok {
		mark, err := watermark.Parse(position)
		if err != nil {
			return nil, err
		}
		return nil, watermark.Reached{Mark: mark}
	}
	for cell := range strings.SplitSeq(text, "|") {
		value := typemap.StringValue(cell)
		if cell == "NULL" {
			value = typemap.Value{}
		}
		row = append(row, value)
	}
	return row, nil
}

// ending is how a call ended. Each check stops the test if it does not hold.
type ending struct {
	land.Result
	p   pipeline
	err error
	// reads are the marks that the source was asked for.
	reads []string
}

type extractingCall func(context.Context, land.Extract[typemap.Row], *land.LoadOptions) (land.Result, error)

func (p pipeline) extract(call extractingCall, texts []string) ending {
	e := ending{p: p}
	e.Result, e.err = call(p.Context(), func(_ context.Context, since watermark.Mark) iter.Seq2[typemap.Row, error] {
		e.reads = append(e.reads, since.String())
		return lines(texts...)
	}, &p.call)
	return e
}

func (p pipeline) ended(result land.Result, err error) ending {
	return ending{Result: result, p: p, err: err}
}

func (p pipeline) sync(texts ...string) ending { return p.extract(p.table().Sync, texts) }

func (p pipeline) load(texts ...string) ending {
	return p.ended(p.table().Load(p.Context(), lines(texts...), &p.call))
}

func (p pipeline) stage(texts ...string) {
	p.Helper()
	e := p.extract(p.table().Stage, texts)
	p.must(e.err)
	equal(p, "outcome", e.Outcome, audit.Staged)
}

func (p pipeline) loadStaged() ending {
	return p.ended(p.table().LoadStaged(p.Context(), p.call.LoadID))
}

// committed takes the counts without Read, which must be their sum.
func (e ending) committed(want merge.Counts) ending {
	e.p.Helper()
	e.p.must(e.err)
	want.Read = want.Inserted + want.Updated + want.Deleted + want.Duplicate + want.Stale + want.Rejected
	equal(e.p, "outcome", e.Outcome, audit.Committed)
	equal(e.p, "counts", e.Counts, want)
	return e
}

func (e ending) inserted(rows int64) ending {
	e.p.Helper()
	return e.committed(merge.Counts{Inserted: rows})
}

func (e ending) failed(cause error) ending {
	e.p.Helper()
	if !errors.Is(e.err, cause) {
		e.p.Fatalf("got outcome %q with error %v, want %q", e.Outcome, e.err, cause)
	}
	return e
}

// read checks the marks that the source was asked for. With none, it was not read.
func (e ending) read(marks ...string) ending {
	e.p.Helper()
	equal(e.p, "reads of the source", e.reads, marks)
	return e
}

func (p pipeline) wantChanged(option string, err error) {
	p.Helper()
	changed, ok := errors.AsType[*land.DefinitionError](err)
	if !ok || changed.Option != option {
		p.Fatalf("got error %v, want a change of %s", err, option)
	}
	p.wantMention(err, option, changed.Recorded, changed.Given, "redefine")
}

func (p pipeline) wantMention(err error, words ...string) {
	p.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(word)) {
			p.Fatalf("got error %v, want one that mentions %q", err, word)
		}
	}
}

func (p pipeline) applied(change land.Change, err error) land.Change {
	p.Helper()
	p.must(err)
	equal(p, "applied", change.Applied, true)
	return change
}

func (p pipeline) exec(statements string) {
	p.Helper()
	_, err := p.db.ExecContext(p.Context(), statements)
	p.must(err)
}

// query returns a query's one column as sorted text.
func (p pipeline) query(query string) (texts []string) {
	p.Helper()
	rows, err := p.db.QueryContext(p.Context(), query)
	p.must(err)
	defer func() { p.must(rows.Close()) }()
	for rows.Next() {
		var text string
		p.must(rows.Scan(&text))
		texts = append(texts, text)
	}
	p.must(rows.Err())
	slices.Sort(texts)
	return texts
}

// wantRows checks some columns of all the target's rows, in any order.
func (p pipeline) wantRows(names string, want ...string) {
	p.Helper()
	equal(p, "rows", p.query("SELECT concat_ws('|', "+names+") FROM t"), slices.Sorted(slices.Values(want)))
}

func (p pipeline) status() land.Status {
	p.Helper()
	status, err := p.admin().Status(p.Context())
	p.must(err)
	return status
}

func (p pipeline) wantWatermark(want string) {
	p.Helper()
	equal(p, "watermark", p.status().Watermark.String(), want)
}

func (p pipeline) files() (names []string) {
	p.Helper()
	objects, err := p.store.List(p.Context(), "")
	p.must(err)
	for _, object := range objects {
		names = append(names, object.Name)
	}
	return names
}

// dump returns the staged files, and every table's definition, comment and rows.
func (p pipeline) dump() map[string][]string {
	p.Helper()
	state := map[string][]string{"files": p.files(), "tables": p.query("SELECT concat(sql, comment) FROM duckdb_tables() WHERE NOT temporary")}
	for _, table := range p.query("SELECT schema_name || '.' || table_name FROM duckdb_tables() WHERE NOT temporary") {
		state[table] = p.query(fmt.Sprintf("SELECT whole_row::VARCHAR FROM %s AS whole_row", table))
	}
	return state
}

func (p pipeline) wantNoWrite(calls func()) {
	p.Helper()
	before := p.dump()
	calls()
	equal(p, "tables and files", p.dump(), before)
}

// each runs a parallel subtest for each named case, or in a short run for the first.
func each[C any](t *testing.T, cases map[string]C, test func(*testing.T, C)) {
	for i, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) {
			if i > 0 {
				skipIfShort(t)
			}
			t.Parallel()
			test(t, cases[name])
		})
	}
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("NOT RUN: leave out -short")
	}
}
