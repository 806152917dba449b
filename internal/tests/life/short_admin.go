package life

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
)

// shortBackup is a copy of the target, and the model of its rows.
type shortBackup struct {
	table    table
	contents shortContents
}

func (s *shortLife) erase() {
	others := where(s.source.people, func(person int64) bool { return person != founder })
	s.erasePerson(pick(s.random, others...))
}

// erasePerson goes by a column that is hashed, or by one that is not.
func (s *shortLife) erasePerson(person int64) {
	s.source.forget(person)
	column, value := "email", addressOf(person)
	if s.oneIn(2) {
		column, value = "full_name", nameOf(person)
	}
	s.logf("erase the person %d by %s", person, column)
	erase := func(ctx context.Context, t tables) (any, error) {
		return land.Erase(ctx, land.Erasure{Columns: []string{column}, Values: []typemap.Value{typemap.StringValue(value)}}, t.main.Admin())
	}
	c := s.tryChange("erase by value", verdict{}, erase)
	if c.dead.Load() { // nobody knows that it has committed, and it has yet to remove the staged files
		s.judge(s.call(c.name, fault{}, s.kind.options(), erase), verdict{}, false)
	}
	s.model.erase(person)
}

// watchErased has the secrets include all that names an erased person. It waits for the end of the step,
// as a load that the erasure overlaps has read its rows by then.
func (s *shortLife) watchErased() {
	var values []string
	for _, person := range s.model.erased {
		values = append(values, nameOf(person), hashOf(addressOf(person)))
	}
	s.secrets.setErased(values)
}

func (s *shortLife) undoLast() {
	m := s.model
	load := m.loads[len(m.loads)-1]
	s.logf("undo %s", load.id)
	if !s.change("undo", verdict{}, func(ctx context.Context, t tables) (any, error) {
		if s.kind.together && !load.backfill {
			return land.Undo(ctx, load.id, t.main.Admin(), t.journal.Admin())
		}
		return t.main.Admin().Undo(ctx, load.id)
	}) {
		return
	}
	m.undoLast()
	if m.position = load.before; s.kind.hasIdentity() { // which lets it go further back
		s.acceptPosition()
	}
}

// moveMarkBack is for rows with an identity, which can be read again.
func (s *shortLife) moveMarkBack() {
	m := s.model
	name := pick(s.random, slices.Sorted(maps.Keys(m.position))...)
	to := s.random.Int64N(m.position[name])
	s.logf("set the mark %q to %d", name, to)
	if !s.change("set a mark", verdict{}, func(ctx context.Context, t tables) (any, error) {
		if name == "" {
			return t.main.Admin().SetWatermark(ctx, intMark(to))
		}
		return t.main.Admin().SetMark(ctx, name, intMark(to))
	}) {
		return
	}
	m.position[name], m.loads = to, nil
	maps.DeleteFunc(m.position, func(_ string, seq int64) bool { return seq == 0 })
}

func (s *shortLife) wait() {
	s.logf("ten days pass")
	s.clock.advance(2 * kept)
	s.model.waited = true
}

func (s *shortLife) expire() {
	keep := land.Retention{Ledger: kept}
	if s.oneIn(3) {
		keep.Rejects = kept
	}
	s.logf("retention of %+v", keep)
	if s.change("retention", verdict{}, func(ctx context.Context, t tables) (any, error) { return t.main.Admin().GC(ctx, keep) }) {
		s.model.expire(s.clock.Now().Add(-kept), keep.Rejects > 0)
	}
}

func (s *shortLife) backUp() {
	s.logf("back up")
	contents := shortContents{rows: slices.Clone(s.model.rows), corrected: slices.Clone(s.model.corrected)}
	s.backup = &shortBackup{table: s.readTable(s.name), contents: contents}
}

// restore can bring erased people back. They are no secret until they have been erased again.
func (s *shortLife) restore() {
	s.logf("restore")
	m := s.model
	s.recreate(s.name, s.backup.table)
	m.replaceContents(s.backup.contents, restored)
	m.erased = where(m.erased, func(person int64) bool {
		return !slices.ContainsFunc(m.rows, func(e message) bool { return e.person == person })
	})
}

// adopt follows the runbook: if the adoption is refused, it drops the table, so that a reset comes next.
func (s *shortLife) adopt() {
	m := s.model
	s.logf("adopt")
	var v verdict
	v.may(s.kind.mode == appendMode && m.expired, preflight)
	if !s.change("adopt", v, func(ctx context.Context, t tables) (any, error) { return t.main.Admin().Adopt(ctx) }) {
		s.dropTarget()
		return
	}
	m.target = intact
	s.acceptPosition()
	s.eraseAgain()
}

// eraseAgain follows an adoption, which has done so itself where a row shows its age.
func (s *shortLife) eraseAgain() {
	m, target := s.model, s.readTable(s.name)
	isBack := func(e message) bool { return !slices.Contains(s.source.people, e.person) }
	isGone := func(e message) bool {
		return !slices.ContainsFunc(target.rows, func(r typemap.Row) bool { return target.cell(r, "seq").String() == fmt.Sprint(e.seq) })
	}
	back := where(m.rows, isBack)
	m.rows = where(m.rows, func(e message) bool { return !isBack(e) || !isGone(e) && !m.bars(e) })
	s.compareRows(target)
	for _, e := range back {
		switch {
		case slices.Contains(m.erased, e.person):
		case count(m.rows, func(r message) bool { return r.person == e.person }) > 0:
			s.erasePerson(e.person)
		default:
			m.erased = append(m.erased, e.person)
		}
	}
}

func (s *shortLife) dropTarget() {
	s.logf("drop the target")
	s.drop(s.name)
	s.model.replaceContents(shortContents{}, dropped)
}

func (s *shortLife) reset() {
	s.logf("reset")
	if s.change("reset", verdict{}, func(ctx context.Context, t tables) (any, error) { return t.main.Admin().Reset(ctx) }) {
		s.model.reset()
		s.backup = nil
	}
}
