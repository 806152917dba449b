package land_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/typemap"
)

func growing(o *land.Options) {
	o.Contract.AddColumns = true
	o.Rejects.Rows = 5
}

// afterALostLine has a table with one row, and the columns that a later load added before it died at its commit.
func afterALostLine(t *testing.T, line string, edits ...func(*land.Options)) *duckdb.Warehouse {
	t.Helper()
	wh := inMemory(t)
	must(0, loadLine(t, guessing(wh, growing), `{"id":1}`))
	loseLine(t, wh, line, edits...)
	return wh
}

// loseLine has a load die at its commit.
func loseLine(t *testing.T, wh land.Warehouse, line string, edits ...func(*land.Options)) {
	t.Helper()
	die := func(context.Context, *intercept.Call, intercept.Action) error { return errDied }
	dying := intercept.Wrap(wh, intercept.On(intercept.Step("apply"), die))
	if err := loadLine(t, guessing(dying, append(edits, growing, tryingOnce)...), line); !errors.Is(err, errDied) {
		t.Fatalf("got %v", err)
	}
}

func TestAColumnThatAFailedLoadLeftRejectsNoRow(t *testing.T) {
	for name, between := range map[string]string{"at once": "", "after a load that lacks it": `{"id":3}`} {
		t.Run(name, func(t *testing.T) {
			wh := afterALostLine(t, `{"id":2,"zip":501}`)
			table := guessing(wh, growing)
			if between != "" {
				if changes := must(table.Load(t.Context(), csvOrJSON(between), nil)).SchemaChanges; changes != nil {
					t.Errorf("the load reports %v", changes)
				}
			}
			wantErrorText(t, loadLine(t, table, `{"id":2,"zip":"00501"}`), "drop it from the table")
			must(wh.DB().ExecContext(t.Context(), "ALTER TABLE t DROP COLUMN zip"))
			must(0, loadLine(t, table, `{"id":2,"zip":"00501"}`))
			wantText(t, wh, "SELECT zip FROM t WHERE id = 2", "00501")
		})
	}
}

func TestAColumnThatAFailedLoadLeftCanBeKept(t *testing.T) {
	const misfit = `{"id":3,"zip":"none"}`
	declaring := func(o *land.Options) { o.Schema = must(typemap.ParseSchema("zip:int64")) }
	wh := afterALostLine(t, `{"id":2,"zip":501}`)
	must(0, loadLine(t, guessing(wh, growing, declaring), misfit))

	wh = afterALostLine(t, `{"id":2,"zip":501}`)
	must(0, loadLine(t, guessing(wh, growing), `{"id":2,"zip":501}`))
	must(0, loadLine(t, guessing(wh, growing), misfit))
	wantText(t, wh, "SELECT string_agg(column_name) FROM t__rejects", "zip")
}

func TestAListThatAFailedLoadLeftFixesNoType(t *testing.T) {
	for line, query := range map[string]string{
		`{"id":2,"items":[{"sku":"007"}]}`: "SELECT sku FROM t__items", `{"id":2,"items":"007"}`: "SELECT MAX(items) FROM t",
		`{"id":2,"note":"007"}`: "SELECT MAX(note) FROM t",
	} {
		wh := afterALostLine(t, `{"id":2,"items":[{"sku":7}]}`)
		if err := loadLine(t, guessing(wh, growing), line); err != nil {
			t.Errorf("%s: %v", line, err)
			continue
		}
		wantText(t, wh, query, "007")
	}
}

func TestAMemberThatAFailedLoadLeftRejectsNoRow(t *testing.T) {
	t.Parallel()
	type leftover struct {
		lists typemap.Kind
		// item has a place for more members.
		item, drop, query string
	}
	each(t, map[string]leftover{
		"in an array": {typemap.Array, `{"n":1%s}`, "t DROP COLUMN items.element.zip", "SELECT MAX(items[1].zip) FROM t"},
		"deeper": {
			typemap.Array, `{"to":[{"n":1%s}]}`, `t DROP COLUMN items.element."to".element.zip`, `SELECT MAX(items[1]."to"[1].zip) FROM t`,
		},
		"in a child table": {typemap.Table, `{"n":1%s}`, "t__items DROP COLUMN zip", "SELECT MAX(zip) FROM t__items"},
		"in a grandchild":  {typemap.Table, `{"to":[{"n":1%s}]}`, "t__items__to DROP COLUMN zip", "SELECT MAX(zip) FROM t__items__to"},
	}, func(t *testing.T, c leftover) {
		line := func(id int, more string) string { return fmt.Sprintf(`{"id":%d,"items":[`+c.item+`]}`, id, more) }
		lists := func(o *land.Options) { o.Infer.Lists = c.lists }
		for _, between := range []string{"", line(3, "")} {
			wh := inMemory(t)
			table := guessing(wh, growing, lists)
			must(0, loadLine(t, table, line(1, "")))
			loseLine(t, wh, line(2, `,"zip":501`), lists)
			if between != "" {
				if changes := must(table.Load(t.Context(), csvOrJSON(between), nil)).SchemaChanges; changes != nil {
					t.Errorf("the load reports %v", changes)
				}
			}
			wantErrorText(t, loadLine(t, table, line(2, `,"zip":"00501"`)), `zip" is`)
			must(wh.DB().ExecContext(t.Context(), "ALTER TABLE "+c.drop))
			must(0, loadLine(t, table, line(2, `,"zip":"00501"`)))
			wantText(t, wh, c.query, "00501")
		}
	})
}

func TestAnArrayThatAFailedLoadLeftRejectsNoRow(t *testing.T) {
	t.Parallel()
	arrays := func(o *land.Options) { o.Infer.Lists = typemap.Array }
	for lost, later := range map[string]string{`[501]`: `["00501"]`, `[{"zip":501}]`: `[{"zip":"00501"}]`} {
		wh := afterALostLine(t, `{"id":2,"zips":`+lost+`}`, arrays)
		wantErrorText(t, loadLine(t, guessing(wh, growing, arrays), `{"id":2,"zips":`+later+`}`), "drop it from the table")
	}
}

func TestAMemberThatAFailedLoadLeftCanBeKept(t *testing.T) {
	t.Parallel()
	arrays := func(o *land.Options) { o.Infer.Lists = typemap.Array }
	declaring := func(o *land.Options) { o.Schema = must(typemap.ParseSchema("items:array<struct<n:int64,zip:int64>>")) }
	const fit, misfit = `{"id":2,"items":[{"n":1,"zip":501}]}`, `{"id":3,"items":[{"n":1,"zip":"none"}]}`
	for _, keeping := range []func(*land.Options){arrays, declaring} {
		wh := inMemory(t)
		must(0, loadLine(t, guessing(wh, growing, arrays), `{"id":1,"items":[{"n":1}]}`))
		loseLine(t, wh, fit, arrays)
		must(0, loadLine(t, guessing(wh, growing, keeping), fit))
		must(0, loadLine(t, guessing(wh, growing, arrays), misfit))
		wantText(t, wh, "SELECT string_agg(column_name) FROM t__rejects", "items")
	}
}
