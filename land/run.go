package land

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/stage"
)

// run is one call's use of the warehouse, from its first statement to its record.
type run struct {
	*table
	conn     *call.Conn
	target   *target.Table
	loadOpts *LoadOptions
	// whyPending is why a table that infers its columns could not be given its stored ones.
	whyPending error
	// invalid is what is wrong with the call's options.
	invalid error
	// progress returns the rows read and the bytes uploaded so far. It may be nil.
	progress func() (rows, bytes int64)
}

// newRun takes the call's options, what they were compiled to, and any error from that.
func (t *table) newRun(opts *LoadOptions, compiled *call.Options, invalid error) *run {
	opts = cmp.Or(opts, &LoadOptions{})
	now := t.clock.Now()
	labels := map[string]string{}
	maps.Copy(labels, t.opts.Labels)
	maps.Copy(labels, opts.Labels)
	tag := audit.Tag{
		Pipeline: t.opts.Pipeline, Env: t.opts.Env, Table: compiled.Spec.Target.String(),
		LoadID: opts.LoadID, Attempt: stage.NewID(now), Labels: labels,
	}
	if tag.LoadID == "" {
		tag.LoadID = t.clock.NewLoadID()
	}
	var otherFeed error
	tag.LoadID, otherFeed = feedid.Qualify(t.feed, tag.LoadID)
	r := &run{table: t, loadOpts: new(*opts), invalid: cmp.Or(t.invalid, errors.Join(otherFeed, stage.CheckLoadID(tag.LoadID), invalid))}
	r.conn = &call.Conn{
		Tag: tag, Started: now, Clock: t.clock, Log: new(audit.Log), Policy: compiled.Retry, Budget: compiled.Budget, Phase: call.PhaseBegin,
		Logger:  t.opts.Logger.With("table", tag.Table, "load_id", tag.LoadID, "attempt", tag.Attempt),
		OnPhase: func(phase call.Phase) { r.report(Phase(phase)) },
	}
	r.target = target.New(r.conn, compiled)
	return r
}

// newInspection is a run that changes nothing, and so takes no load ID from the clock.
func (t *table) newInspection() *run {
	return t.newRun(&LoadOptions{LoadID: stage.NewID(t.clock.Now())}, t.compiled, nil)
}

// inspect reads a table's ledger, and then whatever else is wanted. It records nothing.
func (t *table) inspect(ctx context.Context, read func(*run) error) error {
	r := t.newInspection()
	err := r.connect(ctx)
	if err == nil {
		err = r.conn.Retry(ctx, func() error { return r.target.Ledger.Read(ctx) })
	}
	if err == nil {
		err = r.conn.Retry(ctx, func() error { return read(r) })
	}
	return r.wrap(errors.Join(err, r.conn.Close(ctx)))
}

// inspectHead is inspect for what the head alone has.
func (t *table) inspectHead(ctx context.Context, read func(ledger.Head)) error {
	return t.inspect(ctx, func(r *run) error {
		if read(r.target.Ledger.Head); r.target.Ledger.Head.MovedTo != "" {
			return r.target.CheckPlace(ctx)
		}
		return nil
	})
}

func (r *run) connect(ctx context.Context) error {
	if r.invalid != nil {
		return r.invalid
	}
	if !r.conn.Borrow() {
		if err := r.conn.Open(ctx, r.warehouse); err != nil {
			return err
		}
	}
	if r.settings.Infers {
		return r.useStoredColumns(ctx)
	}
	return r.keepStoredJSON(ctx)
}

func (r *run) report(phase Phase) {
	if r.opts.Progress == nil {
		return
	}
	p := Progress{Table: r.conn.Tag.Table, LoadID: r.conn.Tag.LoadID, Phase: phase}
	if r.progress != nil {
		p.Rows, p.Bytes = r.progress()
	}
	r.opts.Progress(p)
}

func (r *run) wrap(err error) error {
	if err == nil {
		return nil
	}
	conn := r.conn.Blamed(err)
	return &Error{Table: conn.Tag.Table, LoadID: conn.Tag.LoadID, Phase: Phase(conn.Phase), Err: publicCause(err)}
}
