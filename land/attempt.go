package land

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// attempt is one call's try at a load, from its first statement to its cleanup.
type attempt struct {
	*target
	tag     audit.Tag
	started time.Time
	logger  *slog.Logger
	log     audit.Log
	session Session
	phase   Phase

	// The ledger as last read.
	hasLedger bool
	head      merge.Head
	mark      watermark.Mark
	entry     *merge.Entry

	// The target as last described, and the DDL that it still needs.
	expiry  merge.Expiry
	pending []merge.Statement

	intake   *intake
	writer   *stage.Writer
	manifest *stage.Manifest
	notes    notes
	staging  *Loaded
}

func (t *target) newAttempt(opts *LoadOptions) *attempt {
	opts = cmp.Or(opts, &LoadOptions{})
	now := t.opts.Now()
	labels := map[string]string{}
	maps.Copy(labels, t.opts.Labels)
	maps.Copy(labels, opts.Labels)
	tag := audit.Tag{
		Pipeline: t.opts.Pipeline, Env: t.opts.Env, Table: t.name.String(),
		LoadID: cmp.Or(opts.LoadID, stage.NewID(now)), Attempt: stage.NewID(now), Labels: labels,
	}
	logger := t.opts.Logger.With("table", tag.Table, "load_id", tag.LoadID, "attempt", tag.Attempt)
	return &attempt{target: t, tag: tag, started: now, logger: logger, phase: PhaseBegin}
}

func (a *attempt) connect(ctx context.Context) error {
	if err := stage.CheckLoadID(a.tag.LoadID); err != nil {
		return err
	}
	return a.retry(ctx, mayPass, func() error {
		session, err := a.warehouse.Connect(ctx, a.tag, &a.log)
		if err == nil {
			a.session = session
		}
		return err
	})
}

func (a *attempt) disconnect(ctx context.Context) error {
	if a.session == nil {
		return nil
	}
	ctx, cancel := detached(ctx)
	defer cancel()
	return a.session.Close(ctx)
}

// begin learns whether the load has committed, and whether the target can take
// it. It writes nothing, so bad input does not even leave an empty table.
func (a *attempt) begin(ctx context.Context) error {
	a.enter(ctx, PhaseBegin)
	if err := a.connect(ctx); err != nil {
		return err
	}
	return a.retry(ctx, mayPass, func() error {
		// In this order, a target that a rival is creating cannot look dropped.
		if err := a.readLedger(ctx); err != nil {
			return err
		}
		return a.inspectTarget(ctx)
	})
}

func (a *attempt) query(ctx context.Context, q merge.Query) ([]typemap.Row, error) {
	var rows []typemap.Row
	for row, err := range a.session.Query(ctx, q) {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (a *attempt) readLedger(ctx context.Context) error {
	ledger := a.sql.Ledger()
	rows, err := a.query(ctx, ledger.Read(a.tag.LoadID))
	if errors.Is(err, ErrNotFound) && !a.hasLedger {
		return nil
	}
	if err != nil {
		return err
	}
	head, entry, err := ledger.Decode(rows)
	if err != nil {
		return err
	}
	mark, err := watermark.Parse(head.Watermark)
	if err != nil {
		return err
	}
	a.hasLedger, a.head, a.mark, a.entry = true, head, mark, entry
	return nil
}

func (a *attempt) replayed() bool { return a.entry != nil && a.entry.Attempt != a.tag.Attempt }

func (a *attempt) enter(ctx context.Context, phase Phase) {
	a.phase = phase
	a.logger.DebugContext(ctx, "phase", "phase", phase)
	a.report(phase)
}

func (a *attempt) report(phase Phase) {
	if a.opts.Progress == nil {
		return
	}
	p := Progress{Table: a.tag.Table, LoadID: a.tag.LoadID, Phase: phase, Rows: a.rowsRead()}
	if a.writer != nil {
		p.Bytes = a.writer.Uploaded()
	}
	a.opts.Progress(p)
}

func (a *attempt) rowsRead() int64 {
	switch {
	case a.intake != nil:
		return a.intake.read
	case a.manifest != nil:
		return a.manifest.Rows
	}
	return 0
}

func (a *attempt) wrap(err error) error {
	if err == nil {
		return nil
	}
	return &Error{Table: a.tag.Table, LoadID: a.tag.LoadID, Phase: a.phase, Err: err}
}
