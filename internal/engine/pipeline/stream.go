package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/merge"
)

// landingGrace is how long a stream has, after its context ends, to land what it has read.
const landingGrace = time.Minute

// errStopping ends the source of a stream whose context has ended.
var errStopping = errors.New("the stream is stopping")

// stream lets a load commit one set while the next is read. The caller's goroutine runs the source and the stager.
// Each commit has a goroutine of its own, which is given a set and gives back a receipt, and shares nothing else.
// While the source is quiet a timer stands in for the caller, and the two take turns by a lock.
type stream struct {
	// caller is the call's own context. Source ends with that, and also when a commit fails.
	caller, source context.Context
	stopSource     context.CancelCauseFunc
	// release frees the load's context, which outlasts the caller's by landingGrace.
	release func()
	every   time.Duration
	// running is true from the start of the timer until the other goroutines have ended.
	running   bool
	stopTimer func()

	// mu guards the stager and the fields below. The caller holds it except while the source runs.
	mu sync.Mutex
	// inFlight gives the outcome of the commit that is on its way. It is nil if there is none.
	inFlight chan outcome
	// err is the failure of a commit or of the timer.
	err error
	// broken is true once a row has failed, so that the timer commits no more. SourceFailed blames the source for that.
	broken, sourceFailed bool
	// stopping is true once a row has come after the end of the caller's context.
	stopping bool
	warnedAt time.Time

	// progress waits for the caller, on whose goroutine Options.Progress is called.
	progress chan tablePhase
	// panicked is that of a callback on another goroutine. It goes on in the caller's.
	panicked atomic.Pointer[any]
}

type outcome struct {
	receipt Receipt
	err     error
}

type tablePhase struct {
	table int
	phase call.Phase
}

func shortestWait(jobs []Job) (every time.Duration) {
	for _, job := range jobs {
		if own := job.Checkpoint.Every; own > 0 && (every == 0 || own < every) {
			every = own
		}
	}
	return every
}

// newStream also returns the context for the load's own work.
func newStream(caller context.Context, every time.Duration) (*stream, context.Context) {
	s := &stream{caller: caller, every: every, progress: make(chan tablePhase, 64)}
	s.source, s.stopSource = context.WithCancelCause(caller)
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(caller))
	stopWatching := context.AfterFunc(caller, func() {
		select {
		case <-time.After(landingGrace):
			cancel(fmt.Errorf("%w, %s ago", caller.Err(), landingGrace))
		case <-ctx.Done():
		}
	})
	s.release = func() {
		stopWatching()
		s.stopSource(ErrEnded)
		cancel(ErrEnded)
	}
	return s, ctx
}

// spawn runs work on a goroutine of its own. A failure wakes the source. So does a callback that panics or ends the goroutine.
func (s *stream) spawn(work func() (Receipt, error)) chan outcome {
	done := make(chan outcome, 1)
	go func() {
		result := outcome{err: errAborted}
		defer func() {
			if panicked := recover(); panicked != nil {
				s.panicked.CompareAndSwap(nil, &panicked)
			}
			done <- result
			if result.err != nil {
				s.stopSource(result.err)
			}
		}()
		result.receipt, result.err = work()
	}()
	return done
}

// send starts a commit. The one before it must have been awaited.
func (s *stream) send(commit func() (Receipt, error)) { s.inFlight = s.spawn(commit) }

// busy reports whether await would wait.
func (s *stream) busy() bool { return s.inFlight != nil && len(s.inFlight) == 0 }

// await returns the receipt of the commit that was on its way, or nil if there was none. A failure comes again at each call.
func (s *stream) await() (*Receipt, error) {
	if s.inFlight == nil {
		return nil, s.err
	}
	result := <-s.inFlight
	s.inFlight = nil
	if result.err != nil {
		s.err = result.err
		return nil, s.err
	}
	return &result.receipt, s.err
}

// startTimer calls onTick under the lock, several times in each wait, whenever the source is quiet.
func (s *stream) startTimer(onTick func() error) {
	s.running = true
	stop := make(chan struct{})
	done := s.spawn(func() (Receipt, error) {
		ticker := time.NewTicker(min(max(s.every/8, time.Millisecond), time.Second))
		defer ticker.Stop()
		for {
			select {
			case <-stop:
				return Receipt{}, nil
			case <-ticker.C:
			}
			if err := s.tick(onTick); err != nil {
				return Receipt{}, err
			}
		}
	})
	s.stopTimer = sync.OnceFunc(func() {
		close(stop)
		<-done
	})
}

