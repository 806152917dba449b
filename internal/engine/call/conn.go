package call

import (
	"context"
	"log/slog"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Phase converts to land.Phase.
type Phase string

// The phases, in order.
const (
	PhaseBegin    Phase = "begin"
	PhaseStage    Phase = "stage"
	PhaseLoad     Phase = "load"
	PhaseClassify Phase = "classify"
	PhaseCommit   Phase = "commit"
	PhaseDone     Phase = "done"
)

// Conn is one call's session, with its retries and its budget. Fill in the exported
// fields up to Session, and call [Conn.Open].
type Conn struct {
	Tag     audit.Tag
	Started time.Time
	Clock   driver.Clock
	Logger  *slog.Logger
	Log     *audit.Log
	Policy  Retry
	Budget  audit.Budget
	// AuditsFailures is true if the call's failure would be written to the audit tables.
	AuditsFailures bool
	// OnPhase is told as each phase starts.
	OnPhase func(Phase)

	Session driver.Session
	Phase   Phase
	spent   int64 // of the budget
	// inSet is true if the call has other tables. The session may be that of a lender among them.
	inSet  bool
	lender *Conn
}

// Connector is a warehouse.
type Connector interface {
	Connect(context.Context, audit.Tag, *audit.Log) (driver.Session, error)
}

// Open starts the session.
func (c *Conn) Open(ctx context.Context, warehouse Connector) error {
	return c.Retry(ctx, func() error {
		session, err := warehouse.Connect(ctx, c.Tag, c.Log)
		if err == nil {
			c.Session, c.lender = session, nil
		}
		return err
	})
}

// Close ends the session, if there is one, even after the context has ended.
func (c *Conn) Close(ctx context.Context) error {
	if c.Session == nil || c.lender != nil {
		return nil
	}
	ctx, cancel := Detached(ctx)
	defer cancel()
	return c.Session.Close(ctx)
}

// Enter starts a phase.
func (c *Conn) Enter(ctx context.Context, phase Phase) {
	c.Phase = phase
	c.Logger.DebugContext(ctx, "phase", "phase", phase)
	c.OnPhase(phase)
}

// Query returns all the rows of a query.
func (c *Conn) Query(ctx context.Context, q merge.Query) ([]typemap.Row, error) {
	return rowset.Collect(c.Session.Query(ctx, q))
}

// Value returns the answer to a query for one value.
func (c *Conn) Value(ctx context.Context, q merge.Query) (typemap.Value, error) {
	rows, err := c.Query(ctx, q)
	if err != nil || len(rows) == 0 {
		return typemap.Value{}, err
	}
	return rows[0][0], nil
}

// Exec runs statements in order, outside any transaction.
func (c *Conn) Exec(ctx context.Context, statements ...merge.Statement) error {
	if runner, ok := driver.As[driver.ScriptRunner](c.Session); ok && len(statements) > 1 {
		return runner.ExecScript(ctx, statements)
	}
	for _, statement := range statements {
		if err := c.Session.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// CommitEach commits transactions in order, and returns those that remain after an error.
func CommitEach(ctx context.Context, session driver.Session, transactions [][]merge.Statement) (left [][]merge.Statement, _ error) {
	for i, statements := range transactions {
		if err := session.Commit(ctx, statements); err != nil {
			return transactions[i:], err
		}
	}
	return nil, nil
}

// Describe returns nil if there is no such table.
func (c *Conn) Describe(ctx context.Context, name merge.Name) (*driver.TableInfo, error) {
	info, err := c.Session.Describe(ctx, name)
	if err != nil {
		return nil, UnlessNotFound(err)
	}
	return &info, nil
}

// Detached is for work that must go on after the caller's context has ended.
func Detached(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
}
