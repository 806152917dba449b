package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
)

// loadStaged commits the load from files that another attempt staged, under their own per-load options.
func (n *lander) loadStaged(ctx context.Context) error {
	set, err := n.all.findStaged(ctx)
	if n.all.finished() { // any files are those of an attempt that died before its cleanup
		err := n.all.agree(ctx)
		n.settle(ctx, set, Receipt{}, err)
		return err
	}
	if err != nil {
		return err
	}
	if err := n.all.each(func(i int, d *Destination) error { return d.useOptionsOf(set[i].Files) }); err != nil {
		return err
	}
	first := set[0].Files
	if err := n.all.checkOtherAttempts(ctx, set); err != nil {
		return err
	}
	n.tallies[0].passedOver = first.PassedOver

	receipt, err := n.commitFound(ctx, set)
	n.settle(ctx, set, receipt, err)
	if errors.Is(err, ledger.ErrConflict) && first.Split != nil {
		return fmt.Errorf("%w, by a new split and all its shards", err)
	}
	return err
}

// useOptionsOf takes on the per-load options of staged files, and refuses them if the table's own have changed.
func (d *Destination) useOptionsOf(files *intake.Staged) error {
	opts, invalid := Request{PerLoad: files.PerLoad}.applyTo(d.Target.Opts)
	if invalid == nil { // the mode may have changed to one that does not take them
		d.useOptions(opts)
	}
	changed := cmp.Or(files.CheckTable(d.Target.Opts), files.CheckColumns(d.Target.Opts))
	return cmp.Or(files.Unusable(changed), invalid)
}

func (n *lander) commitFound(ctx context.Context, set Set) (Receipt, error) {
	for i, staged := range set {
		n.tallies[i].foundRows = staged.Read
	}
	return n.all.transaction().Commit(ctx, set)
}

// resume is loadStaged for a caller who can extract again. It leaves the load to go on if
// there are no files that could commit with the meaning that this call would give its rows.
func (n *lander) resume(ctx context.Context) error {
	set, err := n.all.findStaged(ctx)
	if n.all.finished() {
		return n.all.agree(ctx)
	}
	if err == nil {
		err = n.all.each(func(i int, d *Destination) error {
			files := set[i].Files
			files.Note = cmp.Or(d.request.Note, files.Note)
			return files.Unusable(cmp.Or(files.CheckCall(d.Target.Opts), files.CheckColumns(d.Target.Opts)))
		})
	}
	if err == nil {
		err = n.all.checkOtherAttempts(ctx, set)
	}
	if err == nil {
		var receipt Receipt
		if receipt, err = n.commitFound(ctx, set); !needsNewExtraction(err) {
			n.settle(ctx, set, receipt, err)
		}
	}
	switch {
	case !needsNewExtraction(err):
		return err
	case set[0].Files == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist), blamesRows(err), errors.Is(err, errStagedTwice):
		n.superseded = set
	default:
		n.removeFiles(ctx, set)
	}
	// The try at a commit may have seen later heads, and has taken on the files' columns.
	if err := n.all.each(func(_ int, d *Destination) error { return d.beginAgain(ctx) }); err != nil {
		return err
	}
	return n.all.agree(ctx)
}

func (d *Destination) beginAgain(ctx context.Context) error {
	if d.Table.Settings.Infers {
		if err := d.useNoColumns(); err != nil {
			return err
		}
		if err := d.useStoredColumns(ctx); err != nil {
			return err
		}
	}
	return d.readHead(ctx)
}

func needsNewExtraction(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, stage.ErrCorrupt) || errors.Is(err, ledger.ErrConflict) ||
		errors.Is(err, errStagedTwice) || blamesRows(err)
}

// blamesRows reports whether a commit was refused for what the source gave, which may have been corrected since.
func blamesRows(err error) bool {
	causes := []error{
		intake.ErrMissingField, merge.ErrLateVersion, merge.ErrMayUndoDelete, merge.ErrKeyMoved, merge.ErrOutsideWindow, merge.ErrTooManyPartitions,
	}
	return isFailedCheck(err) || slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// findStaged looks for the files that were last staged for the first table, and for those that go with them.
// With an error it still returns those that it found.
func (all Destinations) findStaged(ctx context.Context) (Set, error) {
	found := make([]*intake.Staged, len(all))
	first, err := all[0].findStaged(ctx, nil)
	found[0] = first
	failure := all[0].Conn.Blame(err)
	if first != nil && len(all) > 1 {
		// Files of another set of tables are refused as such, and not for those that they lack.
		failure = cmp.Or(failure, first.Unusable(first.CheckSet(all[0].Target.Opts)))
		for i := 1; i < len(all); i++ {
			found[i], err = all[i].findStaged(ctx, first)
			failure = cmp.Or(failure, all[i].Conn.Blame(err))
		}
	}
	failure = cmp.Or(all.agree(ctx), failure)
	return all.setOf(found), failure
}

// findStaged takes the first table's files, or nil if this is the first table.
func (d *Destination) findStaged(ctx context.Context, first *intake.Staged) (*intake.Staged, error) {
	d.Conn.Enter(ctx, call.PhaseLoad)
	files, err := d.openStaged(ctx, first)
	if files != nil && files.Summary != nil && d.Table.Settings.Infers && !d.finished() {
		files, err = d.reopenInferred(ctx, first, files)
	}
	book := d.Target.Ledger
	if err == nil && files.From.Seq > book.Head.Seq {
		return files, d.readHead(ctx) // they were staged after this call read the ledger
	}
	if err != nil && !d.finished() && ctx.Err() == nil {
		// Another attempt may have committed the load, and removed the files.
		before := book.Head.Seq
		if book.Read(ctx) == nil && book.Head.Seq != before && !d.finished() {
			err = cmp.Or(d.readHead(ctx), err)
		}
	}
	return files, err
}

func (d *Destination) openStaged(ctx context.Context, first *intake.Staged) (*intake.Staged, error) {
	if first == nil {
		return intake.Find(ctx, d.store(), d.Target.Opts, d.Conn.Tag.LoadID)
	}
	return first.FindBeside(ctx, d.store(), d.Target.Opts)
}

// reopenInferred takes on the columns that some files were staged with, and so finds those of their child tables too.
func (d *Destination) reopenInferred(ctx context.Context, first, files *intake.Staged) (*intake.Staged, error) {
	if files.Columnless {
		return files, d.useNoColumns()
	}
	if files.Inferred == nil {
		return files, files.Unusable(tabledef.ChangedSinceStaging("Infer", "", "set"))
	}
	schema := slices.Clone(files.Inferred)
	for _, declared := range d.Table.Columns.Declared { // so that a change in these is seen
		if i := schema.Index(declared.Name); i >= 0 {
			schema[i] = declared
		} else {
			schema = append(schema, declared)
		}
	}
	if err := d.useColumns(ctx, schema, d.Table.Checks); err != nil {
		return files, files.Unusable(err)
	}
	return d.openStaged(ctx, first)
}
