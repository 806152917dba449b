package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

const maxNoteBytes = 1000

// refuse holds every combination of options and way in that cannot work. It sees a table when it is made, with
// the zero request; with all the tables of each call, before anything is read; and once more when the ending is known.
// Package merge refuses what a mode cannot do, and a ledger what does not suit the stored table.
func refuse(r Request, ending Ending, t *Table, all []*Table) error {
	var (
		way, opts   = r.Way, t.Options
		limits      = r.checkpointOfAny(all)
		checkpoints = !limits.IsZero() || way == "" && !t.Settings.Checkpoint.IsZero()
		asksForCuts = r.Checkpoint != nil && !r.Checkpoint.IsZero()
		inShards    = way == WaySplit || way == WayStageShard
		raw         = isRaw(t.Settings.Spec.Mode)
		unique      = uniqueAcrossParts(t, way != WaySeed && len(all) == 1 && limits.Every == 0)
	)
	switch {
	case len(r.Note) > maxNoteBytes || !utf8.ValidString(r.Note):
		return fmt.Errorf("a note must be UTF-8 of at most %d bytes", maxNoteBytes)

	case way == WaySeed && !opts.Layout.Incremental:
		return errors.New("a seed needs a mode that does not replace rows: load this table as usual")
	case way == WayCorrect && !opts.Layout.Incremental:
		return errors.New("a replace or an overwrite would remove the other rows: correct the source, and load it again")

	case checkpoints && !opts.Layout.Incremental:
		return errors.New("checkpoint: a replace or overwrite commits whole" + sqltext.When(len(all) > 1, ": "+commitWhole))
	case checkpoints && opts.CursorKind() == typemap.String && way != WaySeed:
		return errStringCursor
	case checkpoints && (ending == LeaveStaged || ending == Preview):
		return errors.New("the Tx commits at its tables' Checkpoint, and may have already, so it cannot end by Stage or DryRun: " + commitWhole)
	case !limits.IsZero() && unique != "":
		whole := "give the call an empty LoadOptions.Checkpoint"
		if way == WaySeed {
			whole = "seed a Table that has no Options.Checkpoint"
		}
		return fmt.Errorf("the check %q would see one checkpoint's rows at a time, and miss a value that is in two: "+
			"%s, so that it commits whole, or make the check a Warning of each part", unique, whole)
	case asksForCuts && !way.commitsAsItReads():
		return fmt.Errorf("%s commits nothing as it reads, so it takes no LoadOptions.Checkpoint: leave that out", way)
	case asksForCuts && (r.PerLoad.Backfill || r.PerLoad.Snapshot != nil):
		return errors.New("a Backfill or a Snapshot commits whole, so it takes no LoadOptions.Checkpoint: leave that out")

	case way == WayPlan && (ending == Commit || ending == LeaveStaged):
		return errors.New("a Tx from BeginOffline can only give its plan")
	case r.Resume && (way == WayStage || way == WaySplit || way == WayDryRun || way == WayPlan):
		return fmt.Errorf("%s commits nothing, and Resume commits staged files: leave Resume out", way)
	case r.Resume && (ending == Preview || ending == LeaveStaged):
		return errors.New("a Tx that ends by Stage or DryRun commits nothing, and with Resume, Begin has committed any staged files: leave Resume out")
	case r.PerLoad.Snapshot != nil && r.Rejects != nil && *r.Rejects != (call.RejectBudget{}):
		return errors.New("a Snapshot would delete the key of a rejected row, so it takes no LoadOptions.Rejects: leave that out")

	case t.Settings.Infers && raw:
		return errors.New("a raw table lands each payload untouched, so it has no columns to infer")
	case t.Settings.Infers && inShards:
		return errors.New("no shard sees the whole batch, so none can infer its columns: declare them in place of Options.Infer, as InferSchema prints them")
	case raw && undeclaredSecret(t) != "":
		return fmt.Errorf("a raw table lands each payload untouched, so no rule can drop %q from it", undeclaredSecret(t))

	case way == WaySplit && (r.Shards < 1 || r.Shards > intake.MaxShards):
		return fmt.Errorf("a load has from 1 to %d shards, and not %d", intake.MaxShards, r.Shards)
	case way == WaySplit && r.Boundaries != nil && slices.ContainsFunc(opts.Layout.Key.Names(), opts.Rules.Hashes):
		return errors.New("the key is hashed, and the plan would hold its Boundaries in clear: share the rows out by Shard.Index instead")
	case way == WayLoadStaged && r.LoadID == "":
		return errors.New("no load ID")
	}
	return nil
}

// Refuse tells before a load of one table begins whether it would be refused.
func Refuse(r Request, t *Table) error { return refuse(r, 0, t, []*Table{t}) }

// commitWhole is the way out for a Tx that cannot make its tables' checkpoints.
const commitWhole = "to make no checkpoints, give Begin an empty LoadOptions.Checkpoint"

var errStringCursor = errors.New("checkpoint: the order of a string cursor cannot be checked: have the source report watermark.Reached instead")

func isRaw(mode merge.Mode) bool {
	switch mode.(type) {
	case merge.Raw, *merge.Raw:
		return true
	}
	return false
}

// undeclaredSecret returns a field that a rule masks and that is no declared column, or "".
func undeclaredSecret(t *Table) string {
	set := t.Columns.Rules
	for _, field := range set.Secrets() {
		isField := func(c typemap.Column) bool { return strings.EqualFold(set.Name(c.Name), set.Name(field)) }
		if !slices.ContainsFunc(t.Columns.Declared, isField) {
			return cmp.Or(field, `""`)
		}
	}
	return ""
}

// CheckTogether refuses tables that cannot be in one transaction.
func CheckTogether(tables []*Table) error {
	if len(tables) == 0 || slices.Contains(tables, nil) {
		return errors.New("land: name the tables, none of them nil")
	}
	first := tables[0]
	sql := sqltext.Syntax{Dialect: first.Warehouse.Dialect()}
	var seen []merge.Name
	for i, t := range tables {
		if i > 0 && !reflect.ValueOf(first.Warehouse).Comparable() {
			return fmt.Errorf("land %s: its Warehouse, a %T, cannot be compared with that of %s: pass a pointer to it", first.Name(), first.Warehouse, t.Name())
		}
		if i > 0 && t.Warehouse != first.Warehouse {
			return fmt.Errorf("land %s: it was made with another Warehouse value than %s, so they cannot commit together", t.Name(), first.Name())
		}
		if t.Feed != first.Feed {
			return fmt.Errorf("land %s: tables that commit together share a load ID, and so a feed, and these have %q and %q", t.Name(), first.Feed, t.Feed)
		}
		for _, opts := range append([]*call.Options{t.Options}, t.Options.Children...) {
			name := opts.Spec.Target
			if slices.ContainsFunc(seen, func(other merge.Name) bool { return sql.SameName(other.String(), name.String()) }) {
				return fmt.Errorf("land %s: the table is named twice, or is also a child table of another", name)
			}
			seen = append(seen, name)
		}
	}
	return nil
}
