package land_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func (p pipeline) loadText(text string) ending {
	return p.ended(p.table().Load(p.Context(), csvOrJSON(text), &p.call))
}

// parquetFrom gives the rows of a query as a Parquet file.
func (p pipeline) parquetFrom(query string) rowSource {
	folder := p.TempDir()
	p.exec(fmt.Sprintf("COPY (%s) TO '%s/a.parquet'", query, folder))
	return source.File(os.DirFS(folder), "a.parquet", nil, nil)
}

func underRules(rules ...land.Rule) edit { return func(p *pipeline) { p.opts.Columns = rules } }

func TestDeletesUnderAnotherNameAreNoUpdates(t *testing.T) {
	each(t, map[string]merge.Mode{
		"hard":    upsert(func(m *merge.Upsert) { m.HardDelete = "deleted" }),
		"soft":    upsert(func(m *merge.Upsert) { m.SoftDelete = "deleted" }),
		"history": merge.History{Key: []string{"id"}, Version: "v", Deleted: "deleted"},
	}, func(t *testing.T, mode merge.Mode) {
		p := newPipeline(t, "id:int64,v:int64,deleted:bool", mode, underRules(land.IgnoreUndeclared()))
		p.loadText("id,v\n1,1").inserted(1)
		p.loadText(`{"id":2,"v":1,"op":"c"}`).inserted(1)
		p.loadText("id,v,gone\n1,2,true").failed(land.ErrMissingField)
		p.loadText(`{"id":1,"v":2,"is_deleted":true}`).failed(land.ErrMissingField)
		table := p.table()
		p.ended(table.Load(t.Context(), rowByRow(table.Bind(csvOrJSON("id,v,gone\n1,2,true"))), nil)).failed(land.ErrMissingField)
		p.with(underRules(land.IgnoreUndeclared(), land.Drop("colour"))).loadText("id,v,colour\n3,1,red").inserted(1)

		p = newPipeline(t, "id:int64", mode, inferringLists)
		p.loadText("id,v,deleted\n1,1,false").inserted(1)
		p.wantMention(p.loadText("id,v,is_deleted\n1,2,true").err, "is_deleted", "Rename")
		p.wantRows("id, v", "1|1")
	})
}

func TestASoftDeleteClearsNoValueThatItsFileLacks(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,note:string,deleted:bool", upsert(func(m *merge.Upsert) { m.SoftDelete = "deleted" }))
	p.load("1|1|kept|false", "2|1|NULL|false").inserted(2)
	p.loadText("id,v,deleted\n1,1,true").failed(land.ErrMissingField)
	p.loadText("id,v,deleted\n1,2,true").failed(land.ErrMissingField)
	p.loadText("id,v,deleted\n2,2,true").committed(merge.Counts{Deleted: 1})
	p.wantRows("id, note, deleted", "1|kept|false", "2|true")
}

func TestARepairClearsNoValueOfAPastVersion(t *testing.T) {
	p := newPipeline(t, "id:int64,v:int64,note:string", merge.History{Key: []string{"id"}, Version: "v"})
	p.load("1|1|kept", "1|2|NULL").inserted(2)
	p.with(perLoad(merge.PerLoad{Repair: true})).loadText("id,v\n1,1").failed(land.ErrMissingField)
	p.wantRows("v, note", "1|kept", "2")
}

func TestOnePartitionsValuesDoNotMakeUpForAnothers(t *testing.T) {
	p := newPipeline(t, "id:int64,day:date,note:string", merge.Overwrite{}, byDay)
	p.load("1|2026-01-01|kept").inserted(1)
	files := func(yield func(typemap.Row, error) bool) {
		csvOrJSON("id,day\n1,2026-01-01")(yield)
		csvOrJSON("id,day,note\n2,2026-01-02,new")(yield)
	}
	p.ended(p.table().Load(t.Context(), files, nil)).failed(land.ErrMissingField)
	p.wantRows("id, note", "1|kept")
}

func TestARowThatComesAgainWithoutAFieldDoesNotLandTwice(t *testing.T) {
	each(t, map[string]edit{"declared": underRules(land.IgnoreUndeclared()), "inferred": inferringLists}, func(t *testing.T, columns edit) {
		p := newPipeline(t, "id:int64,at:int64,note:string", merge.Append{}, cursor("at"), columns)
		p.loadText("id,at,note\n1,5,a").inserted(1)
		p.loadText("id,at,remark\n1,5,a\n2,5,b").failed(land.ErrMissingField)
		p.loadText(`{"id":1,"at":5,"remark":"a"}`).failed(land.ErrMissingField)
		p.loadText("id,at,remark\n2,5,b").inserted(1)
		p.wantRows("id", "1", "2")
	})
}

func TestAMemberThatAParquetFileLacksClearsNothing(t *testing.T) {
	type nesting struct{ columnType, value string }
	each(t, map[string]nesting{
		"struct": {"struct<a:int64,note:string>", "%s"},
		"array":  {"array<struct<a:int64,note:string>>", "[%s]"},
		"table":  {"table<struct<a:int64,note:string>>", "[%s]"},
	}, func(t *testing.T, n nesting) {
		p := newPipeline(t, "id:int64,v:int64,c:"+n.columnType, upsert())
		file := func(id, v int, members string) rowSource {
			return p.parquetFrom(fmt.Sprintf("SELECT %d AS id, %d AS v, "+n.value+" AS c", id, v, members))
		}
		table := p.table()
		load := func(rows rowSource) ending { return p.ended(table.Load(t.Context(), rows, nil)) }
		load(file(1, 1, "{a: 1, note: 'kept'}")).inserted(1)
		load(file(2, 1, "{a: 1}")).inserted(1)
		load(file(2, 2, "{a: 2}")).committed(merge.Counts{Updated: 1})
		lacking := file(1, 2, "{a: 2}")
		for _, rows := range []rowSource{lacking, rowByRow(lacking), rowByRow(table.Bind(lacking))} {
			p.wantMention(load(rows).failed(land.ErrMissingField).err, "c.note")
		}
		load(file(1, 2, "{a: 2, note: NULL::VARCHAR}")).committed(merge.Counts{Updated: 1})
	})
}
