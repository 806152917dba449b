package land

import (
	"context"
	"errors"
	"slices"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/admin"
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
	Columns []string
	// Values are as the source has them, or their text. Each table's rules apply, so a clear value finds its hash.
	Values []typemap.Value
	// KeepTombstones leaves one for each erased key, so that a replay cannot bring it back. It holds the key
	// and its version. All the tables must be upserts with a version.
	KeepTombstones bool
}

// Erase removes the matching rows from some tables, in one transaction, with all versions, children and rejects of their
// keys. Any other reject goes if it has one of the values: in JSON under the column's name, and in CSV, for a string column, as any field.
// It takes 5,000 values, over all the columns.
// Loads whose extraction has begun get [ErrConflict]. The changes are in the order of the admins.
func Erase(ctx context.Context, erasure Erasure, admins ...Admin) ([]Change, error) {
	return applyTogether(ctx, "", admin.EraseValues(admin.Erasure(erasure)), admins)
}

// applyTogether makes one change to each table, in one transaction.
func applyTogether(ctx context.Context, loadID string, change admin.Change, admins []Admin) ([]Change, error) {
	given, err := newAdminRuns(loadID, admins)
	if err != nil {
		return nil, err
	}
	runs, dryRun := join(given), admins[0].dryRun
	reports := make([]admin.Report, len(runs))
	if err = readTables(ctx, runs, change.Kind); err == nil {
		reports, err = applyOrTry(ctx, runs, change, dryRun)
	}
	changes := make([]Change, len(runs))
	for i, r := range runs {
		result := r.end(ctx, change.Kind, err)
		if entry := r.target.Ledger.Written(r.conn.Tag.Attempt); entry != nil {
			result.Counts, result.Watermark = entry.Counts, reports[i].After
		}
		if !dryRun {
			r.publish(ctx, &result)
		}
		r.report(PhaseDone)
		changes[slices.Index(given, r)] = Change(reports[i])
	}
	return changes, runs[0].wrap(err)
}

func newAdminRuns(loadID string, admins []Admin) (runs []*run, _ error) {
	var tables []*table
	for _, m := range admins {
		if tables = append(tables, m.table); m.dryRun != admins[0].dryRun {
			return nil, errors.New("land: either all the admins are for a dry run, or none")
		}
	}
	if err := checkSet(tables); err != nil {
		return nil, err
	}
	for _, t := range tables {
		r := t.newRun(&LoadOptions{LoadID: loadID}, t.compiled, nil)
		r.conn.Budget = audit.Budget{} // it is for loads, and must not stand in the way of an erasure
		loadID, runs = r.conn.Tag.LoadID, append(runs, r)
	}
	return runs, nil
}

func readTables(ctx context.Context, runs []*run, kind merge.EntryKind) error {
	for _, r := range runs {
		err := r.connect(ctx)
		if err == nil {
			err = r.conn.Retry(ctx, func() error { return r.target.Read(ctx) })
		}
		if err == nil && r.pending && kind != merge.KindReset && kind != merge.KindGC {
			err = r.whyPending
		}
		if err != nil {
			return r.conn.Blame(err)
		}
	}
	return nil
}

// applyOrTry returns a report for each run, even with an error.
func applyOrTry(ctx context.Context, runs []*run, change admin.Change, dryRun bool) (_ []admin.Report, err error) {
	reports, tables := make([]admin.Report, len(runs)), make([]*target.Table, len(runs))
	for i, r := range runs {
		tables[i] = r.target
	}
	switch err = change.Check(tables); {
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
