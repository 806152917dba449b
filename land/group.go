package land

import (
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// group is the loaders of one commit, in the order of their ledgers' names. Only a [Tx] has several.
type group []*loader

// each stops at the first table that fails.
func (g group) each(do func(*loader) error) error {
	for _, l := range g {
		if err := do(l); err != nil {
			return l.conn.Blame(err)
		}
	}
	return nil
}

// step is [loader.step] for all the tables, which fail together.
func (g group) step(do func() error) {
	err := g.each(func(l *loader) error { return l.err })
	if err == nil && g[0].active() {
		err = do()
	}
	for _, l := range g {
		if l.result == nil {
			l.err = err
		}
	}
}

func (g group) begin() error {
	if err := g.each((*loader).begin); err != nil {
		return err
	}
	return g.agree()
}

// agree makes sure that all the tables hold the load, or none. Their ledgers are read one by one,
// so a commit or an undo in between can make them seem to differ.
func (g group) agree() error {
	const mostReads = 3
	for reads := 0; ; reads++ {
		lacking := slices.DeleteFunc(slices.Clone(g), (*loader).finished)
		stale := lacking
		switch {
		case len(lacking) == 0 || len(lacking) == len(g):
			return nil
		case reads == mostReads:
			return &TableSetError{Recorded: g.names(), Given: g.names(), Lacking: lacking.names()}
		case reads > 0:
			stale = g
		}
		if err := stale.each((*loader).readTable); err != nil {
			return err
		}
	}
}

func (g group) targets() (names []merge.Name) {
	for _, l := range g {
		names = append(names, l.target.Name())
	}
	return names
}

func (g group) names() []string { return sqltext.Each(g.targets(), merge.Name.String) }

// finishPart writes the first table's manifest last.
func (g group) finishPart(kind merge.EntryKind) error {
	err := append(slices.Clone(g[1:]), g[0]).each(func(l *loader) error {
		notes, err := l.intake.FinishPart(kind)
		if l.correction != nil {
			notes.Corrects = l.correction.rejects
		}
		switch notes.Note, notes.Waiting = l.note, l.waiting; {
		case err != nil:
		case l.offline():
			l.part.staged = &intake.Staged{Notes: notes}
		default:
			l.part.staged, err = l.part.files.Finish(notes)
		}
		return err
	})
	if g[0].hasManifest = err == nil; err != nil {
		return err
	}
	for _, l := range g {
		l.removeSuperseded()
	}
	return nil
}

func (g group) commit() error {
	if err := g.each((*loader).checkCorrectedIdentity); err != nil { // staged files come here with no reading
		return err
	}
	parts := g.newParts()
	for i, l := range g {
		l.part.commit, parts[i].Since = parts[i], l.since
	}
	err := load.Commit(g[0].ctx, parts...)
	if _, differs := errors.AsType[*typemap.SchemaError](err); differs && slices.ContainsFunc(g, func(l *loader) bool { return l.settings.Infers }) {
		return fmt.Errorf("%w, or the table was altered, since these columns were inferred: extract again: %w", ErrConflict, err)
	}
	if err != nil {
		return err
	}
	return g.agree()
}

func (g group) newParts() (parts []*load.Part) {
	for _, l := range g {
		parts = append(parts, load.NewPart(l.target, l.part.staged, l.attempt()))
	}
	return parts
}

// end tidies up for every table before the first closes the session.
func (g group) end() {
	for _, l := range g {
		if l.result == nil {
			l.tidy()
		}
	}
	for _, l := range g {
		_, _ = l.end() // it gives the same again
	}
}
