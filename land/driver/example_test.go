package driver_test

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

// A driver wraps the vendor's error in the kinds that tell the core what to do. A commit
// whose reply was lost is transient, but is not known to have rolled back.
func ExampleSession() {
	lostReply := fmt.Errorf("%w: %w", driver.ErrTransient, io.ErrUnexpectedEOF)
	for _, err := range []error{lostReply, &driver.MismatchError{Step: merge.StepHead, Want: 1}} {
		fmt.Println(errors.Is(err, driver.ErrTransient), errors.Is(err, driver.ErrRolledBack), err)
	}
	// Output:
	// true false transient error: unexpected EOF
	// false true the head statement did not affect exactly 1 rows, so nothing was committed
}

// counted is a session that counts its commits.
type counted struct {
	driver.Session
	commits int
}

func (c *counted) Commit(ctx context.Context, statements []merge.Statement) error {
	c.commits++
	return c.Session.Commit(ctx, statements)
}

func (c *counted) Unwrap() driver.Session { return c.Session }

// estimating stands for a cloud's session.
type estimating struct{ driver.Session }

func (estimating) Estimate(context.Context, merge.Statement) (int64, error) { return 1 << 20, nil }

// With Unwrap, a wrapper has the optional interfaces of its session, so budgets and costs still work.
func ExampleWrapper() {
	session := &counted{Session: estimating{}}
	_, estimates := driver.As[driver.Estimator](session)
	_, runsScripts := driver.As[driver.ScriptRunner](session)
	fmt.Println(estimates, runsScripts)
	// Output: true false
}
