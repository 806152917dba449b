package land

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/stage"
)

// loadStaged is the steps of a call that only loads.
func (g group) loadStaged(loadID string) {
	g.step(func() error {
		if loadID == "" {
			return errors.New("no load ID")
		}
		if err := g.begin(); err != nil {
			return err
		}
		return g.commitStaged()
	})
}

// commitStaged commits the load from files that another attempt staged, under their own per-load options.
func (g group) commitStaged() error {
	found, err := g.findStaged()
	if g[0].finished() { // any files are those of an attempt that died before its cleanup
		g.take(found)
		return g.agree()
	}
	if err != nil {
		return err
	}
	err = g.each(func(l *loader) error {
		// The mode may have changed to one that does not take these options.
		staged := found[l]
		opts, err := l.compile(&LoadOptions{PerLoad: staged.PerLoad})
		opts = opts.InSet(g.targets())
		l.target = l.target.With(opts)
		return cmp.Or(staged.Unusable(cmp.Or(staged.CheckTable(opts), staged.CheckColumns(opts))), err)
	})
	if first := found[g[0]]; err == nil {
		if err = first.LookForOthers(g[0].ctx, g[0].conn.Session.Store()); first.PassedOver != "" {
			g[0].cautions = append(g[0].cautions, first.PassedOver)
		}
	}
	if err != nil {
		return err
	}
	g.take(found)
	if err = g.commit(); errors.Is(err, ErrConflict) && found[g[0]].Split != nil {
		return fmt.Errorf("%w, by a new split and all its shards", err)
	}
	return err
}

// stagedFiles has each table's files, as far as they were found.
type stagedFiles map[*loader]*intake.Staged

func (g group) take(found stagedFiles) {
	for _, l := range g {
		l.part.staged = found[l]
	}
}

// findStaged looks for the files that were last staged for the first table, and for those that go with them.
func (g group) findStaged() (stagedFiles, error) {
	found := stagedFiles{}
	var failure error
	for _, l := range g {
		if l != g[0] && found[g[0]] == nil {
			break
		}
		var err error
		found[l], err = l.findStaged(found[g[0]])
		failure = cmp.Or(failure, l.conn.Blame(err))
		if first := found[g[0]]; l == g[0] && first != nil && len(g) > 1 { // rather than say that some are missing
			failure = cmp.Or(failure, first.Unusable(first.CheckSet(l.target.Opts)))
		}
	}
	return found, cmp.Or(g.agree(), failure)
}

// findStaged takes the first table's files, unless this is the first table.
func (l *loader) findStaged(first *intake.Staged) (staged *intake.Staged, err error) {
	l.conn.Enter(l.ctx, call.PhaseLoad)
	if staged, err = l.openStaged(first); staged != nil && staged.Summary != nil && l.settings.Infers && !l.finished() {
		staged, err = l.reopenInferred(first, staged)
	}
	if err == nil && staged.From.Seq > l.target.Ledger.Head.Seq {
		return staged, l.readTable() // they were staged after this call read the ledger
	}
	if err != nil && !l.finished() && l.ctx.Err() == nil {
		// Another attempt may have committed the load, and removed the files.
		before := l.target.Ledger.Head.Seq
		if l.target.Ledger.Read(l.ctx) == nil && l.target.Ledger.Head.Seq != before && !l.finished() {
			err = cmp.Or(l.readTable(), err)
		}
	}
	return staged, err
}

func (l *loader) openStaged(first *intake.Staged) (*intake.Staged, error) {
	if first == nil {
		return intake.Find(l.ctx, l.conn.Session.Store(), l.target.Opts, l.conn.Tag.LoadID)
	}
	return first.FindBeside(l.ctx, l.conn.Session.Store(), l.target.Opts)
}

// reopenInferred takes on the columns that some files were staged with, and so finds those of their child tables too.
func (l *loader) reopenInferred(first, staged *intake.Staged) (*intake.Staged, error) {
	if staged.Inferred == nil {
		return staged, staged.Unusable(tabledef.ChangedSinceStaging("Infer", "", "set"))
	}
	schema := slices.Clone(staged.Inferred)
	for _, declared := range l.opts.Schema { // so that a change in these is seen
		if i := schema.Index(declared.Name); i >= 0 {
			schema[i] = declared
		} else {
			schema = append(schema, declared)
		}
	}
	if err := l.useColumns(l.ctx, schema, l.opts.Checks); err != nil {
		return staged, staged.Unusable(err)
	}
	return l.openStaged(first)
}

// resume is commitStaged for a caller who can extract again. It leaves the load to go on if
// there are no files that could commit with the meaning that this call would give its rows.
func (g group) resume() error {
	found, err := g.findStaged()
	if g[0].finished() {
		return g.agree()
	}
	if err == nil {
		err = g.each(func(l *loader) error {
			return found[l].Unusable(cmp.Or(found[l].CheckCall(l.target.Opts), found[l].CheckColumns(l.target.Opts)))
		})
	}
	if err == nil {
		g.take(found)
		err = g.commit()
	}
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, stage.ErrCorrupt) && !errors.Is(err, ErrConflict) {
		return err
	}
	for _, l := range g {
		// Files of another meaning stay until this call has staged its own, as the source may not give their rows again.
		if l.superseded, l.part = found[l], (part{}); !errors.Is(err, fs.ErrNotExist) {
			l.removeSuperseded()
		}
	}
	if found[g[0]] == nil {
		return nil
	}
	if err := g.each((*loader).readTable); err != nil { // the try at a commit may have seen later heads
		return err
	}
	return g.agree()
}

func (l *loader) removeSuperseded() {
	if l.superseded != nil {
		l.cleanup = errors.Join(l.cleanup, l.superseded.Remove(l.ctx, l.conn.Session.Store()))
		l.superseded = nil
	}
}
