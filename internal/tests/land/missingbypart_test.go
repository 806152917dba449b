package land_test

import (
	"encoding/json"
	"errors"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func TestEachPartIsJudgedByItsOwnFields(t *testing.T) {
	t.Parallel()
	type note struct {
		ID, V int64
		Note  *string
	}
	type tables struct {
		rows    rowTable
		structs *land.Table[note]
	}
	ofRows := func(way func(rowTable, string) rowSource) func(*testing.T, tables, string) error {
		return func(t *testing.T, to tables, text string) error {
			_, err := to.rows.Load(t.Context(), way(to.rows, text), nil)
			return err
		}
	}
	ofStructs := func(way func(iter.Seq2[note, error]) iter.Seq2[note, error]) func(*testing.T, tables, string) error {
		return func(t *testing.T, to tables, text string) error {
			_, err := to.structs.Load(t.Context(), way(to.structs.Bind(csvOrJSON(text))), nil)
			return err
		}
	}
	each(t, map[string]func(*testing.T, tables, string) error{
		"a file":             ofRows(func(_ rowTable, text string) rowSource { return csvOrJSON(text) }),
		"a loop":             ofRows(func(_ rowTable, text string) rowSource { return rowByRow(csvOrJSON(text)) }),
		"a loop around Bind": ofRows(func(table rowTable, text string) rowSource { return rowByRow(table.Bind(csvOrJSON(text))) }),
		"maps": ofRows(func(_ rowTable, text string) rowSource {
			var objects []map[string]any
			must(0, json.Unmarshal([]byte("["+strings.ReplaceAll(text, "\n", ",")+"]"), &objects))
			return source.Maps(land.Rows(objects...), nil)
		}),
		"structs":             ofStructs(func(rows iter.Seq2[note, error]) iter.Seq2[note, error] { return rows }),
		"a loop over structs": ofStructs(passingOn[note]),
	}, func(t *testing.T, load func(*testing.T, tables, string) error) {
		wh := inMemory(t)
		opts := land.Options{
			Mode: versionedByID(), Columns: ruleList(land.IgnoreUndeclared()),
			Cursor: watermark.Cursor{Column: "v"}, Checkpoint: land.Checkpoint{Rows: 2, Every: time.Hour},
		}
		to := tables{structs: must(land.NewTable[note](wh, "t", opts))}
		opts.Schema = must(typemap.ParseSchema("id:int64,v:int64,note:string"))
		to.rows = must(land.NewTable[typemap.Row](wh, "t", opts))

		err := load(t, to, `{"id":1,"v":1,"note":"a"}
{"id":2,"v":2,"note":"b"}
{"id":3,"v":3,"remark":"c"}
{"id":1,"v":4}`)
		if !errors.Is(err, land.ErrMissingField) {
			t.Fatalf("got %v", err)
		}
		// The first part has the field, and the second has no other in its place.
		must(0, load(t, to, `{"id":3,"v":5,"note":"c","extra":1}
{"id":1,"v":6,"extra":1}
{"id":2,"v":7}
{"id":4,"v":8}`))
		wantText(t, wh, "SELECT string_agg(id || note) FROM t", "3c")
	})
}
