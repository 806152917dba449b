package life

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"time"

	"github.com/landfall/landfall/land"
	landsource "github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// errSource is how a source fails.
var errSource = errors.New("the source has failed")

// shortPlan says how a load is to be made.
type shortPlan struct {
	name    string
	load    land.LoadOptions
	options land.Options
	// verdict is what the docs say of it, whatever state the table is in.
	verdict verdict
	// empty gives it no rows, and faulty the rows of an extractor that gets fields wrong.
	empty, faulty bool
	// failsAfter is how many polls the source gives before it fails, or for a stream cancels the context. Zero is for never.
	failsAfter int
	// rival runs once the load has read the ledger, and adds to the verdict.
	rival func(*verdict)
}

func (p shortPlan) inParts() bool { return p.load.Checkpoint != nil }

func (p shortPlan) isStream() bool { return p.inParts() && p.load.Checkpoint.Every > 0 }

func (s *shortLife) newLoad(name string) shortPlan {
	s.loads++
	return shortPlan{name: name, load: land.LoadOptions{LoadID: fmt.Sprint("load-", s.loads)}, options: s.kind.options()}
}

// newSync commits whole, in parts or as a stream. A stream's timer never fires, so its parts too are cut by rows.
func (s *shortLife) newSync(name string) shortPlan {
	p := s.newLoad(name)
	switch n := s.random.IntN(3); {
	case s.kind.mode == replaceMode:
	case n == 1:
		p.name, p.load.Checkpoint = name+", in parts", &land.Checkpoint{Rows: 2}
	case n == 2:
		p.name, p.load.Checkpoint = name+", stream", &land.Checkpoint{Rows: 2, Every: 24 * time.Hour}
	}
	return p
}

// runLoad tries a load, and after a fault sometimes again under its ID, as a scheduler would.
func (s *shortLife) runLoad(p shortPlan) {
	if s.tryLoad(p, s.someFault()).struck && s.oneIn(2) {
		s.compare()
		p.rival, p.load.Resume = nil, p.rival == nil && s.oneIn(2)
		s.tryLoad(p, fault{})
	}
}

// reading is one call's use of the source. The model says what it must read.
type reading struct {
	shortPlan
	life   *shortLife
	start  position
	polls  []poll
	cancel context.CancelFunc
	// began is false if the call has not asked for any rows.
	began bool
}

func (s *shortLife) tryLoad(p shortPlan, f fault) *shortCall {
	m := s.model
	r := &reading{shortPlan: p, life: s, start: maps.Clone(m.position)}
	if !p.empty {
		r.polls = s.source.polls(m.position)
	}
	r.failsAfter = min(p.failsAfter, len(r.polls))
	if r.failsAfter > 0 {
		r.polls = r.polls[:r.failsAfter]
	}
	r.verdict.must(m.target != intact, targetLost)
	r.verdict.may(r.failsAfter > 0, sourceFailed)
	replay := m.hasFinished(p.load.LoadID)
	s.logf("%s %s, resume:%t, from %v: %v", p.name, p.load.LoadID, p.load.Resume, r.start, messagesOf(r.polls))

	var result land.Result
	c := s.call(p.name, f, p.options, func(ctx context.Context, t tables) (_ any, err error) {
		ctx, r.cancel = context.WithCancel(ctx)
		defer r.cancel()
		result, err = r.run(ctx, t)
		return result, err
	})
	if replay {
		if c.commits > 0 || c.err == nil && !result.Replayed() {
			s.failf("%s has committed before, and must be a replay", p.load.LoadID)
		}
		s.judge(c, verdict{}, false)
		m.health.failed = min(m.health.failed, either).or(min(answerOf(c.err != nil), either))
		return c
	}
	landed, finished := r.landed(c)
	s.judge(c, r.verdict, finished && r.failsAfter == 0)
	r.judgeParts(c, landed)
	if c.commits > 0 {
		m.commit(p.load.LoadID, landed, c.commits, finished, s.clock.Now())
	}
	switch {
	case c.err == nil:
	case c.dead.Load() || errors.Is(c.err, context.Canceled) || p.rival != nil: // it may have left no record, or one that is no failure
		m.health.failed = m.health.failed.or(either)
	default:
		m.health.failed = yes
	}
	return c
}

// landed returns the polls that a call has committed, and whether it has finished its load. If it failed,
// the ledger says how many rows its parts had. The table and the position must then be those of just these rows.
func (r *reading) landed(c *shortCall) (_ []poll, finished bool) {
	switch {
	case c.commits == 0:
		return nil, false
	case r.inParts() && !r.began:
		return r.lastPolls(r.life.lastEntries(1)[0].Counts.Read), true
	case c.err == nil || !r.inParts():
		return r.polls, true
	}
	var rows int
	for _, entry := range r.life.lastEntries(c.commits) {
		rows += int(entry.Counts.Read)
		finished = finished || entry.Kind == merge.KindLoad
	}
	for n := range len(r.polls) + 1 {
		if len(messagesOf(r.polls[:n])) == rows {
			return r.polls[:n], finished
		}
	}
	r.life.failf("the parts have %d rows, and no poll ends there", rows)
	return nil, finished
}

