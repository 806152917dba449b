package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/landfall/landfall/land/driver"
)

// Retry bounds the retries after passing faults and lost races. Waits grow
// exponentially, with jitter.
type Retry struct {
	// Tries is the most times that a step is run. The default is 10.
	Tries int
	// FirstWait defaults to 100 ms, and MaxWait to 30 s.
	FirstWait, MaxWait time.Duration
}

// retry runs step until it succeeds, fails for good or runs out of tries.
func (a *attempt) retry(ctx context.Context, retryable func(error) bool, step func() error) error {
	policy := a.opts.Retry
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval = cmp.Or(policy.FirstWait, 100*time.Millisecond)
	waits.MaxInterval = cmp.Or(policy.MaxWait, 30*time.Second)
	waits.Multiplier = 2

	var last error
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		if last = step(); last != nil && !retryable(last) {
			return struct{}{}, backoff.Permanent(last)
		}
		return struct{}{}, last
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(uint(cmp.Or(policy.Tries, 10))), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, wait time.Duration) {
			a.logger.WarnContext(ctx, "retrying", "phase", a.phase, "wait", wait, "error", err)
		}))
	if err != nil && ctx.Err() != nil && !errors.Is(last, ctx.Err()) {
		return fmt.Errorf("%w: %w", ctx.Err(), last)
	}
	return last
}

// mayPass reports whether trying again can help. A mismatch means that another
// writer came between the survey and the commit.
func mayPass(err error) bool {
	var mismatch *driver.MismatchError
	return !errors.Is(err, ErrOutcomeUnknown) && (errors.Is(err, ErrTransient) || errors.As(err, &mismatch))
}

// detached is for work that must go on after the caller's context has ended.
func detached(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
}
