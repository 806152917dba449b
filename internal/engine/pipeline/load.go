package pipeline

import (
	"cmp"
	"context"
	"errors"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/merge"
)

// Load is one call, between [Begin] and its end. It only passes values along: jobs to the stager, sets from there to
// the lander, and receipts back. One goroutine calls it at a time. After an error it takes no rows, and can only fail.
type Load struct {
	ctx     context.Context
	request Request
	all     Destinations
	// stager is nil if the load reads no source.
	stager *stager
	lander *lander
	// stream is nil unless the load commits by a timer.
	stream *stream
	// pairing is nil unless the load is a correction.
	pairing *pairing

	state  state
	err    error
	report *Report
}

// state is how far a load is, apart from any error.
type state int

const (
	reading state = iota
	// committed needs no more rows: it has committed in an earlier call, from staged files, or in another process meanwhile.
	committed
	// empty is a table that has no columns, and was given no row to infer them from.
	empty
	// stopped is a stream whose context has ended, and whose rows have all landed.
	stopped
)

// Ending is what becomes of a load's last set.
type Ending int

// The endings.
const (
	Commit Ending = iota + 1
	LeaveStaged
	Preview
)

var (
	// ErrEnded is the error for using a load after its end.
	ErrEnded   = errors.New("the batch has ended")
	errAborted = errors.New("the batch was aborted")
	// errCommitted stops the source of a load that another attempt has committed.
	errCommitted = errors.New("the load has committed")
)

// Begin starts a load into tables that have passed [CheckTogether]. Any error waits in [Load.Err].
func Begin(ctx context.Context, request Request, tables ...*Table) *Load {
	l := newLoad(ctx, request, tables...)
	returned := false
	defer func() {
		if !returned { // a callback has panicked, and the caller has no load to abort
			l.Abort()
		}
	}()
	jobs, err := l.findJobs()
	if err == nil && l.state == reading {
		err = l.startStaging(jobs)
	}
	l.err = err
	returned = true
	return l
}

func newLoad(ctx context.Context, request Request, tables ...*Table) *Load {
	all := NewDestinations(request, tables...)
	l := &Load{ctx: ctx, request: request, all: all, lander: newLander(all), pairing: newPairing(request.Correction)}
	for i, d := range all {
		d.Conn.OnPhase = func(phase call.Phase) { l.reportProgress(i, phase) }
	}
	return l
}

// findJobs returns none if it finds the load committed, or commits it from staged files.
func (l *Load) findJobs() ([]Job, error) {
	switch l.request.Way {
	case WayPlan:
		return l.all.offlineJobs(l.ctx)
	case WayStageShard:
		return l.shardJobs()
	}
	err := l.all.begin(l.ctx)
	for i, d := range l.all {
		l.lander.tallies[i].startFrom(d.Target.Ledger.View)
	}
	switch {
	case err != nil:
	case l.request.Way == WayLoadStaged:
		err = l.lander.loadStaged(l.ctx)
	case l.all.finished():
	case l.request.Way == WaySeed:
		err = l.all[0].findForgottenSeed(l.ctx)
	case l.request.Resume:
		err = l.lander.resume(l.ctx)
	}
	if err != nil {
		return nil, err
	}
	if l.all.finished() || l.request.Way == WayLoadStaged {
		l.state = committed
		return nil, nil
	}
	return l.all.jobs(l.ctx)
}

func (l *Load) startStaging(jobs []Job) error {
	if every := shortestWait(jobs); every > 0 {
		l.stream, l.ctx = newStream(l.ctx, every)
		l.lander.checkpointsPerRecord = 1
	}
	l.stager = newStager(l.ctx, l.all, jobs, l.knownRejects)
	err := l.all.each(func(i int, d *Destination) error {
		if l.request.Way != WayPlan {
			d.Conn.Enter(l.ctx, call.PhaseStage)
		}
		if d.Table.Settings.Infers {
			return nil
		}
		return l.stager.start(i, jobs[i])
	})
	if err == nil && l.stream != nil {
		l.stream.startTimer(l.onTick)
	}
	return err
}

