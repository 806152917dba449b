package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
)

// landingGrace is how long a stream has, after its context ends, to land what it has read.
const landingGrace = time.Minute

// stream commits one part of a load while the next is read. The caller's goroutine runs the source. A second
// one, the committer, has the rest of the loader until the source ends: its session, target and part.
type stream struct {
	l     *loader
	store stage.Store
	// caller is the call's own context. The loader's outlasts it by landingGrace.
	caller context.Context

	// mu guards the intake and the next three fields. The reader holds it except while the source runs.
	mu      sync.Mutex
	filling part
	lastCut time.Time
	// broken is true once the source or the intake has failed, so that the timer commits no more.
	broken bool
	// sourceFailed is the reader's alone.
	sourceFailed bool

	// jobs has no buffer, so the reader waits once it is a whole part ahead.
	jobs chan func() error
	// phases waits for the reader, as Progress is called on the caller's goroutine.
	phases chan Phase
	// The bytes and the rows of the parts that have committed.
	uploaded, landed atomic.Int64

	// These are the committer's, until done is closed.
	done     chan struct{}
	from     ledger.Origin
	warnedAt time.Time
	err      error
	panicked any
}

// becomeStream comes before the first part is started. Call its result when the load has ended.
func (l *loader) becomeStream() (release func()) {
	l.stream = &stream{l: l, caller: l.ctx, jobs: make(chan func() error), phases: make(chan Phase, 64), done: make(chan struct{})}
	caller := l.ctx
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(caller))
	stop := context.AfterFunc(caller, func() {
		select {
		case <-time.After(landingGrace):
			cancel(fmt.Errorf("%w, %s ago", caller.Err(), landingGrace))
		case <-ctx.Done():
		}
	})
	l.ctx = ctx
	return func() {
		stop()
		cancel(errEnded)
	}
}

// run reads the source to its end, and leaves the loader with the last part.
func (s *stream) run(read func(context.Context) error) error {
	ctx, stopSource := context.WithCancelCause(s.caller)
	defer stopSource(errEnded)
	err := s.beside(stopSource, func() error {
		err := read(ctx)
		if s.caller.Err() != nil && (err == nil || s.sourceFailed || errors.Is(err, errStopping)) {
			return s.landPending()
		}
		return err
	})
	if s.err != nil {
		err = s.err
	}
	switch unlanded := s.l.intake.Read - s.landed.Load(); {
	case err == nil || s.caller.Err() == nil || errors.Is(err, errFinished):
		return err
	case unlanded > 0 && errors.Is(err, errStopping):
		why := cmp.Or(s.l.intake.CheckRejectedShare(), errors.New("the source gave no signal after the last"))
		return fmt.Errorf("%w: %w: %d: %w", s.caller.Err(), ErrNotLanded, unlanded, why)
	case unlanded > 0:
		return fmt.Errorf("%w: %w: %d: %w", s.caller.Err(), ErrNotLanded, unlanded, err)
	}
	s.l.stopped = true
	return s.caller.Err()
}

// errStopping ends the source of a stream whose context has ended.
var errStopping = errors.New("the stream is stopping")

// beside lends the loader to the committer while the source is read, and takes it back even after a panic.
func (s *stream) beside(stopSource func(error), read func() error) error {
	l := s.l
	onPhase, progress := l.conn.OnPhase, l.progress
	s.store, s.from, s.filling, s.lastCut, l.part = l.conn.Session.Store(), l.intake.Head.Origin(), l.part, time.Now(), part{}
	l.conn.OnPhase = s.queuePhase
	l.progress = func() (rows, bytes int64) { return l.intake.Read, s.uploaded.Load() + s.filling.files.Uploaded() }
	if fetch := l.intake.KnownRejects; fetch != nil {
		l.intake.KnownRejects = func() (*intake.KnownRejects, error) { return s.knownRejects(fetch) }
	}
	go s.commitAll(stopSource)
	defer func() {
		close(s.jobs)
		<-s.done
		s.reportPhases()
		l.conn.OnPhase, l.progress, l.stream = onPhase, progress, nil
		if l.part.files != nil { // it has failed, so what was read after it must not land
			s.discard(s.filling)
		} else {
			l.part = s.filling
			l.intake.SetOrigin(s.from)
		}
		if s.panicked != nil {
			panic(s.panicked)
		}
	}()
	return read()
}

// pass gives the intake what the source has yielded.
func (s *stream) pass(take func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.done:
		return s.err
	default:
	}
	s.reportPhases()
	s.broken = true // in case it panics
	err := take()
	if s.broken = err != nil; err != nil || s.caller.Err() == nil {
		return err
	}
	// Rows that no signal has covered cannot land, so the source may go on to its next one.
	if in := s.l.intake; in.Pending() == 0 || in.CanStop() || in.CheckRejectedShare() != nil || s.l.ctx.Err() != nil {
		return errStopping
	}
	return nil
}