// lastPolls returns those of a staged last part with so many rows. A read from a cursor would also have given the row before them.
func (r *reading) lastPolls(rows int64) []poll {
	polls := r.polls
	for int64(len(messagesOf(polls))) > rows {
		polls = polls[1:]
	}
	return polls
}

func (r *reading) judgeParts(c *shortCall, landed []poll) {
	const enoughForTwoParts = 5
	good := count(messagesOf(r.polls), func(e message) bool { return !e.bad })
	wasStopped := errors.Is(c.err, context.Canceled) && !c.struck
	switch s := r.life; {
	case c.err == nil && (c.commits == 0 || r.failsAfter > 0) && !c.dead.Load():
		s.failf("%s reported success, with %d commits and a source that fails after %d polls", c.name, c.commits, r.failsAfter)
	case !r.inParts() && (c.commits > 1 || c.commits > 0 && r.failsAfter > 0):
		s.failf("%s must commit whole or not at all", c.name)
	case r.inParts() && c.err == nil && good >= enoughForTwoParts && c.commits < 2 && !r.load.Resume:
		s.failf("%s made no checkpoint", c.name)
	case wasStopped && !errors.Is(c.err, land.ErrNotLanded) && len(landed) < len(r.polls):
		s.failf("%s was stopped, and does not say that it has landed only %d of %d polls", c.name, len(landed), len(r.polls))
	}
}

func (s *shortLife) lastEntries(n int) (entries []merge.Entry) {
	s.observe(func(ctx context.Context, t tables) (err error) {
		entries, err = t.main.Admin().Entries(ctx, n)
		return err
	})
	return entries
}

func (r *reading) run(ctx context.Context, t tables) (land.Result, error) {
	if r.life.kind.together {
		return r.runTogether(ctx, t)
	}
	return t.main.Sync(ctx, func(ctx context.Context, since watermark.Mark) iter.Seq2[typemap.Row, error] {
		r.begin(since)
		return r.rows(r.polls, func() error { return r.end(ctx) })
	}, &r.load)
}

// runTogether gives the two tables their rows in turns, so that a part can end only between two.
func (r *reading) runTogether(ctx context.Context, t tables) (land.Result, error) {
	tx, err := land.Begin(ctx, &r.load, t.main, t.journal)
	if err != nil {
		return land.Result{}, err
	}
	defer tx.Abort()
	if main, journal := t.main.In(tx), t.journal.In(tx); !tx.Committed() { // the Tx keeps their errors
		r.begin(main.Since())
		next := journal.Since().Int()
		for i := range r.polls {
			_ = main.AddAll(r.rows(r.polls[i:i+1], func() error { return nil }))
			_ = journal.Add(turn{Number: next})
			next++
			journal.Reached(watermark.Int(next))
		}
		if r.failsAfter > 0 {
			_ = main.AddAll(r.rows(nil, func() error { return r.end(ctx) }))
		}
	}
	results, err := tx.Commit()
	if results == nil {
		return land.Result{}, err
	}
	return results[0], err
}

func (r *reading) begin(since watermark.Mark) {
	r.began = true
	if since != intMark(r.start[""]) {
		r.life.failf("%s was asked to read from %q, but the position is %v", r.name, since, r.start)
	}
	if r.rival != nil {
		r.rival(&r.verdict)
	}
}

// end returns the error that the source ends with, or nil.
func (r *reading) end(ctx context.Context) error {
	switch {
	case r.failsAfter == 0:
		return nil
	case r.isStream():
		r.cancel()
		return ctx.Err()
	}
	return errSource
}

func (r *reading) rows(polls []poll, end func() error) iter.Seq2[typemap.Row, error] {
	return landsource.Maps(func(yield func(map[string]any, error) bool) {
		for _, p := range polls {
			for _, e := range p.messages {
				fields := e.fields()
				if r.faulty {
					fields["Score"], fields["Ghost"] = "unknown", true
				}
				if !yield(fields, nil) {
					return
				}
			}
			if signal := r.life.kind.signal(p); signal != nil && !yield(nil, signal) {
				return
			}
		}
		if err := end(); err != nil {
			yield(nil, err)
		}
	}, nil)
}

// goodRows returns some messages, each as a person would correct it.
func goodRows(messages []message) iter.Seq2[typemap.Row, error] {
	var rows []map[string]any
	for _, e := range messages {
		rows = append(rows, e.corrected().fields())
	}
	return landsource.Maps(land.Rows(rows...), nil)
}
