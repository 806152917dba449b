package land

import (
	"context"
	"errors"
	"fmt"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/admin"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Undo is [Admin.Undo] for the load of a [Tx]. It takes an Admin of each of its tables, and undoes the
// load in all of them or in none. The changes are in the order of the admins.
func Undo(ctx context.Context, loadID string, admins ...Admin) ([]Change, error) {
	return applyTogether(ctx, loadID, admin.Undo(), admins)
}

// Erasure names people by the values of some columns.
type Erasure struct {
	// A row goes if any of the Columns has any of the Values. Each table must have one of the columns, and each column a table.
	// A field of a child table is "contacts.mail". So is "mail", if it is text or the table has no such column.
	Columns []string
	// Values are as the source has them, or their text. Each table's rules apply, so a clear value finds its hash.
	Values []typemap.Value
	// EarlierHashKeys are those that the columns were hashed under before a redefinition. Without them such rows are
	// not found, and the change is Incomplete.
	EarlierHashKeys [][]byte
}

// Erase removes the matching rows from some tables, in one transaction, with all versions, children and rejects of their
// keys, and then the tables' staged files. Any other reject goes if it has one of the values: in JSON under the column's name,
// and in CSV, for a string column, as any field. It takes 5,000 values, over all the columns.
//
// Each table keeps a salted digest of what was erased, and its loads leave out the rows that are no newer. Where no version
// or cursor tells, the row lands and [Result.Warnings] says so. [Undo] with the erasure's ID ends that.
// Loads whose extraction has begun get [ErrConflict]. The changes are in the order of the admins.
func Erase(ctx context.Context, erasure Erasure, admins ...Admin) ([]Change, error) {
	return applyTogether(ctx, "", admin.EraseValues(admin.Erasure(erasure)), admins)
}

// applyTogether makes one change to each table, in one transaction.
func applyTogether(ctx context.Context, loadID string, change admin.Change, admins []Admin) ([]Change, error) {
	var tables []*pipeline.Table
	for _, m := range admins {
		if m.dryRun != admins[0].dryRun {
			return nil, errors.New("land: either all the admins are for a dry run, or none")
		}
		tables = append(tables, m.table)
	}
	if err := pipeline.CheckTogether(tables); err != nil {
		return nil, err
	}
	all, dryRun := pipeline.NewDestinations(pipeline.Request{LoadID: loadID, FromBookkeeping: change.FromBookkeeping}, tables...), admins[0].dryRun
	reports := make([]admin.Report, len(all))
	err := readTables(ctx, all, change.Kind)
	if err == nil {
		reports, err = applyOrTry(ctx, all, change, dryRun)
	}
	changes := make([]Change, len(all))
	for i, d := range all {
		result := d.End(ctx, change.Kind, err)
		if entry := d.Target.Ledger.Written(d.Conn.Tag.Attempt); entry != nil {
			result.Counts = entry.Counts
			result.Watermark = reports[i].After
		}
		if !dryRun {
			d.Publish(ctx, &result)
		}
		d.ReportProgress(call.PhaseDone, 0, 0)
		changes[d.Given()] = Change(reports[i])
	}
	return changes, all[0].Wrap(err)
}

func readTables(ctx context.Context, all pipeline.Destinations, kind merge.EntryKind) error {
	for _, d := range all {
		d.Conn.Budget = audit.Budget{} // it is for loads, and must not stand in the way of an erasure
		err := d.Connect(ctx)
		if err == nil {
			err = d.Conn.Retry(ctx, func() error { return d.Target.Read(ctx) })
		}
		// A table that was empty in a Tx holds a load ID and a position, though it does not exist.
		onlyLedger := (kind == merge.KindUndo || kind == merge.KindWatermark) && d.Target.Info == nil && d.Target.Ledger.Exists
		// One that was dropped and reset still has its masks.
		onlyMasks := err == nil && kind == merge.KindRedefine && d.Target.HasOnlyMasks()
		if err == nil && d.Target.Opts.Columnless && kind != merge.KindReset && kind != merge.KindGC && !onlyLedger && !onlyMasks {
			err = d.WhyColumnless
			if kind == merge.KindRedefine && d.Target.Info == nil {
				err = fmt.Errorf("%w: to change its cursor or scope until then, reset it", err)
			}
		}
		if err != nil {
			return d.Conn.Blame(err)
		}
	}
	return nil
}

// applyOrTry returns a report for each table, even with an error.
func applyOrTry(ctx context.Context, all pipeline.Destinations, change admin.Change, dryRun bool) (_ []admin.Report, err error) {
	reports, tables := make([]admin.Report, len(all)), make([]*target.Table, len(all))
	for i, d := range all {
		tables[i] = d.Target
	}
	switch err = change.Check(ctx, tables); {
	case err != nil:
	case dryRun:
		for i := 0; i < len(tables) && err == nil; i++ {
			reports[i], err = admin.Try(ctx, tables[i], change)
		}
	case len(tables) == 1:
		reports[0], err = admin.Apply(ctx, tables[0], change, tables[0].Conn.Tag.Attempt)
	default:
		return admin.ApplyTogether(ctx, tables, change)
	}
	return reports, err
}