func (s *stream) queuePhase(phase call.Phase) {
	select {
	case s.phases <- Phase(phase):
	default:
	}
}

func (s *stream) reportPhases() {
	for len(s.phases) > 0 {
		s.l.report(<-s.phases)
	}
}

// send waits until the committer has taken a job.
func (s *stream) send(job func() error) error {
	select {
	case s.jobs <- job:
		return nil
	case <-s.done:
		return s.err
	}
}

func (s *stream) knownRejects(fetch func() (*intake.KnownRejects, error)) (known *intake.KnownRejects, err error) {
	fetched := make(chan struct{})
	if err := s.send(func() error {
		defer close(fetched)
		known, err = fetch()
		return nil
	}); err != nil {
		return nil, err
	}
	<-fetched
	return known, err
}

// checkpoint hands the rows so far to the committer. The reader calls it, and holds mu.
func (s *stream) checkpoint() error {
	full, notes, err := s.cut()
	if err != nil {
		return err
	}
	if err = s.send(func() error { return s.commit(full, notes) }); err != nil {
		s.discard(full)
	}
	return err
}

func (s *stream) landPending() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.l.intake.CanStop() {
		return errStopping
	}
	return cmp.Or(s.checkpoint(), errStopping)
}

// cut ends the part that is being filled, and starts the next. It needs mu.
func (s *stream) cut() (full part, notes intake.Notes, err error) {
	if notes, err = s.l.intake.FinishPart(merge.KindCheckpoint); err != nil {
		return full, notes, err
	}
	next := part{number: s.filling.number + 1}
	if next.files, err = s.l.startFiles(s.store, s.l.attemptOf(next.number), ledger.Origin{}); err != nil {
		return full, notes, err
	}
	full, s.filling, s.lastCut = s.filling, next, time.Now()
	return full, notes, nil
}

// discard is called only once the committer has stopped.
func (s *stream) discard(p part) {
	ctx, cancel := call.Detached(s.l.ctx)
	defer cancel()
	s.l.cleanup = errors.Join(s.l.cleanup, p.files.Abort(ctx))
}

// commitAll is the committer. It stops at the first failure.
func (s *stream) commitAll(stopSource func(error)) {
	drained := false
	defer func() {
		// A callback may have panicked, which goes on in the caller's goroutine, or ended this one.
		if s.panicked = recover(); !drained {
			s.err = cmp.Or(s.err, errAborted)
		}
		close(s.done)
		stopSource(s.err)
	}()
	every := s.l.intake.Checkpoint.Every
	ticker := time.NewTicker(min(max(every/8, time.Millisecond), time.Second))
	defer ticker.Stop()
	for s.err == nil {
		select {
		case job, open := <-s.jobs:
			if drained = !open; drained {
				return
			}
			s.err = job()
		case <-ticker.C:
			s.err = s.commitIfQuiet(every)
		}
	}
}

// commitIfQuiet does not wait for mu: the reader may hold it until this goroutine takes a job.
func (s *stream) commitIfQuiet(every time.Duration) error {
	if !s.mu.TryLock() {
		return nil
	}
	if due := !s.broken && time.Since(s.lastCut) >= every; !due || !s.l.intake.CanPause() {
		overShare := s.l.intake.CheckRejectedShare()
		if s.mu.Unlock(); due && overShare != nil && time.Since(s.warnedAt) >= max(every, time.Minute) {
			s.warnedAt = time.Now()
			s.l.conn.Logger.WarnContext(s.l.ctx, "the stream commits nothing until good rows bring the share of bad ones down", "error", overShare)
		}
		return nil
	}
	full, notes, err := s.cut()
	if s.mu.Unlock(); err != nil {
		return err
	}
	return s.commit(full, notes)
}

// commit lands a part after the one before it. What that one's commit allowed holds for rows that were read meanwhile too.
func (s *stream) commit(full part, notes intake.Notes) (err error) {
	l := s.l
	l.part, notes.From, notes.Note = full, s.from, l.note
	if l.part.staged, err = full.files.Finish(notes); err != nil {
		return err
	}
	read := l.part.staged.Rows.Rows - notes.Repeated + notes.Rejected + notes.KnownRejects
	if s.from, err = l.commitCheckpoint(); err != nil {
		return err
	}
	s.uploaded.Store(l.uploaded)
	s.landed.Add(read)
	l.publishCheckpoints()
	l.conn.Enter(l.ctx, call.PhaseStage)
	return nil
}
