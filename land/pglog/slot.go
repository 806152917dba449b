package pglog

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"

	"github.com/landfall/landfall/internal/sql/sqltext"
)

// slotState is the server's record of the slot.
type slotState struct {
	exists, active, lost, published bool
	confirmed                       pglogrepl.LSN
}

func (s *source) slotState(ctx context.Context) (state slotState, err error) {
	err = s.conn.QueryRow(ctx, `
		SELECT active, COALESCE(wal_status, 'lost') = 'lost', CAST(COALESCE(confirmed_flush_lsn, '0/0') AS text),
			(SELECT count(*) = 2 FROM pg_publication WHERE pubname = ANY($2))
		FROM pg_replication_slots WHERE slot_name = $1 AND database = current_database()`,
		s.slot, s.publications()).Scan(&state.active, &state.lost, &state.confirmed, &state.published)
	if state.exists = err == nil; errors.Is(err, pgx.ErrNoRows) {
		return state, nil
	}
	return state, err
}

// checkSlot makes sure that the slot can give every change from a position on.
func (s *source) checkSlot(ctx context.Context, position pglogrepl.LSN) error {
	state, err := s.slotState(ctx)
	if err != nil {
		return err
	}
	now, err := s.now(ctx)
	var why string
	switch {
	case err != nil:
		return err
	case !state.exists:
		why = "was dropped, or did not survive a failover"
	case state.lost:
		why = "has fallen further behind than max_slot_wal_keep_size"
	case !state.published:
		why = "has lost its publications"
	case now.lsn < position:
		why = "is on a server that was restored to before the mirror's position"
	case state.confirmed > position:
		return fmt.Errorf("%w: %s is at %s and the ledger at %s: %s", ErrSlotAhead, s.slot, state.confirmed, position, startAgain)
	default:
		return nil
	}
	return fmt.Errorf("%w: %s %s: %s", ErrSlotLost, s.slot, why, startAgain)
}

// awaitRelease waits for the server's process of an earlier stream, which outlives its client by a moment.
func (s *source) awaitRelease(ctx context.Context) error {
	return poll(ctx, 5*time.Second, func() (bool, error) {
		state, err := s.slotState(ctx)
		return !state.active, err
	})
}

func (s *source) dropSlot(ctx context.Context) error {
	if err := s.awaitRelease(ctx); err != nil {
		return err
	}
	_, err := s.conn.Exec(ctx, "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1 AND database = current_database()", s.slot)
	return err
}

// snapshot is a transaction that sees just the commits below a position.
type snapshot struct {
	moment
	conn *pgx.Conn
}

// firstSnapshot creates the mirror's slot, which starts where the snapshot ends.
func (s *source) firstSnapshot(ctx context.Context) (*snapshot, error) {
	return s.takeSnapshot(ctx, s.slot, pglogrepl.CreateReplicationSlotOptions{})
}

// laterSnapshot takes a temporary slot's, as only a slot tells a snapshot's exact position.
func (s *source) laterSnapshot(ctx context.Context) (*snapshot, error) {
	return s.takeSnapshot(ctx, s.slot+"_"+strings.ToLower(rand.Text()[:8]), pglogrepl.CreateReplicationSlotOptions{Temporary: true})
}

func (s *source) takeSnapshot(ctx context.Context, slot string, opts pglogrepl.CreateReplicationSlotOptions) (_ *snapshot, err error) {
	snap := new(snapshot)
	if snap.moment, err = s.now(ctx); err != nil {
		return nil, err
	}
	exporter, err := s.replicate(ctx)
	if err != nil {
		return nil, err
	}
	defer exporter.Close(ctx) //nolint:errcheck // The snapshot has been imported, or is not wanted.
	opts.Mode, opts.SnapshotAction = pglogrepl.LogicalReplication, "EXPORT_SNAPSHOT"
	created, err := pglogrepl.CreateReplicationSlot(ctx, exporter, pgx.Identifier{slot}.Sanitize(), "pgoutput", opts)
	if err == nil {
		snap.lsn, err = pglogrepl.ParseLSN(created.ConsistentPoint)
	}
	if err == nil {
		snap.conn, err = pgx.ConnectConfig(ctx, s.config)
	}
	if err != nil {
		return nil, err
	}
	if _, err := snap.conn.Exec(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT '"+created.SnapshotName+"'"); err != nil {
		snap.close(ctx)
		return nil, err
	}
	return snap, nil
}

func (s *snapshot) close(ctx context.Context) { _ = s.conn.Close(ctx) } // it only read

// rows yields a table's rows as insertions. A row holds until the next.
func (s *snapshot) rows(ctx context.Context, t *table, each func(change) error) error {
	if err := s.hold(ctx, t); err != nil {
		return err
	}
	names := sqltext.Each(t.columns, func(c column) string { return pgx.Identifier{c.Name}.Sanitize() })
	result := s.conn.PgConn().ExecParams(ctx, "SELECT "+strings.Join(names, ", ")+" FROM "+t.sourceName(), nil, nil, nil, nil)
	c := change{op: inserts, commit: s.lsn, copied: true, row: make(tuple, len(t.columns))}
	for result.NextRow() {
		for i, text := range result.Values() {
			c.row[i] = cell{text: text, null: text == nil}
		}
		c.number++
		if err := each(c); err != nil {
			return err
		}
	}
	_, err := result.Close()
	if sqlState(err) == undefinedColumn {
		return fmt.Errorf("%w: %s", errChangedMeanwhile, t.Name)
	}
	return err
}

// hold refuses a table that was truncated, rewritten or replaced after the snapshot, to which it would look empty.
func (s *snapshot) hold(ctx context.Context, t *table) error {
	var same bool
	_, err := s.conn.Exec(ctx, "LOCK TABLE "+t.sourceName()+" IN ACCESS SHARE MODE")
	if err == nil {
		err = s.conn.QueryRow(ctx, `
			SELECT bool_and(relfilenode = COALESCE(pg_relation_filenode(oid), 0)) AND to_regclass($2) = $1 FROM pg_class WHERE oid = $1 OR oid = ANY($3)`,
			t.OID, t.qualifiedName(), t.Leaves).Scan(&same)
	}
	if err == nil && !same || sqlState(err) == undefinedTable {
		return fmt.Errorf("%w: %s", errChangedMeanwhile, t.Name)
	}
	return err
}
