package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/merge"
)

// ErrNotLanded is land.ErrNotLanded.
var ErrNotLanded = errors.New("some rows were read and have not landed")

// stopReading takes the error that ended the source, or nil. Afterwards no other goroutine is at work,
// and the load's error and state say whether there is a last set to land.
func (l *Load) stopReading(cause error) {
	if l.streaming() {
		cause = l.stopStream(cause)
	}
	switch {
	case l.err != nil || cause == nil:
	case errors.Is(cause, errCommitted):
		l.state = committed
	case l.mustRewind(cause):
		l.err = l.lander.rewind(l.ctx, cause, l.stager.part+1)
	default:
		l.err = cause
		if unordered := l.findUnordered(); unordered != nil {
			l.err = l.lander.rewind(l.ctx, fmt.Errorf("%w; and before that: %w", cause, unordered), l.stager.part+1)
		}
	}
}

// mustRewind reports whether the call's own rows have shown its load's checkpoints to be false. A seed's move no watermark, and a dry run writes nothing.
func (l *Load) mustRewind(cause error) bool {
	isOwn := errors.Is(cause, intake.ErrUnordered) && !errors.Is(cause, rules.ErrLoadFailed)
	return isOwn && l.stager != nil && l.request.Way != WaySeed && l.request.Way != WayDryRun
}

// stopStream lands what a stream has read if its context has ended, and says how many rows it could not land.
func (l *Load) stopStream(cause error) error {
	s := l.stream
	s.stopTimer()
	ended := s.caller.Err()
	endsWell := cause == nil || errors.Is(cause, errStopping) || s.sourceFailed && !l.stager.turn.isUnfinished()
	if cause == nil {
		l.stager.turn.end()
	}
	if ended != nil && s.err == nil && endsWell {
		cause = cmp.Or(l.landPending(), errStopping)
	}
	cause = cmp.Or(l.awaitCommit(), cause)
	s.finish(l.reportQueuedProgress)

	unlanded := l.stager.unlanded()
	switch {
	case cause == nil || ended == nil || errors.Is(cause, errCommitted):
		return cause
	case unlanded > 0 && errors.Is(cause, errStopping):
		why := cmp.Or(l.stager.checkRejectedShares(), errors.New("the source gave no signal after the last"))
		if slices.ContainsFunc(l.stager.tables, (*tableStager).lacksRows) {
			why = errors.New("they are fewer than MinRows")
		}
		return fmt.Errorf("%w: %w: %d: %w", ended, ErrNotLanded, unlanded, why)
	case unlanded > 0:
		return fmt.Errorf("%w: %w: %d: %w", ended, ErrNotLanded, unlanded, cause)
	case s.err != nil || !errors.Is(cause, errStopping) && !errors.Is(cause, errAborted) && !s.sourceFailed:
		return fmt.Errorf("%w: %w", ended, cause)
	}
	if err := l.checkStopped(); err != nil {
		return fmt.Errorf("%w: %w", ended, err)
	}
	l.state = stopped
	l.stager.flush()
	return ended
}

func (l *Load) landPending() error {
	if err := l.resolveSurveys(merge.KindCheckpoint); err != nil || !l.stager.isReadyToCut() || !l.stager.canStop() {
		return err
	}
	return l.checkpoint()
}
