package land_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func notesOptions(mode merge.Mode, rules ...land.Rule) land.Options {
	return land.Options{Schema: must(typemap.ParseSchema("id:int64,v:int64,day:date,note:string")), Mode: mode, Columns: rules}
}

func versionedByID() merge.Mode { return merge.Upsert{Key: []string{"id"}, Version: []string{"v"}} }

func TestAMisspeltFieldClearsNoColumn(t *testing.T) {
	wh := inMemory(t)
	for i, mode := range []merge.Mode{
		versionedByID(), merge.Upsert{Key: []string{"id"}}, merge.History{Key: []string{"id"}, Version: "v"}, merge.Replace{}, merge.Overwrite{},
	} {
		name, opts := fmt.Sprint("t", i), notesOptions(mode, land.IgnoreUndeclared())
		opts.Partition.Column = "day"
		table := must(land.NewTable[typemap.Row](wh, name, opts))
		must(table.Load(t.Context(), csvOrJSON("id,v,day,note\n1,1,2026-03-04,kept"), nil))
		for _, file := range []string{
			"id,v,day,ntoe\n1,2,2026-03-04,new", `{"id":1,"v":2,"day":"2026-03-04","ntoe":"new"}`,
			`{"id":1,"v":2,"day":"2026-03-04","remark":"new"}`,
		} {
			if _, err := table.Load(t.Context(), csvOrJSON(file), nil); !errors.Is(err, land.ErrMissingField) {
				t.Errorf("%T of %s gave %v", mode, file, err)
			}
		}
		if got := queryText(t, wh, "SELECT string_agg(coalesce(note, 'NULL')) FROM "+name); got != "kept" {
			t.Errorf("%T left %s", mode, got)
		}
		opts.Columns = append(opts.Columns, land.Rename("ntoe", "note"))
		must(must(land.NewTable[typemap.Row](wh, name, opts)).Load(t.Context(), csvOrJSON("id,v,day,ntoe\n1,2,2026-03-04,new"), nil))
	}
}

func TestAMissingFieldIsSeenByEveryWayIn(t *testing.T) {
	const file = "id,v\n1,2\n2,1\n"
	wh := inMemory(t)
	table := must(land.NewTable[typemap.Row](wh, "t", notesOptions(versionedByID())))
	must(table.Load(t.Context(), csvOrJSON("id,v,note\n1,1,kept"), nil))
	load := func(rows iter.Seq2[typemap.Row, error], opts *land.LoadOptions) error {
		_, err := table.Load(t.Context(), rows, opts)
		return err
	}
	type row struct {
		ID, V int64
		Note  *string
	}
	structs := must(land.NewTable[row](wh, "t", land.Options{Mode: versionedByID(), Contract: typemap.Contract{OtherColumns: true}}))
	_, ofStructs := structs.Load(t.Context(), structs.Bind(csvOrJSON(file)), nil)
	extract := func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] { return csvOrJSON(file) }
	must(table.Stage(t.Context(), extract, &land.LoadOptions{LoadID: "staged"}))
	_, ofStaged := table.LoadStaged(t.Context(), "staged")
	withSignal := func(yield func(typemap.Row, error) bool) {
		for row, err := range csvOrJSON(file) {
			if !yield(row, err) || !yield(nil, watermark.Reached{Mark: watermark.Int(1)}) {
				return
			}
		}
	}
	for way, err := range map[string]error{
		"a loop":               load(rowByRow(csvOrJSON(file)), nil),
		"a loop around Bind":   load(rowByRow(table.Bind(csvOrJSON(file))), nil),
		"a loop with a schema": load(rowByRow(source.Read(strings.NewReader(file), table.Schema(), &source.Options{Format: source.CSV})), nil),
		"a checkpoint":         load(withSignal, &land.LoadOptions{Checkpoint: &land.Checkpoint{Rows: 1}}),
		"structs":              ofStructs,
		"staged files":         ofStaged,
	} {
		if !errors.Is(err, land.ErrMissingField) {
			t.Errorf("%s gave %v", way, err)
		}
	}
	opts := notesOptions(versionedByID(), land.Drop("note"))
	opts.Contract.OtherColumns = true
	must(must(land.NewTable[typemap.Row](wh, "t", opts)).Load(t.Context(), csvOrJSON(file), nil))
	if got := queryText(t, wh, "SELECT v || note FROM t WHERE id = 1"); got != "2kept" {
		t.Errorf("once the column is dropped by a rule, the row has %s", got)
	}
}

