package pglog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
)

// mirror is what lasts through reconnections.
type mirror struct {
	opts      Options
	config    *pgx.ConnConfig
	warehouse land.Warehouse
	position  *land.Table[typemap.Row]
	log       *slog.Logger

	// outOfStep has the tables that must be copied again, and copiedAt when each last was.
	outOfStep map[string]bool
	copiedAt  map[string]time.Time
	// said has the warnings that have been logged.
	said map[string]bool
	// end is where a run that ends does. It is zero until the source has been reached.
	end       moment
	connected bool
	// startedAt is that of the last connection.
	startedAt, committedAt time.Time
}

func newMirror(warehouse land.Warehouse, opts Options) (m *mirror, err error) {
	m = &mirror{warehouse: warehouse, outOfStep: map[string]bool{}, copiedAt: map[string]time.Time{}, said: map[string]bool{}}
	m.log = cmp.Or(opts.Tables.Logger, slog.New(slog.DiscardHandler))
	if m.opts, err = opts.withDefaults(); err != nil {
		return nil, err
	}
	if m.config, err = parseDSN(opts.DSN); err != nil {
		return nil, err
	}
	m.position, err = Position(warehouse, m.opts)
	return m, err
}

// errChangedMeanwhile is mended by starting the batch again.
var errChangedMeanwhile = errors.New("a table was altered while its copy began")

// runWithRetries starts from the ledgers each time. It gives up after some minutes with no commit.
func (m *mirror) runWithRetries(ctx context.Context) error {
	policy := call.Retry{Tries: math.MaxInt, FirstWait: 50 * time.Millisecond, MaxWait: 15 * time.Second}
	logRetry := func(err error, _ time.Duration) {
		m.log.WarnContext(ctx, "the mirror starts again from its position", "error", err)
	}
	for {
		var failingSince time.Time
		progressed := func() bool { return !failingSince.IsZero() && m.committedAt.After(failingSince) }
		retryable := func(err error) bool {
			failingSince = cmp.Or(failingSince, time.Now())
			return !progressed() && m.canRetry(err) && time.Since(failingSince) <= patienceWith(err)
		}
		err := policy.Run(ctx, retryable, logRetry, func() error { return m.run(ctx) })
		if err == nil || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if !progressed() || !m.canRetry(err) {
			return err
		}
		logRetry(err, 0) // a commit has come between the failures, so the waits start short again
	}
}

func patienceWith(err error) time.Duration {
	if errors.Is(err, errBusy) { // the server takes a moment to notice that a killed process has gone
		return 10 * time.Second
	}
	return 5 * time.Minute
}

func (m *mirror) canRetry(err error) bool {
	if stale, ok := errors.AsType[outOfStep](err); ok {
		m.outOfStep[stale.table] = true
		return true
	}
	causes := []error{land.ErrTransient, land.ErrConflict, land.ErrOutcomeUnknown, errBusy, errChangedMeanwhile}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) }) ||
		errors.Is(err, land.ErrTargetLost) && m.committedAt.After(m.startedAt) || // the next run finds it, and copies it
		m.connected && (isDisconnection(err) || sqlState(err) == objectInUse)
}

// connect takes the mirror's lock, and then reads its ledger.
func (m *mirror) connect(ctx context.Context) (*run, error) {
	conn, err := pgx.ConnectConfig(ctx, m.config)
	if err != nil {
		return nil, err
	}
	m.connected, m.startedAt = true, time.Now()
	r := &run{mirror: m, source: &source{config: m.config, conn: conn}, targets: map[string]*state{}}
	if err = r.nameSlot(ctx); err == nil {
		err = r.source.lock(ctx)
	}
	if err == nil {
		r.state, err = readState(ctx, m.position)
	}
	if err != nil {
		r.source.close(ctx)
		return nil, err
	}
	return r, nil
}

// nameSlot gives each database and destination a slot of its own, unless the ledger names one.
func (r *run) nameSlot(ctx context.Context) error {
	marks, err := r.position.Marks(ctx)
	derived := "landfall_" + digest(fmt.Sprintf("%q %q", cmp.Or(r.config.Database, r.config.User), r.position.Definition().Target))
	r.source.slot = cmp.Or(marks[slotMark].Token(), derived)
	return err
}

func (m *mirror) remove(ctx context.Context) error {
	r, err := m.connect(ctx)
	if err != nil {
		return err
	}
	defer r.source.close(ctx)
	var elsewhere bool
	err = r.source.conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = $1 AND database <> current_database())", r.source.slot).Scan(&elsewhere)
	if err != nil || elsewhere {
		return cmp.Or(err, fmt.Errorf("the slot %s is in another database of this server: connect to that", r.source.slot))
	}
	if err = r.source.dropSlot(ctx); err == nil {
		err = r.source.dropPublications(ctx)
	}
	if err == nil && len(r.state.marks) > 0 {
		_, err = m.position.Admin().Reset(ctx)
	}
	return err
}

// warnOnce is how a person learns what is left out.
func (m *mirror) warnOnce(ctx context.Context, table, message string) {
	if key := table + "\x00" + message; !m.said[key] {
		m.said[key] = true
		m.log.WarnContext(ctx, message, "table", table)
	}
}
