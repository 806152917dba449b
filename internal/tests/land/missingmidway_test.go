package land_test

import (
	"context"
	"encoding/json"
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

// Each row has a field that the declared tables ignore, as most do under IgnoreUndeclared.
const (
	storedName = `{"id":1,"v":1,"etag":0,"name":"Ann"}`
	oldName    = `{"id":2,"v":2,"etag":0,"name":"Bob"}`
	newName    = `{"id":1,"v":3,"etag":0,"label":"Ann Lee"}`
)

type loadOfLines func(lines ...string) error

// collected reads all the rows at once, up to the first error.
func collected[T any](rows iter.Seq2[T, error]) iter.Seq2[T, error] {
	var all []T
	for row, err := range rows {
		if err != nil {
			return func(yield func(T, error) bool) { yield(row, err) }
		}
		all = append(all, row)
	}
	return land.Rows(all...)
}

// holding reads all the rows when the first is asked for.
func holding[T any](rows iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) { collected(rows)(yield) }
}

// waysToLoadNames each make a table.
func waysToLoadNames() map[string]func(*testing.T, merge.Mode) loadOfLines {
	type person struct {
		ID, V int64
		Name  *string
	}
	file := func(lines []string) rowSource { return csvOrJSON(strings.Join(lines, "\n")) }
	ways := map[string]func(*testing.T, merge.Mode) loadOfLines{}
	for name, read := range map[string]func([]string) rowSource{
		"a file": file,
		"a loop": func(lines []string) rowSource { return rowByRow(file(lines)) },
		"pages": func(lines []string) rowSource {
			return func(yield func(typemap.Row, error) bool) {
				for _, line := range lines {
					csvOrJSON(line)(yield)
				}
			}
		},
		"maps": func(lines []string) rowSource {
			var objects []map[string]any
			must(0, json.Unmarshal([]byte("["+strings.Join(lines, ",")+"]"), &objects))
			return source.Maps(land.Rows(objects...), nil)
		},
	} {
		into := func(t *testing.T, table rowTable) loadOfLines {
			return func(lines ...string) error {
				_, err := table.Load(t.Context(), read(lines), nil)
				return err
			}
		}
		ways["inferred from "+name] = func(t *testing.T, mode merge.Mode) loadOfLines {
			return into(t, inferring(t, inMemory(t), "t", func(o *land.Options) { o.Mode = mode }))
		}
		ways["declared, from "+name] = func(t *testing.T, mode merge.Mode) loadOfLines {
			return into(t, must(land.NewTable[typemap.Row](inMemory(t), "t", land.Options{
				Schema: must(typemap.ParseSchema("id:int64,v:int64,name:string")), Mode: mode, Columns: ruleList(land.IgnoreUndeclared()),
			})))
		}
	}
	ways["a loop over bound rows"] = func(t *testing.T, mode merge.Mode) loadOfLines {
		table := must(land.NewTable[typemap.Row](inMemory(t), "t", land.Options{
			Schema: must(typemap.ParseSchema("id:int64,v:int64,name:string")), Mode: mode, Columns: ruleList(land.IgnoreUndeclared()),
		}))
		return func(lines ...string) error {
			_, err := table.Load(t.Context(), passingOn(table.Bind(file(lines))), nil)
			return err
		}
	}
	ways["structs that a sync collects"] = func(t *testing.T, mode merge.Mode) loadOfLines {
		table := must(land.NewTable[person](inMemory(t), "t", land.Options{Mode: mode, Columns: ruleList(land.IgnoreUndeclared())}))
		return func(lines ...string) error {
			_, err := table.Sync(t.Context(), func(context.Context, watermark.Mark) iter.Seq2[person, error] {
				return collected(table.Bind(file(lines)))
			}, nil)
			return err
		}
	}
	for name, pass := range map[string]func(iter.Seq2[person, error]) iter.Seq2[person, error]{
		"structs": func(rows iter.Seq2[person, error]) iter.Seq2[person, error] { return rows }, "a loop over structs": passingOn[person],
		"a loop that holds its structs": holding[person],
	} {
		ways[name] = func(t *testing.T, mode merge.Mode) loadOfLines {
			table := must(land.NewTable[person](inMemory(t), "t", land.Options{Mode: mode, Columns: ruleList(land.IgnoreUndeclared())}))
			return func(lines ...string) error {
				_, err := table.Load(t.Context(), pass(table.Bind(file(lines))), nil)
				return err
			}
		}
	}
	return ways
}

