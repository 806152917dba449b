package life

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

func (s *shortLife) sync() { s.runLoad(s.newSync("sync")) }

func (s *shortLife) syncUntilSourceFails() {
	p := s.newSync("source fails")
	p.failsAfter = 1 + s.random.IntN(4)
	s.tryLoad(p, fault{})
}

func (s *shortLife) resend() {
	p := s.newSync("resend")
	p.load.LoadID = pick(s.random, s.model.replayable()...).id
	s.tryLoad(p, fault{})
}

// syncBesideRival lets an erasure, or a second consumer of the same messages, commit during its extraction.
func (s *shortLife) syncBesideRival() {
	p, k, m := s.newSync("overlap"), s.kind, s.model
	p.rival = func(v *verdict) {
		if len(m.rows) > 1 && s.oneIn(3) {
			s.erase()
			v.must(true, conflict)
			return
		}
		before, journal := maps.Clone(m.position), m.journal
		s.tryLoad(s.newLoad("sync"), fault{})
		moved := !maps.Equal(before, m.position)
		v.must(moved && (!k.hasIdentity() || k.progress == byMarks || k.orderMatters()) || m.journal > journal, conflict)
		v.may(k.orderMatters() || k.inferred, conflict)
	}
	s.tryLoad(p, fault{})
}

// checkedLoad has a check that its batch just passes, or just fails. Half of the batches are empty.
func (s *shortLife) checkedLoad() {
	p := s.newLoad("checked load")
	p.empty = s.model.exists && s.oneIn(2)
	var rows, total int64
	for _, e := range messagesOf(s.source.polls(s.model.position)) {
		if !e.bad && !p.empty {
			rows, total = rows+1, total+e.seq
		}
	}
	fails := !s.oneIn(3)
	if fails {
		rows, total = rows+1, total+1
	}
	const controlTotal = "SELECT total FROM (SELECT COALESCE(SUM(qty), 0) AS total FROM {batch}) AS sums WHERE total <> %d"
	check := merge.CustomCheck("control total", fmt.Sprintf(controlTotal, total))
	if rows > 0 && s.oneIn(3) {
		check = merge.MinRows(rows)
	}
	if s.oneIn(6) {
		check, fails = check.Warning(), false
	}
	s.logf("the check %q fails:%t", check.Name, fails)
	p.options.Checks = []merge.Check{check}
	p.verdict.must(fails, failedCheck)
	s.tryLoad(p, fault{})
}

// faultyFirstLoad would infer other columns than the source's, but fails after it has made its table.
func (s *shortLife) faultyFirstLoad() {
	p := s.newLoad("faulty first load")
	p.faulty = true
	f := fault{nth: 1, onCommit: true, fate: neverSent, survives: s.oneIn(2)}
	if s.oneIn(2) {
		p.options.Checks = []merge.Check{merge.InRange("qty", "-2", "-1")}
		p.verdict.must(true, failedCheck)
	}
	s.tryLoad(p, f)
}

// loadWithoutMask comes from a deployment that has lost a mask, or its key.
func (s *shortLife) loadWithoutMask() {
	p := s.newSync("lose a mask")
	masks := [][]land.Rule{{land.Drop("SSN")}, {land.Drop("SSN"), land.Hash("email", []byte("another key"))}}
	hasGoodRow := slices.ContainsFunc(messagesOf(s.source.polls(s.model.position)), func(e message) bool { return !e.bad })
	if s.kind.inferred && hasGoodRow {
		masks = append(masks, []land.Rule{land.Hash("email", []byte(hashKey))})
	}
	p.options.Columns = rulesWith(pick(s.random, masks...)...)
	p.verdict.must(true, otherDefinition)
	s.tryLoad(p, fault{})
}

// replayErased sends the rows of erased people again, as an old file would.
func (s *shortLife) replayErased() {
	m, opts := s.model, s.newLoad("replay").load
	opts.Backfill = true
	s.logf("replay %s: %v", opts.LoadID, m.barred)
	m.health.failed = m.health.failed.or(either)
	if s.change("replay erased rows", verdict{}, func(ctx context.Context, t tables) (any, error) {
		return t.main.Load(ctx, goodRows(m.barred), &opts)
	}) {
		m.backfill(opts.LoadID, nil, s.clock.Now())
	}
}

// correct lands one or two of the open rejects, and then sometimes offers the same again.
func (s *shortLife) correct() {
	open := s.model.open()
	first := s.random.IntN(len(open))
	messages := open[first:min(first+1+s.random.IntN(2), len(open))]
	s.logf("correct %v", messages)
	stored := s.openRejects()
	var rejects []land.Reject
	for _, e := range messages {
		for _, j := range stored[e.seq][:min(1, len(stored[e.seq]))] {
			if e.seq < firstWithExtra { // the docs ask for this, as a null may stand for a value that could not be read
				j.Source = strings.Replace(j.Source, `,"extra":null`, "", 1)
			}
			rejects = append(rejects, j)
		}
	}
	correct := func(ctx context.Context, t tables) (any, error) {
		return t.main.Admin().Correct(ctx, rejects, goodRows(messages))
	}

	// Its failure is recorded too.
	s.model.health.failed = s.model.health.failed.or(either)
	if !s.change("correct", s.model.judgeCorrection(messages), correct) {
		return
	}
	for _, entry := range s.lastEntries(1) {
		s.model.backfill(entry.LoadID, messages, s.clock.Now())
	}
	if s.oneIn(3) {
		s.compare()
		var v verdict
		v.must(true, conflict)
		s.change("correct again", v, correct)
	}
}