func (s *stream) tick(onTick func() error) (err error) {
	if !s.mu.TryLock() { // the source is not quiet
		return nil
	}
	defer s.mu.Unlock()
	if s.broken || s.busy() {
		return nil
	}
	err = errAborted // in case a callback panics
	defer func() { s.err = cmp.Or(s.err, err) }()
	return onTick()
}

// finish is called once the timer and the last commit have ended.
func (s *stream) finish(reportProgress func()) {
	s.running = false
	if panicked := s.panicked.Swap(nil); panicked != nil {
		panic(*panicked)
	}
	reportProgress()
}

// passToStream gives the stager one thing that the source has yielded, between the timer's turns.
func (l *Load) passToStream(take func() error) error {
	s := l.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.busy() {
		if err := l.awaitCommit(); err != nil {
			return err
		}
	}
	s.broken = true // in case of a panic
	l.reportQueuedProgress()
	if err := take(); err != nil {
		return err
	}
	if s.caller.Err() != nil {
		if err := l.stopIfPossible(); err != nil {
			return err
		}
	}
	s.broken = false
	return nil
}

// stopIfPossible is for a stream whose context has ended. Its source may go on until its rows can land:
// to its next signal, or to the end of the turn.
func (l *Load) stopIfPossible() error {
	// Only an intake knows whether rows with a key need a signal. Once it holds some, it must be given their signal too.
	mayNeedNone := !l.stream.stopping && slices.ContainsFunc(l.stager.tables, func(t *tableStager) bool {
		return t.columns != nil && t.columns.Roles.Key != nil && t.job.Seed == nil
	})
	l.stream.stopping = true
	if mayNeedNone || l.stager.surveysAreSignalled() {
		if err := l.resolveSurveys(merge.KindCheckpoint); err != nil {
			return err
		}
	}
	if l.ctx.Err() == nil && (l.stager.awaitsSignal() || l.stager.turn.isUnfinished()) {
		return nil
	}
	return errStopping
}

// onTick commits the rows of a source that has gone quiet.
func (l *Load) onTick() error {
	s := l.stream
	if err := l.awaitCommit(); err != nil {
		return err
	}
	if err := l.stager.stopWaitingForSignals(s.every); err != nil {
		return err
	}
	if !l.stager.dueWhileQuiet(s.every) {
		return nil
	}
	l.stager.turn.end()
	if l.stager.canPause() {
		l.stager.turn.interrupt()
	}
	if err := l.checkpointIfPossible(); err != nil {
		return err
	}
	if overShare := l.stager.checkRejectedShares(); overShare != nil && time.Since(s.warnedAt) >= max(s.every, time.Minute) {
		s.warnedAt = time.Now()
		l.all[0].Conn.Logger.WarnContext(l.ctx, "the stream commits nothing until good rows bring the share of bad ones down", "error", overShare)
	}
	return nil
}

// reportProgress calls a table's Progress, or in a stream leaves that to the caller's goroutine.
func (l *Load) reportProgress(table int, phase call.Phase) {
	if !l.streaming() {
		l.reportProgressNow(table, phase)
		return
	}
	select {
	case l.stream.progress <- tablePhase{table, phase}:
	default:
	}
}

func (l *Load) reportQueuedProgress() {
	for len(l.stream.progress) > 0 {
		next := <-l.stream.progress
		l.reportProgressNow(next.table, next.phase)
	}
}

// sourceContext is the one that a source reads under.
func (l *Load) sourceContext() context.Context {
	if l.stream != nil {
		return l.stream.source
	}
	return l.ctx
}

// lock keeps any timer from the stager, until its result is called.
func (l *Load) lock() (unlock func()) {
	if l.stream == nil {
		return func() {}
	}
	l.stream.mu.Lock()
	return l.stream.mu.Unlock
}

// streaming reports whether other goroutines may be at work on the load.
func (l *Load) streaming() bool { return l.stream != nil && l.stream.running }