func TestABatchFromBothSidesOfARenameClearsNoColumn(t *testing.T) {
	t.Parallel()
	each(t, waysToLoadNames(), func(t *testing.T, newTable func(*testing.T, merge.Mode) loadOfLines) {
		for _, mode := range []merge.Mode{versionedByID(), merge.History{Key: []string{"id"}, Version: "v"}, merge.Replace{}} {
			load := newTable(t, mode)
			must(0, load(storedName, oldName))
			for _, lines := range [][]string{{oldName, newName}, {newName, oldName}} {
				if err := load(lines...); !errors.Is(err, land.ErrMissingField) {
					t.Errorf("%T of %s gave %v", mode, lines, err)
				}
			}
		}
	})
}

func TestAFieldThatComesBesideAColumnIsNotItsNewName(t *testing.T) {
	t.Parallel()
	const bothNames = `{"id":3,"v":4,"etag":0,"name":"Cy","label":"Cy Young"}`
	check := func(ways map[string]func(*testing.T, merge.Mode) loadOfLines, lines ...string) {
		each(t, ways, func(t *testing.T, newTable func(*testing.T, merge.Mode) loadOfLines) {
			load := newTable(t, versionedByID())
			must(0, load(storedName))
			must(0, load(lines...))
		})
	}
	ways := waysToLoadNames()
	// Before a loop, Bind can judge only by the records that it has read.
	loopsAfterBind := map[string]func(*testing.T, merge.Mode) loadOfLines{}
	for _, name := range []string{"a loop over bound rows", "structs that a sync collects", "a loop over structs", "a loop that holds its structs"} {
		loopsAfterBind[name] = ways[name]
		delete(ways, name)
	}
	check(ways, newName, oldName, bothNames)
	check(loopsAfterBind, bothNames, newName, oldName)
}

func TestARenameIsRememberedWhileBothNamesCome(t *testing.T) {
	t.Parallel()
	load := waysToLoadNames()["inferred from a file"](t, versionedByID())
	must(0, load(storedName))
	for range 2 {
		must(0, load(oldName, `{"id":3,"v":2,"label":"Cy Young"}`))
		for _, lines := range [][]string{{newName}, {oldName, newName}} {
			if err := load(lines...); !errors.Is(err, land.ErrMissingField) {
				t.Fatalf("%s gave %v", lines, err)
			}
		}
	}
}

func TestABatchFromBothSidesOfARenameClearsNoMember(t *testing.T) {
	t.Parallel()
	for _, lists := range []typemap.Kind{typemap.Table, typemap.Array} {
		table := inferring(t, inMemory(t), "t", func(o *land.Options) { o.Mode, o.Infer.Lists = upsertByID(), lists })
		load := func(first, second string) error {
			return loadLine(t, table, fmt.Sprintf(`{"id":2,"items":[%s]}`+"\n"+`{"id":1,"items":[%s]}`, first, second))
		}
		must(0, load(`{"note":"a"}`, `{"note":"b"}`))
		if err := load(`{"note":"a"}`, `{"remark":"b"}`); !errors.Is(err, land.ErrMissingField) {
			t.Errorf("as %s it gave %v", lists, err)
		}
		must(0, load(`{"note":"a"},{"url":"u"}`, `{"note":"c"}`)) // a new kind of element
		must(0, load(`{"note":"a"},{}`, `{"tag":"t"},{"url":"u"},{"note":"d"}`))
	}
}

func TestARenameIsSeenThoughTheNewValuesAreOfANarrowerType(t *testing.T) {
	t.Parallel()
	for before, after := range map[string]string{`"soon"`: `"2026-03-04"`, `[1,null]`: `[1]`} {
		table := inferring(t, inMemory(t), "t", func(o *land.Options) { o.Mode, o.Infer.Lists = upsertByID(), typemap.Array })
		must(0, loadLine(t, table, `{"id":1,"old":`+before+`}`))
		if err := loadLine(t, table, `{"id":1,"new":`+after+`}`); !errors.Is(err, land.ErrMissingField) {
			t.Errorf("%s after %s gave %v", after, before, err)
		}
	}
}
