package land_test

import (
	"errors"
	"iter"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func lastError[T any](rows iter.Seq2[T, error]) (last error) {
	for _, err := range rows {
		last = err
	}
	return last
}

func TestStructsThatAreReadBeforeTheirLoadHideNoMissingField(t *testing.T) {
	type person struct {
		ID    int64
		Email *string
	}
	wh := inMemory(t)
	read := func(mode merge.Mode, text string, filled ...string) error {
		table := must(land.NewTable[person](wh, "people", land.Options{Mode: mode}))
		return lastError(table.Read(strings.NewReader(text), &source.Options{Format: source.CSV}, filled...))
	}
	byID := merge.Upsert{Key: []string{"id"}}
	if err := read(byID, "id\n1\n"); !errors.Is(err, land.ErrMissingField) || !strings.Contains(err.Error(), `"Email"`) {
		t.Errorf("a file that lacks a column gave %v", err)
	}
	table := must(land.NewTable[person](wh, "people", land.Options{Mode: byID}))
	for _, err := range table.Read(strings.NewReader("id\n1\n2\n"), &source.Options{Format: source.CSV}) {
		if err == nil {
			t.Error("a loop that loads in chunks, or stops early, was given a row")
		}
	}
	if err := read(merge.Append{}, "id\n1\n"); !errors.Is(err, land.ErrMissingField) {
		t.Errorf("an append's structs, which could go to any table, gave %v", err)
	}
	if err := errors.Join(read(byID, "id\n1\n", "email"), read(byID, "id,email\n1,\n"), read(byID, "id\n")); err != nil {
		t.Errorf("rows that clear nothing by mistake gave %v", err)
	}
}

func TestALoopTakesPayloadsUnderIgnoreUndeclared(t *testing.T) {
	table := must(land.NewTable[typemap.Row](inMemory(t), "t", land.Options{
		Schema: must(typemap.ParseSchema("payload:json")), Mode: merge.Append{}, Columns: ruleList(land.IgnoreUndeclared()),
	}))
	for name, text := range map[string]string{"a.csv": "id\n1\n", "a.jsonl": `{"id":1}`} {
		payloads := source.Payloads(strings.NewReader(text), &source.Options{Name: name})
		if result := must(table.Load(t.Context(), rowByRow(table.Bind(payloads)), nil)); result.Inserted != 1 {
			t.Errorf("%s gave %+v", name, result.Counts)
		}
	}
}

func TestALoopUnderInferenceTakesASourceWithASchema(t *testing.T) {
	wh := inMemory(t)
	table := appendOf(t, wh, "a", infers)
	file := source.Read(strings.NewReader("page,note\n1,a\n"), must(typemap.ParseSchema("page:int64,note:string")), &source.Options{Format: source.CSV})
	must(table.Load(t.Context(), func(yield func(typemap.Row, error) bool) {
		for row, err := range table.Bind(file) {
			if !yield(row, err) {
				return
			}
		}
	}, nil))
	wantText(t, wh, "SELECT page || note FROM a", "1a")
}

func TestATableThatInfersRefusesTheNamesOfFilledColumns(t *testing.T) {
	table := appendOf(t, inMemory(t), "a", infers)
	if err := lastError(table.Bind(mapRows(), "page")); err == nil || !strings.Contains(err.Error(), "source.Field") {
		t.Errorf("got %v", err)
	}
}

func TestAnOpenLoadLetsNoLoopHideAMissingField(t *testing.T) {
	table := must(land.NewTable[memo](inMemory(t), "t", land.Options{Mode: merge.Upsert{Key: []string{"id"}}}))
	batch := must(table.Begin(t.Context(), nil))
	defer batch.Abort()
	var errs []error
	for _, err := range table.Read(strings.NewReader("id\n1\n2\n3\n"), &source.Options{Format: source.CSV}) {
		errs = append(errs, err)
	}
	if len(errs) != 1 || !errors.Is(errs[0], land.ErrMissingField) {
		t.Errorf("got %v, want only a refusal", errs)
	}
}

func TestALoopOverTwoFilesWarnsOfTheColumnThatOneLacks(t *testing.T) {
	p := newPipeline(t, "id:int64,note:string", upsertByID())
	p.load("9|a").inserted(1)
	result := must(p.table().Load(t.Context(), rowByRow(func(yield func(typemap.Row, error) bool) {
		for _, text := range []string{"id\n1\n", "id,note\n2,b\n"} {
			source.Read(strings.NewReader(text), p.opts.Schema, &source.Options{Format: source.CSV})(yield)
		}
	}), nil))
	if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], `lacks the column "note"`) {
		t.Errorf("got %q", result.Warnings)
	}
}

func TestPlainRowsFromALoopDoNotBecomeStructs(t *testing.T) {
	table := must(land.NewTable[memo](inMemory(t), "t", land.Options{Mode: merge.Upsert{Key: []string{"id"}}}))
	must(table.Load(t.Context(), land.Rows(memo{1, new("keep")}), nil))
	load := func(schema typemap.Schema, filled ...string) error {
		file := source.Read(strings.NewReader("id\n1\n"), schema, &source.Options{Format: source.CSV})
		_, err := table.Load(t.Context(), table.Bind(rowByRow(file), filled...), nil)
		return err
	}
	wantErrorText(t, load(table.Schema()), "put the loop after it")
	if err := load(nil); !errors.Is(err, land.ErrMissingField) {
		t.Errorf("with a nil schema it gave %v", err)
	}
	must(0, load(nil, "note"))
}

func TestCollectedStructsSeeARenameInABadLastRecord(t *testing.T) {
	table := must(land.NewTable[memo](inMemory(t), "t", land.Options{Mode: merge.Upsert{Key: []string{"id"}}, Columns: []land.Rule{land.IgnoreUndeclared()}}))
	if err := lastError(table.Bind(mapRows(map[string]any{"id": 1}, map[string]any{"id": "bad", "ntoe": "x"}))); !errors.Is(err, land.ErrMissingField) {
		t.Errorf("got %v", err)
	}
}

func TestFilledColumnsChangeNothingElseInABindThatGoesStraightToALoad(t *testing.T) {
	p := newPipeline(t, "id:int64,last:string,first:string,region:string", upsertByID())
	p.load("1|Lee|Ann|EU").inserted(1)
	reader := p.with(columns("id:int64,first:string,last:string,region:string")).table()
	load := func(rows rowSource) ending { return p.ended(p.table().Load(t.Context(), rows, nil)) }
	load(reader.Bind(csvOf("id,first\n1,Bo\n"), "region")).failed(land.ErrMissingField)
	load(reader.Bind(csvOf("id,first,last\n1,Bo,Li\n"), "region")).committed(merge.Counts{Updated: 1})
	p.wantRows("first, last, region", "Bo|Li")
	plain := source.Read(strings.NewReader("id,first\n1,Al\n"), p.opts.Schema, &source.Options{Format: source.CSV})
	load(p.table().Bind(rowByRow(plain), "last", "region")).committed(merge.Counts{Updated: 1})
}
