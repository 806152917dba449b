package pipeline

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/clock"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/stage"
)

// Destination is a table as one call finds it in the warehouse: its connection, and what was last read of it.
// One goroutine has it at a time.
type Destination struct {
	Table  *Table
	Conn   *call.Conn
	Target *target.Table
	// WhyColumnless says why a table that infers could not be given its stored columns.
	WhyColumnless error

	request Request
	given   int
	// invalid is what is wrong with the call's options. Such a call touches nothing.
	invalid error
}

// newDestination does no I/O.
func newDestination(t *Table, request Request) *Destination {
	now := t.Clock.Now()
	labels := map[string]string{}
	maps.Copy(labels, t.Labels)
	maps.Copy(labels, request.Labels)
	id := request.LoadID
	if id == "" {
		id = t.Clock.NewLoadID()
	}
	id, feedErr := feedid.Qualify(t.Feed, id)
	tag := audit.Tag{Pipeline: t.Pipeline, Env: t.Env, Table: t.Name().String(), LoadID: id, Attempt: clock.NewAttempt(t.Clock, now), Labels: labels}

	opts, optionsErr := request.applyTo(t.Options)
	if optionsErr != nil {
		opts = t.Options
	}
	d := &Destination{Table: t, request: request}
	d.invalid = cmp.Or(t.invalid, errors.Join(feedErr, stage.CheckLoadID(id), optionsErr))
	d.Conn = &call.Conn{
		Tag: tag, Started: now, Clock: t.Clock, Log: new(audit.Log), Policy: opts.Retry, Budget: opts.Budget, Phase: call.PhaseBegin,
		Logger:         t.Logger.With("table", tag.Table, "load_id", tag.LoadID, "attempt", tag.Attempt),
		AuditsFailures: t.Audit || t.AuditFailures,
		OnPhase:        func(phase call.Phase) { d.ReportProgress(phase, 0, 0) },
	}
	d.Target = target.New(d.Conn, opts)
	return d
}

// NewInspection returns a destination for a call that changes nothing, and so takes no load ID from the clock.
func NewInspection(t *Table) *Destination {
	return newDestination(t, Request{LoadID: stage.NewID(t.Clock.Now())})
}

// open starts the session, or borrows that of the first table of the set.
func (d *Destination) open(ctx context.Context) error {
	if d.invalid != nil {
		return d.invalid
	}
	if d.Conn.Borrow() {
		return nil
	}
	return d.Conn.Open(ctx, d.Table.Warehouse)
}

// Connect starts the session, and takes on the columns that the stored table decides.
func (d *Destination) Connect(ctx context.Context) error {
	if err := d.open(ctx); err != nil {
		return err
	}
	if d.Table.Settings.Infers {
		return d.useStoredColumns(ctx)
	}
	return d.keepStoredJSON(ctx)
}

// readHead reads the ledger and the target, and refuses a load that could not commit.
func (d *Destination) readHead(ctx context.Context) error { return load.Begin(ctx, d.Target) }

// useOptions makes the commits that follow go by other options.
func (d *Destination) useOptions(opts *call.Options) {
	inSet := *opts
	inSet.Set = d.Target.Opts.Set
	d.Target = d.Target.With(&inSet)
}

func (d *Destination) store() stage.Store { return d.Conn.Session.Store() }

// ReportProgress calls the table's Progress, if it has one.
func (d *Destination) ReportProgress(phase call.Phase, rows, bytes int64) {
	if d.Table.Progress != nil && d.request.Way != WayPlan {
		d.Table.Progress(Progress{Table: d.Conn.Tag.Table, LoadID: d.Conn.Tag.LoadID, Phase: phase, Rows: rows, Bytes: bytes})
	}
}

// Failure becomes a land.Error.
type Failure struct {
	Table, LoadID string
	Phase         call.Phase
	Err           error
}

// Wrap gives an error the form that users see. It names this table, unless another of its set was blamed. It is nil for no error.
func (d *Destination) Wrap(err error) error {
	if err == nil {
		return nil
	}
	conn := d.Conn.Blamed(err)
	return d.Table.NewError(Failure{Table: conn.Tag.Table, LoadID: conn.Tag.LoadID, Phase: conn.Phase, Err: call.Unblamed(err)})
}
