package land

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/rowset"
	"github.com/landfall/landfall/land/driver"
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
	session driver.Session
	phase   Phase

	kind   merge.EntryKind
	dryRun bool
	spent  int64 // of the budget
	// surveyed is the last survey that ran to its end.
	surveyed *merge.Survey

	invalid error // what is wrong with the call's options

	// The ledger as last read or written. The entries are this load's.
	hasLedger bool
	head      merge.Head
	mark      watermark.Mark
	entries   []merge.Entry
	undoneAt  int64 // the Seq of this load's last undo
	// proposed is the head that the last commit sent would leave.
	proposed merge.Head

	// The target as last described, and the DDL that it still needs.
	exists   bool
	identity string
	expiry   merge.Expiry
	pending  []merge.Statement

	seeding   *seeding
	intake    *intake
	origin    origin         // of the current part
	firstMark watermark.Mark // before any part
	part

	// What earlier parts left.
	uploaded int64
	warnings []merge.Violation
	cleanup  error
}

// part is the rows of one commit. A load has one, unless it makes checkpoints.
type part struct {
	number        int
	rows, rejects spool
	notes         notes
	violations    []merge.Violation
	// entry is set once this part has committed, or another attempt has finished the load.
	entry *merge.Entry
}

func (a *attempt) partID() string {
	if a.number == 0 {
		return a.tag.Attempt
	}
	return a.tag.Attempt + "_" + strconv.Itoa(a.number)
}

func (t *target) newAttempt(opts *LoadOptions) *attempt {
	opts = cmp.Or(opts, &LoadOptions{})
	now := t.clock.Now()
	labels := map[string]string{}
	maps.Copy(labels, t.opts.Labels)
	maps.Copy(labels, opts.Labels)
	tag := audit.Tag{
		Pipeline: t.opts.Pipeline, Env: t.opts.Env, Table: t.name.String(),
		LoadID: opts.LoadID, Attempt: stage.NewID(now), Labels: labels,
	}
	if tag.LoadID == "" {
		tag.LoadID = t.clock.NewLoadID()
	}
	logger := t.opts.Logger.With("table", tag.Table, "load_id", tag.LoadID, "attempt", tag.Attempt)
	a := &attempt{target: new(*t), tag: tag, started: now, logger: logger, phase: PhaseBegin, kind: merge.KindLoad}
	if opts.Rejects != nil {
		a.opts.Rejects = *opts.Rejects
	}
	a.invalid = errors.Join(stage.CheckLoadID(tag.LoadID), a.opts.Rejects.validate(), a.specialize(opts.PerLoad))
	return a
}

// specialize gives the attempt's own copy of the target a load's options.
func (a *attempt) specialize(load merge.PerLoad) error {
	if reflect.ValueOf(load).IsZero() {
		return nil
	}
	a.spec.PerLoad = load
	if load.Backfill || load.Snapshot != nil {
		a.opts.Checkpoint = Checkpoint{}
	}
	if load.Snapshot != nil { // the key of a rejected row would be deleted
		a.opts.Rejects = RejectBudget{}
	}
	return a.compile()
}

func (a *attempt) connect(ctx context.Context) error {
	if a.invalid != nil {
		return a.invalid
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
		a.firstMark = a.mark
		return a.inspectTarget(ctx)
	})
}

func (a *attempt) query(ctx context.Context, q merge.Query) ([]typemap.Row, error) {
	return rowset.Collect(a.session.Query(ctx, q))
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
	head, entries, err := ledger.Decode(rows)
	if err != nil {
		return err
	}
	return a.observe(head, entries)
}

func (a *attempt) observe(head merge.Head, entries []merge.Entry) error {
	mark, err := watermark.Parse(head.Watermark)
	if err != nil {
		return err
	}
	a.hasLedger, a.head, a.mark, a.entries, a.entry = true, head, mark, nil, nil
	for _, e := range entries {
		switch own := e.Attempt == a.partID(); {
		case own:
			a.entries, a.entry = append(a.entries, e), &e
		case e.Seq < head.Floor:
		case e.Kind == merge.KindUndo:
			a.entries, a.undoneAt = nil, e.Seq
		default:
			a.entries = append(a.entries, e)
		}
	}
	if i := slices.IndexFunc(a.entries, func(e merge.Entry) bool { return e.Kind == merge.KindLoad }); i >= 0 && a.entry == nil && a.kind == merge.KindLoad {
		a.entry = &a.entries[i]
	}
	return nil
}

// committed sums the load's parts.
func (a *attempt) committed() (total merge.Counts) {
	for _, e := range a.entries {
		total = total.Plus(e.Counts)
	}
	return total
}

func (a *attempt) replayed() bool { return a.entry != nil && a.entry.Attempt != a.partID() }

func (a *attempt) enter(ctx context.Context, phase Phase) {
	a.phase = phase
	a.logger.DebugContext(ctx, "phase", "phase", phase)
	a.report(phase)
}

func (a *attempt) report(phase Phase) {
	if a.opts.Progress == nil {
		return
	}
	a.opts.Progress(Progress{Table: a.tag.Table, LoadID: a.tag.LoadID, Phase: phase, Rows: a.rowsRead(), Bytes: a.bytesUploaded()})
}

func (a *attempt) bytesUploaded() int64 {
	if a.rows.writer == nil {
		return a.uploaded
	}
	return a.uploaded + a.rows.writer.Uploaded()
}

func (a *attempt) rowsRead() int64 {
	switch {
	case a.intake != nil:
		return a.intake.read
	case a.rows.manifest != nil:
		return a.rows.manifest.Rows + a.notes.Rejected
	}
	return 0
}

func (a *attempt) wrap(err error) error {
	if err == nil {
		return nil
	}
	return &Error{Table: a.tag.Table, LoadID: a.tag.LoadID, Phase: a.phase, Err: err}
}
