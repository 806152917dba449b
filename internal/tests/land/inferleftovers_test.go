package land_test

import (
	"context"
	"errors"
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
func afterALostLine(t *testing.T, line string) *duckdb.Warehouse {
	t.Helper()
	wh := inMemory(t)
	must(0, loadLine(t, guessing(wh, growing), `{"id":1}`))
	die := func(context.Context, *intercept.Call, intercept.Action) error { return errDied }
	dying := intercept.Wrap(wh, intercept.On(intercept.Step("apply"), die))
	if err := loadLine(t, guessing(dying, growing, tryingOnce), line); !errors.Is(err, errDied) {
		t.Fatalf("got %v", err)
	}
	return wh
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
