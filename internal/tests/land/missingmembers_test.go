package land_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
)

func TestARenamedMemberClearsNoList(t *testing.T) {
	t.Parallel()
	type renaming struct {
		lists         typemap.Kind
		before, after string
	}
	each(t, map[string]renaming{
		"a child's field":       {typemap.Table, `{"n":1,"note":"a"}`, `{"n":1,"remark":"b"}`},
		"one with a key's name": {typemap.Table, `{"id":"a"}`, `{"sku":"b"}`},
		"a child's child":       {typemap.Table, `{"n":1,"tags":["a"]}`, `{"n":1,"labels":["b"]}`},
		"a grandchild's field":  {typemap.Table, `{"tags":[{"note":"a"}]}`, `{"tags":[{"remark":"b"}]}`},
		"an array's member":     {typemap.Array, `{"n":1,"note":"a"}`, `{"n":1,"remark":"b"}`},
	}, func(t *testing.T, c renaming) {
		table := inferring(t, inMemory(t), "t", func(o *land.Options) { o.Mode, o.Infer.Lists = versionedByID(), c.lists })
		load := func(id, v int, items string) error {
			_, err := table.Load(t.Context(), csvOrJSON(fmt.Sprintf(`{"id":%d,"v":%d,"items":[%s]}`, id, v, items)), nil)
			return err
		}
		must(0, load(1, 1, c.before))
		atOnce, retried := load(1, 2, c.after), load(1, 2, c.after)
		must(0, load(2, 1, c.after))
		must(0, load(3, 1, ""))
		for i, err := range []error{atOnce, retried, load(1, 2, c.after)} {
			if !errors.Is(err, land.ErrMissingField) {
				t.Fatalf("try %d gave %v", i, err)
			}
		}
		if c.lists == typemap.Table {
			must(0, load(2, 2, c.after)) // it has no value to lose
		}
		must(0, load(4, 1, c.before))
		must(0, load(1, 2, c.after))
	})
}

func TestDeclaringAListLetsItsMemberBeCleared(t *testing.T) {
	t.Parallel()
	for _, lists := range []typemap.Kind{typemap.Table, typemap.Array} {
		wh := inMemory(t)
		under := func(schema typemap.Schema) rowTable {
			return inferring(t, wh, "t", func(o *land.Options) { o.Mode, o.Infer.Lists, o.Schema = upsertByID(), lists, schema })
		}
		must(under(nil).Load(t.Context(), csvOrJSON(`{"id":1,"items":[{"note":"a"}]}`), nil))
		must(under(nil).Load(t.Context(), csvOrJSON(`{"id":2,"items":[{"remark":"b"}]}`), nil))
		declared := must(typemap.ParseSchema(fmt.Sprintf("items:%s<struct<note:string,remark:string>>", lists)))
		if res := must(under(declared).Load(t.Context(), csvOrJSON(`{"id":1,"items":[{"remark":"b"}]}`), nil)); res.Updated != 1 {
			t.Errorf("as %s it updated %d rows", lists, res.Updated)
		}
	}
}

func TestALoopAroundASourceWithASchemaHidesNoMissingMember(t *testing.T) {
	type narrow struct {
		ID   int64
		Ship struct{ City string }
	}
	var file bytes.Buffer
	must(0, parquet.Write(&file, []narrow{{ID: 1}}))
	p := newPipeline(t, "id:int64,ship:struct<city:string,zip:string>", upsertByID())
	p.load(`1|{"city":"Oslo","zip":"0150"}`).inserted(1)
	rows := rowByRow(source.Read(&file, p.opts.Schema, &source.Options{Format: source.Parquet}))
	p.ended(p.table().Load(t.Context(), rows, nil)).failed(land.ErrMissingField)
}