// checkpoint commits the rows so far, and starts the next part. A stream does not wait for the commit, only for the one before it.
func (l *Load) checkpoint() error {
	if !l.TakesRows() { // a source that adds to a batch of its own accord has gone on after that failed
		return cmp.Or(l.err, ErrEnded)
	}
	if err := l.awaitCommit(); err != nil {
		return err
	}
	rows, err := l.stager.cut(merge.KindCheckpoint)
	if err != nil {
		return err
	}
	ctx, lander := l.ctx, l.lander
	if l.streaming() {
		l.stream.send(func() (Receipt, error) { return lander.landCheckpoint(ctx, rows) })
		return nil
	}
	receipt, err := lander.landCheckpoint(ctx, rows)
	if err == nil {
		l.stager.follow(receipt)
	}
	return err
}

// awaitCommit returns once no commit is on its way, so that the caller has the destinations to itself.
func (l *Load) awaitCommit() error {
	if l.stream == nil {
		return nil
	}
	receipt, err := l.stream.await()
	if receipt != nil {
		l.stager.follow(*receipt)
	}
	return err
}

// Finish cuts the last set, and gives it to the ending's committer. Calling it again with the same ending returns the same.
func (l *Load) Finish(ending Ending) Report {
	if l.report != nil {
		return l.reportAgain(ending)
	}
	if l.err == nil {
		l.Fail(l.all.refuseEnding(ending))
	}
	l.stopReading(nil)
	if l.TakesRows() {
		l.stager.flush()
		l.stopReading(l.resolveSurveys(merge.KindLoad))
		l.stager.warnOfNoCheckpoints()
	}
	var plan load.DryRun
	if l.TakesRows() {
		plan, l.err = l.landLastSet(ending)
	}
	if l.err == nil && l.request.Correction != nil && l.all[0].replayed() && ending == Commit {
		l.err = ledger.Conflict("another correction has committed meanwhile: read the rejects again")
	}
	return l.end(ending, plan)
}

func (l *Load) landLastSet(ending Ending) (load.DryRun, error) {
	if err := l.request.Correction.checkCount(l.stager.tables[0].rows()); err != nil {
		return load.DryRun{}, err
	}
	// A table that was given no row has not been checked yet.
	if err := l.all.each(func(i int, _ *Destination) error { return l.stager.checkOwnStart(i) }); err != nil {
		return load.DryRun{}, err
	}
	if ending != LeaveStaged && l.stager.hasNothingToCommit() {
		if err := cmp.Or(l.ctx.Err(), l.lander.checkEmpty()); err != nil { // the source may have ended with its context
			return load.DryRun{}, err
		}
		l.state = empty
		return load.DryRun{}, nil
	}
	rows, err := l.stager.cut(merge.KindLoad)
	if err != nil {
		return load.DryRun{}, err
	}
	rows[0].notes.Doubts = l.pairing.doubts()
	receipt, err := l.lander.land(l.ctx, rows, l.committerFor(ending))
	if receipt.Unneeded {
		l.state = committed
	}
	return receipt.Plan, l.rewindUnchanged(ending, err)
}

func (l *Load) committerFor(ending Ending) Committer {
	switch {
	case ending == Commit:
		return l.all.transaction()
	case ending == Preview:
		return preview{l.all}
	case l.request.Way == WayStageShard:
		return leaveShard{l.all[0]}
	}
	return leaveInStore{}
}

// Abort gives up the load and removes its files. After the load has ended it does nothing.
func (l *Load) Abort() {
	if l.report != nil {
		return
	}
	defer l.end(0, load.DryRun{}) // even if a callback's panic comes up from a stream's goroutines
	if l.state != committed {
		l.Fail(errAborted)
	}
}

// Fail makes the load fail, unless it has already, or has ended.
func (l *Load) Fail(err error) {
	if err == nil || l.report != nil {
		return
	}
	l.stopReading(err)
	l.err = cmp.Or(l.err, err)
}

// TakesRows is false once the load has failed, committed or ended.
func (l *Load) TakesRows() bool { return l.err == nil && l.state == reading && l.report == nil }

// Committed reports whether the load needed no rows, or no more, as it had committed.
func (l *Load) Committed() bool { return l.state == committed }

// EndedCommitted reports whether the load has ended, and has committed.
func (l *Load) EndedCommitted() bool { return l.Ended() && l.all.finished() }

// Ended reports whether [Load.Finish] or [Load.Abort] has been called.
func (l *Load) Ended() bool { return l.report != nil }

// LoadID returns the stored form of the load's ID.
func (l *Load) LoadID() string { return l.all[0].Conn.Tag.LoadID }

// Err returns the load's error so far, or nil.
func (l *Load) Err() error { return l.all[0].Wrap(l.err) }
