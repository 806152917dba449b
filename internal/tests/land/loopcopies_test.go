package land_test

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func cloning(rows rowSource) rowSource {
	return editing(rows, func(row typemap.Row) (typemap.Row, bool, error) { return slices.Clone(row), true, nil })
}

// rebuilding makes each row's second value anew, from its members.
func rebuilding(rows rowSource) rowSource {
	return editing(rows, func(row typemap.Row) (typemap.Row, bool, error) {
		var names []string
		var members []typemap.Value
		for name, member := range row[1].Members() {
			names = append(names, name)
			members = append(members, member)
		}
		if row[1].Kind() == typemap.Struct {
			return typemap.Row{row[0], typemap.StructValue(names, members...)}, true, nil
		}
		return typemap.Row{row[0], typemap.ArrayValue(members...)}, true, nil
	})
}

func TestALoopThatCopiesItsRowsHidesNoMissingMember(t *testing.T) {
	each(t, map[string][2]string{
		"struct": {"struct<a:int64,note:string>", "%s"},
		"array":  {"array<struct<a:int64,note:string>>", "[%s]"},
		"table":  {"table<struct<a:int64,note:string>>", "[%s]"},
	}, func(t *testing.T, nesting [2]string) {
		p := newPipeline(t, "id:int64,c:"+nesting[0], upsertByID())
		file := func(id int, members string) rowSource {
			name := t.TempDir() + "/a.parquet"
			p.exec(fmt.Sprintf("COPY (SELECT %d AS id, "+nesting[1]+" AS c) TO '%s'", id, members, name))
			return source.File(os.DirFS(filepath.Dir(name)), "a.parquet", p.opts.Schema, nil)
		}
		load := func(rows rowSource) ending { return p.ended(p.table().Load(t.Context(), rows, nil)) }
		load(file(1, "{a: 1, note: 'kept'}")).inserted(1)
		p.wantMention(load(cloning(file(1, "{a: 2}"))).failed(land.ErrMissingField).err, "c.note")
		p.wantMention(load(rebuilding(file(1, "{a: 2}"))).failed(land.ErrMissingField).err, "c.note")
		load(file(2, "{a: 2}")).inserted(1)
		load(cloning(file(2, "{a: 2}"))).committed(merge.Counts{Duplicate: 1})
	})
}

func TestAnAppendOfFormat2KnowsItsRowsBehindALoopOrRefusesThem(t *testing.T) {
	again := land.Rows(map[string]any{"day": 1, "doc": map[string]any{"n": []json.Number{"5"}}})
	for _, kind := range []string{"json", "string", "struct<n:json>"} {
		p := newPipeline(t, "day:int64,doc:"+kind, merge.Append{}, cursor("day"))
		p.must(p.ended(p.table().Load(t.Context(), mapRows(map[string]any{"day": 1, "doc": map[string]any{"n": []string{"5"}}}), nil)).err)
		p.exec("UPDATE t__ledger SET format = 2")
		load := func(rows rowSource) ending { return p.ended(p.table().Load(t.Context(), rows, nil)) }

		load(collected(p.table().Bind(source.Maps(again, nil)))).committed(merge.Counts{Duplicate: 1})
		load(collected(p.table().Bind(rowByRow(source.Maps(again, p.opts.Schema))))).committed(merge.Counts{Duplicate: 1})
		load(editing(source.Maps(again, p.opts.Schema), func(row typemap.Row) (typemap.Row, bool, error) {
			if row[1].Kind() == typemap.String {
				row[1] = typemap.StringValue(row[1].Text())
			}
			return row, true, nil
		})).committed(merge.Counts{Duplicate: 1})
		p.wantMention(load(cloning(source.Maps(again, p.opts.Schema))).err, "Table.Bind")
	}
}

func TestAPlanOfALoopNeedsNoLedger(t *testing.T) {
	table := must(land.NewTable[typemap.Row](landtest.New(t, landtest.Offline(typemap.BigQuery)), "t", land.Options{
		Schema: must(typemap.ParseSchema("day:int64,doc:json")), Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "day"},
	}))
	if _, err := table.Plan(rowByRow(table.Bind(mapRows(map[string]any{"day": 1, "doc": []json.Number{"5"}}))), nil); err != nil {
		t.Error(err)
	}
}

func TestAStructThatIsReadBeforeItsLoadIsJudgedByItsTablesFormat(t *testing.T) {
	type hit struct {
		Day int64
		IP  net.IP
	}
	wh := inMemory(t)
	open := func() *land.Table[hit] {
		return must(land.NewTable[hit](wh, "t", land.Options{Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "day"}}))
	}
	read := func() iter.Seq2[hit, error] { return open().Bind(csvOrJSON(`{"day":1,"ip":null}`)) }
	must(open().Load(t.Context(), collected(read()), nil))
	downgradeToFormat2(t, wh)
	wantErrorText(t, lastError(read()), "an earlier release")
}

func TestNoPositionHoldsADroppedValueThatBindLeavesOut(t *testing.T) {
	const secret = "ann@example.com"
	page := source.Maps(func(yield func(map[string]any, error) bool) {
		_ = yield(map[string]any{"id": 1, "email": secret, "rate": 1}, nil) && yield(nil, watermark.Reached{Mark: watermark.Token(secret)})
	}, nil)
	type person struct {
		ID   int64
		Rate float32 // so that no block passes
	}
	table := must(land.NewTable[person](inMemory(t), "t", land.Options{Mode: upsertByID(), Columns: ruleList(land.Drop("email"))}))
	for _, rows := range []iter.Seq2[person, error]{table.Bind(page), passingOn(table.Bind(page))} {
		_, err := table.Sync(t.Context(), func(context.Context, watermark.Mark) iter.Seq2[person, error] { return rows }, nil)
		wantErrorText(t, err, "masked field")
	}
}

func TestStructsOweNothingToTheFileBeforeThem(t *testing.T) {
	type person struct {
		ID, V int64
		Name  *string
	}
	wh := inMemory(t)
	table := must(land.NewTable[person](wh, "t", land.Options{
		Mode: versionedByID(), Cursor: watermark.Cursor{Column: "v"}, Checkpoint: land.Checkpoint{Rows: 1},
	}))
	must(table.Load(t.Context(), land.Rows(person{1, 1, new("Ann")}), nil))
	batch := must(table.Begin(t.Context(), nil))
	defer batch.Abort()
	must(0, batch.AddAll(table.Read(strings.NewReader("id,v\n2,2\n"), &source.Options{Format: source.CSV})))
	must(0, batch.Add(person{3, 3, new("Cy")}))
	must(0, batch.Add(person{1, 4, nil}))
	must(batch.Commit())
	wantText(t, wh, "SELECT string_agg(name) FROM t", "Cy")
}
