package bigquery

import (
	"context"
	"fmt"
	"time"
)

// watchdog ends a long-lived context when one call under it takes too long.
type watchdog struct {
	timer   *time.Timer
	timeout time.Duration
	stop    context.CancelFunc
}

func watch(ctx context.Context, timeout time.Duration) (context.Context, watchdog) {
	ctx, cancel := context.WithCancel(ctx)
	timer := time.AfterFunc(timeout, cancel)
	timer.Stop()
	return ctx, watchdog{timer: timer, timeout: timeout, stop: cancel}
}

func (w watchdog) do(call func() error) error {
	w.timer.Reset(w.timeout)
	err := call()
	if fired := !w.timer.Stop(); fired {
		return fmt.Errorf("%w after %s: %v", context.DeadlineExceeded, w.timeout, err) //nolint:errorlint // It would match context.Canceled.
	}
	return err
}