func TestAFieldMayBeMissingWhereNothingIsLost(t *testing.T) {
	wh := inMemory(t)
	table := must(land.NewTable[typemap.Row](wh, "t", notesOptions(versionedByID(), land.IgnoreUndeclared(), land.Drop("colour"))))
	for _, file := range []string{
		"id,v\n1,1",                      // a new table
		"id,v,note\n2,5,a\n3,1,b\n4,1,c", // no file ever has the day
		"id,v\n1,2\n2,4\n5,1",            // a row with no value, a stale one and a new one
		`{"id":3,"v":2,"colour":"red"}`,  // JSON leaves out its NULLs
		"id,v,note\n4,2,",
	} {
		if _, err := table.Load(t.Context(), csvOrJSON(file), nil); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
	if got := queryText(t, wh, "SELECT string_agg(id || note) FROM t"); got != "2a" {
		t.Errorf("the notes are %s", got)
	}
}

func TestARenamedFieldClearsNoInferredColumn(t *testing.T) {
	wh := inMemory(t)
	table := inferring(t, wh, "t", func(o *land.Options) { o.Mode = versionedByID() })
	must(table.Load(t.Context(), csvOrJSON(`{"id":1,"v":1,"note":"a"}`), nil))
	renamed := `{"id":1,"v":2,"remark":"b"}`
	for _, file := range []string{renamed, "id,v,remark\n1,2,b"} {
		if _, err := table.Load(t.Context(), csvOrJSON(file), nil); !errors.Is(err, land.ErrMissingField) {
			t.Errorf("%s gave %v", file, err)
		}
	}
	must(table.Admin().RenameColumn(t.Context(), "note", "remark"))
	must(table.Load(t.Context(), csvOrJSON(renamed), nil))
	must(table.Load(t.Context(), csvOrJSON(`{"id":1,"v":3,"n":5}`), nil))
	if got := queryText(t, wh, "SELECT concat(v, remark, n) FROM t"); got != "35" {
		t.Errorf("the row has %s", got)
	}
}

func TestAnIgnoredFieldIsInDoubtOnlyIfNoRowHasItBesideTheColumn(t *testing.T) {
	const cleared, renamed, kept = `{"id":1,"v":2}`, `{"id":2,"v":1,"remark":"b"}`, `{"id":3,"v":1,"note":"c","remark":"d"}`
	type note struct {
		ID, V int64
		Note  *string
	}
	type way struct {
		pass func(rowTable, rowSource) rowSource
		// fine is an order of records that lands. Bind can judge only by those that it has read.
		fine []string
	}
	each(t, map[string]way{
		"straight":           {func(_ rowTable, rows rowSource) rowSource { return rows }, []string{cleared, renamed, kept}},
		"a loop":             {func(_ rowTable, rows rowSource) rowSource { return rowByRow(rows) }, []string{cleared, renamed, kept}},
		"a loop around Bind": {func(table rowTable, rows rowSource) rowSource { return rowByRow(table.Bind(rows)) }, []string{cleared, kept, renamed}},
	}, func(t *testing.T, way way) {
		wh := inMemory(t)
		table := keyedByID[typemap.Row](wh, "t", "id:int64,v:int64,note:string", land.IgnoreUndeclared())
		load := func(pages ...string) error {
			_, err := table.Load(t.Context(), way.pass(table, func(yield func(typemap.Row, error) bool) {
				for _, page := range pages {
					csvOrJSON(page)(yield)
				}
			}), nil)
			return err
		}
		must(0, load(`{"id":1,"v":1,"note":"a"}`))
		structs := must(land.NewTable[note](wh, "t", land.Options{Mode: upsertByID(), Columns: ruleList(land.IgnoreUndeclared())}))
		_, ofStructs := structs.Load(t.Context(), structs.Bind(csvOrJSON(cleared+"\n"+renamed)), nil)
		for _, err := range []error{load(cleared + "\n" + renamed), load(renamed, cleared), ofStructs} {
			if !errors.Is(err, land.ErrMissingField) {
				t.Errorf("got %v", err)
			}
		}
		must(0, load(way.fine...))
		wantText(t, wh, "SELECT string_agg(id || note) FROM t", "3c")
	})
}
