package life

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// A paired life has a second table, the journal. It is a plain append, so each commit
// that it should not have had shows as a row, and so does each that it lacks.

// journalRow names a load, and the call that read its rows.
type journalRow struct {
	ID   string `land:"id"`
	Call int64  `land:"n"`
}

// journalSuffix puts the journal's ledger before the table's, or after it.
func (l *life) journalSuffix() string { return []string{"_0journal", "zjournal"}[l.Seed%2] }

func (l *life) namesJournal(sql string) bool {
	return strings.Contains(strings.ToLower(sql), l.journalSuffix())
}

func (l *life) openJournal(warehouse land.Warehouse) (*land.Table[journalRow], error) {
	retry := land.Retry{Tries: 30, FirstWait: time.Microsecond, MaxWait: time.Millisecond}
	return land.NewTable[journalRow](warehouse, l.beside(l.journalSuffix()).String(), land.Options{Mode: merge.Append{}, Retry: retry})
}

// joinsJournal decides whether a load is a Tx. One under an old ID mostly is what that was.
func (l *life) joinsJournal(s step) bool {
	can := s.method == syncMethod || s.method == stageMethod || s.method == loadStagedMethod
	if !l.kind.paired || !can || l.plans[s.id] != nil && !l.oneIn(4) || s.options.checkpoints || !samePerLoad(s.perLoad, merge.PerLoad{}) {
		return false
	}
	return l.oneIn(4) != (s.id == newID || l.model.inSets[s.id])
}

func (l *life) callTogether(c *call, table *land.Table[typemap.Row]) (land.Result, error) {
	journal, err := l.openJournal(c.warehouse)
	if err != nil {
		return land.Result{}, err
	}
	ctx, tables, own := l.t.Context(), []land.AnyTable{table, journal}, l.random.IntN(2)
	tables[0], tables[own] = tables[own], tables[0]
	var results []land.Result
	switch c.method {
	case adminMethod:
		changes, err := land.Undo(ctx, c.id, tables[0].Admin(), tables[1].Admin())
		if changes != nil {
			c.change = changes[own]
		}
		return land.Result{}, err
	case loadStagedMethod:
		results, err = land.LoadStaged(ctx, c.id, tables...)
	default:
		var tx *land.Tx
		if tx, err = land.Begin(ctx, &land.LoadOptions{LoadID: c.id, Resume: c.resume && c.method != stageMethod}, tables...); err == nil {
			results, err = l.endTx(c, tx, table.In(tx), journal.In(tx))
		}
	}
	if results == nil {
		return land.Result{}, err
	}
	return results[own], err
}

func (l *life) endTx(c *call, tx *land.Tx, rows *land.Batch[typemap.Row], journal *land.Batch[journalRow]) ([]land.Result, error) {
	if !tx.Committed() { // the Tx keeps their errors
		_ = journal.Add(journalRow{ID: c.id, Call: int64(c.number)})
		_ = rows.AddAll(l.extract(c)(l.t.Context(), rows.Since()))
	}
	if c.method == stageMethod {
		return tx.Stage()
	}
	return tx.Commit()
}

// loadJournal is an ordinary load of the journal, beside whatever else goes on.
func (l *life) loadJournal() (step, bool) {
	s := outside("load the journal alone", func() {
		l.calls++
		added := journalRow{ID: fmt.Sprint("alone-", l.calls), Call: int64(l.calls)}
		journal, err := l.openJournal(intercept.Wrap(l.Warehouse, func(ctx context.Context, request *intercept.Call, act intercept.Action) error {
			if request.Statements != nil {
				l.Scheduler.Pause()
			}
			err := act(ctx)
			if err == nil && request.Op == intercept.Commit && request.Statement(merge.StepEntry) != nil {
				l.model.journal = append(l.model.journal, added)
			}
			return err
		}))
		if err == nil {
			_, err = journal.Load(l.t.Context(), land.Rows(added), &land.LoadOptions{LoadID: added.ID})
		}
		if undone := slices.ContainsFunc(l.round, func(c *call) bool { return c.together && c.method == adminMethod }); !undone || !conflict.matches(err) {
			l.check(err)
		}
	})
	s.alone, s.options = false, l.deployed
	return s, l.kind.paired
}

func (l *life) undoTogether() (step, bool) {
	s, ok := l.undo()
	apply := s.admin.apply
	s.name, s.together = "undo with the journal", true
	s.admin.apply = func(m *model) event {
		m.journal = where(m.journal, func(j journalRow) bool { return j.ID != s.id })
		return apply(m)
	}
	return s, ok && l.kind.paired && l.model.inSets[s.id]
}

func (m *model) inJournal(id string) bool {
	return slices.ContainsFunc(m.journal, func(j journalRow) bool { return j.ID == id })
}

// judgeSet adds the refusals for a load ID that was used with other tables, or that only one of the two holds.
func (m *model) judgeSet(c *call, v *verdict) {
	known, x := m.loads[c.id], c.extraction
	holds := known.state == finished || known.state == unfinished
	unclear := known.state == unspecified || known.state == reopened || known.inexact
	v.must(holds && !known.inexact && known.together != c.together, otherSet)
	v.may(m.inSets[c.id] && (unclear || c.method == adminMethod), otherSet)
	switch {
	case !c.together:
	case c.method == adminMethod:
		v.must(holds != m.inJournal(c.id) && !unclear, otherSet)
		v.may(!m.inJournal(c.id), notFound)
	case m.inJournal(c.id):
		v.must(!holds, otherSet)
		v.must(true, alreadyLoaded)
	default:
		v.must(holds, otherSet)
	}
	if x != nil && x.by.together != c.together {
		v.must(true, otherDefinition)
	}
	// The files that were staged last under an ID may be those of the other kind of call.
	v.may(m.inSets[c.id] && c.method == loadStagedMethod && m.stagedTogether[c.id] != c.together, noFiles)
}

func (m *model) replaysAs(c *call) bool {
	known := m.loads[c.id]
	return (!c.together || m.inJournal(c.id)) && (known.together == c.together || known.state != finished)
}

func (m *model) recordSet(x *extraction) {
	c, known := x.by, m.loads[x.by.id]
	if known.together = c.together; c.together {
		m.journal = append(m.journal, journalRow{ID: c.id, Call: int64(c.number)})
	}
	m.loads[c.id] = known
}

func (l *life) compareJournal() {
	if !l.kind.paired {
		return
	}
	var got, want []string
	stored := l.readTable(l.beside(l.journalSuffix()))
	for _, values := range stored.rows {
		got = append(got, fmt.Sprint(journalRow{stored.cell(values, "id").Text(), stored.cell(values, "n").Int64()}))
	}
	for _, j := range l.model.journal {
		want = append(want, fmt.Sprint(j))
	}
	l.expectSame("rows of the journal", got, want)
}
