package suite

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// tableState is what a refused call must leave as it was.
type tableState struct {
	Columns     []typemap.StoredColumn
	Rows, Files []string
	Entries     []merge.Entry
}

func (x target) describe() (info driver.TableInfo) {
	x.Helper()
	x.must(x.directly(func(ctx context.Context, s driver.Session) (err error) {
		info, err = s.Describe(ctx, x.name)
		return err
	}))
	return info
}

func (x target) state() tableState {
	x.Helper()
	entries, err := x.admin().Entries(x.ctx, 100)
	x.must(err)
	rows := x.read(x.builder().TargetSchema())
	slices.Sort(rows)
	return tableState{Columns: x.describe().Columns, Rows: rows, Files: x.files(), Entries: entries}
}

// expectUnchangedBy checks that calls leave the target's columns, rows, entries and files.
func (x target) expectUnchangedBy(calls func()) {
	x.Helper()
	before := x.state()
	calls()
	expect(x.env, "state of the table", x.state(), before)
}

// expectChanged checks that a call was refused for a change of one option.
func (e env) expectChanged(option string, err error) {
	e.Helper()
	if changed, ok := errors.AsType[*land.DefinitionError](err); !ok || changed.Option != option {
		e.Fatalf("got error %v, want a change of %s", err, option)
	}
}

// expectRefusedFor checks that a load is refused before it reads its source.
func (x target) expectRefusedFor(option string) {
	x.Helper()
	x.expectChanged(option, x.sync(x.unread()).failed().err)
}

// expectFormat checks the number by which an older release knows that it must not load.
func (x target) expectFormat(want string) {
	x.Helper()
	expect(x.env, "format of the ledger", x.headCell("format:int64"), want)
}

// expectRecorded checks whether the JSON of the head's record has a member, at any depth.
func (x target) expectRecorded(member string, want bool) {
	x.Helper()
	expect(x.env, "the head records "+member, strings.Contains(x.headCell("since:string"), `"`+member+`":`), want)
}

// headCell returns one column of the ledger's head row, or nothing if there is no ledger.
func (x target) headCell(column string) string {
	x.Helper()
	columns := x.schema("slot:int64," + column)
	for _, text := range x.selectLines(upkeep.SelectAll(x.warehouse.Dialect(), x.builder().LedgerName(), merge.Partition{}, columns), columns, columns) {
		if cell, isHead := strings.CutPrefix(text, "0"+separator); isHead {
			return cell
		}
	}
	return ""
}

// dropRenamedTombstones drops the table that took the place of tombstones of other types, if there is one.
func (x target) dropRenamedTombstones() {
	x.Helper()
	var head struct {
		Suffix string `json:"tombstone_suffix"`
	}
	if state := x.headCell("state:string"); state != "" {
		x.must(json.Unmarshal([]byte(state), &head))
	}
	name := x.builder().Layout().Tombstones
	name.Table += head.Suffix
	x.drop(name)
}
