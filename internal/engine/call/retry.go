package call

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/landfall/landfall/land/driver"
)

// Retry converts from land.Retry.
type Retry struct {
	Tries              int
	FirstWait, MaxWait time.Duration
}

// Retry runs step until it succeeds, fails with an error that is not transient, or runs out of tries.
func (c *Conn) Retry(ctx context.Context, step func() error) error {
	return c.RetryIf(ctx, IsTransient, step)
}

// IsTransient reports whether the same call may yet succeed.
func IsTransient(err error) bool { return errors.Is(err, driver.ErrTransient) }

// UnlessNotFound drops an error that says only that a table is missing.
func UnlessNotFound(err error) error {
	if errors.Is(err, driver.ErrNotFound) {
		return nil
	}
	return err
}

// RetryIf is [Conn.Retry] for the errors that retryable picks.
func (c *Conn) RetryIf(ctx context.Context, retryable func(error) bool, step func() error) error {
	logRetry := func(err error, wait time.Duration) {
		c.Logger.WarnContext(ctx, "retrying", "phase", c.Phase, "wait", wait, "error", err)
	}
	return c.Policy.Run(ctx, retryable, logRetry, step)
}

// Run runs step until it succeeds, fails with an error that is not retryable, or runs out of tries. OnRetry is told of each wait.
func (r Retry) Run(ctx context.Context, retryable func(error) bool, onRetry func(error, time.Duration), step func() error) error {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval = cmp.Or(r.FirstWait, 100*time.Millisecond)
	waits.MaxInterval = cmp.Or(r.MaxWait, 30*time.Second)
	waits.Multiplier = 2

	var last error
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		if last = step(); last != nil && !retryable(last) {
			return struct{}{}, backoff.Permanent(last)
		}
		return struct{}{}, last
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(uint(cmp.Or(r.Tries, 10))), backoff.WithMaxElapsedTime(0), backoff.WithNotify(onRetry))
	if err != nil && ctx.Err() != nil && !errors.Is(last, ctx.Err()) {
		return fmt.Errorf("%w: %w", ctx.Err(), last)
	}
	return last
}
