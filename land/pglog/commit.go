package pglog

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// share is one table's part in a commit.
type share struct {
	table *land.Table[typemap.Row]
	// state is its ledger's, which the commit brings up to date.
	state *state
	marks map[string]watermark.Mark
	// landing is nil for the table of the position.
	landing *landing
}

// commit lands a batch, and the copies that a snapshot is for, as the state at a position.
func (r *run) commit(ctx context.Context, position pglogrepl.LSN, b *batch, tables []*table, snap *snapshot) error {
	at := watermark.Int(int64(position))
	own := share{table: r.position, state: r.state, marks: map[string]watermark.Mark{
		serverMark: watermark.Token(r.source.server), watermark.AsOf: r.state.marks[watermark.AsOf].Advance(watermark.Time(b.asOf)),
	}}
	for _, name := range r.absent(tables) {
		own.marks[tableMark+name] = watermark.Token("not mirrored")
	}
	var shares []share
	for _, t := range tables {
		from := snap
		if snap != nil && !r.needsCopy(t, b, tables) {
			from = nil
		}
		s, err := r.shareOf(ctx, t, b, from, at)
		if err != nil {
			return err
		}
		if s != nil {
			shares, own.marks[tableMark+t.Name] = append(shares, *s), at
		}
	}
	// The position goes last, so that after a crash the tables that lack the batch are given it again.
	for _, group := range groups(append(shares, own), r.warehouse.Dialect()) {
		if err := commitTogether(ctx, group, at); err != nil {
			return err
		}
	}
	for _, s := range shares {
		if s.landing.snapshot != nil {
			delete(r.outOfStep, s.landing.Name)
			r.copiedAt[s.landing.Name] = time.Now()
		}
	}
	r.committedAt = time.Now()
	return nil
}

// shareOf returns nil for a table that has nothing to land. The snapshot is nil unless it is copied.
func (r *run) shareOf(ctx context.Context, t *table, b *batch, snap *snapshot, at watermark.Mark) (_ *share, err error) {
	s := &share{state: r.targets[t.Name], landing: &landing{table: t, changes: b.tables[t.OID]}}
	was, now := s.state.shape(), t.shape(len(t.columns))
	now.Owner, now.Position, now.Edits, t.byPlace = r.owner(), at.Int(), was.Edits, t.keepsPlaces(was)
	switch {
	case snap != nil:
		if s.landing.snapshot, now.Edits = snap, t.Edits; !t.history || !r.inStep(t, b) {
			s.landing.changes = nil
		}
	case s.landing.changes == nil && now.Columns == was.Columns:
		return nil, nil
	}
	if s.table, err = r.open(t, s.landing.form()); err != nil {
		return nil, err
	}
	s.landing.stored, s.marks = r.stored(t, s.table), map[string]watermark.Mark{shapeMark: now.mark()}
	if s.landing.snapshot != nil {
		err = r.prepareCopy(ctx, s)
	}
	return s, err
}

// prepareCopy makes a ledger forget its target and its key, either of which may have changed. A history keeps its versions.
func (r *run) prepareCopy(ctx context.Context, s *share) error {
	t, admin := s.landing.table, s.table.Admin()
	r.log.InfoContext(ctx, "copying a table", "table", t.Name, "position", s.landing.snapshot.lsn.String())
	columns, err := s.landing.stored.columns(ctx)
	if err != nil {
		return err
	}
	status, err := admin.Status(ctx)
	switch keepsVersions := columns.Index(versionColumn) >= 0; {
	case err != nil:
		return err
	case columns != nil && keepsVersions != t.history:
		return fmt.Errorf("%s would change between a history and a table of current rows, for its key or for Options.History: %s", t.Name, dropTarget)
	case keepsVersions && s.state.shape().Position > int64(s.landing.snapshot.lsn):
		return fmt.Errorf("the history %s has versions from a later position than the server's: %s", t.Name, dropTarget)
	case keepsVersions && status.Lost:
		_, err = admin.Adopt(ctx)
	case keepsVersions && s.state.lsn() > s.landing.snapshot.lsn:
		_, err = admin.SetWatermark(ctx, watermark.Mark{})
	case keepsVersions, s.state.position.IsZero() && !status.Lost:
		return nil
	default:
		_, err = admin.Reset(ctx)
	}
	if err != nil {
		return err
	}
	fresh, err := readState(ctx, s.table)
	*s.state = *fresh
	return err
}

// groups parts the shares only where one transaction cannot take them all.
func groups(shares []share, dialect typemap.Dialect) (all [][]share) {
	limit, used := sqltext.Syntax{Dialect: dialect}.TablesPerTransaction(), 0
	if dialect.Base() == typemap.Snowflake {
		limit = 200 // its transaction is one statement, of at most 1 MB
	}
	for _, s := range shares {
		tables := 2 // with its ledger
		if s.landing != nil && s.landing.history {
			tables++
		}
		if used += tables; all == nil || limit > 0 && used > limit {
			all, used = append(all, nil), tables
		}
		all[len(all)-1] = append(all[len(all)-1], s)
	}
	return all
}

// commitTogether leaves the watermarks as they are if the position is zero.
func commitTogether(ctx context.Context, shares []share, position watermark.Mark) error {
	var tables []land.AnyTable
	for _, s := range shares {
		tables = append(tables, s.table)
	}
	tx, err := land.Begin(ctx, nil, tables...)
	if err != nil {
		return err
	}
	defer tx.Abort()
	for _, s := range shares {
		rows := s.table.In(tx)
		if rows.Since() != s.state.position {
			return fmt.Errorf("%w: the watermark of %s has moved", land.ErrConflict, s.table.Definition().Target)
		}
		if s.landing != nil {
			if err := rows.AddAll(s.landing.rows(ctx)); err != nil {
				return err
			}
		}
		rows.Reached(position)
		rows.Moved(watermark.Moved{From: s.state.marks, To: s.marks})
	}
	if _, err := tx.Commit(); err != nil {
		return err
	}
	for _, s := range shares {
		s.state.position = s.state.position.Advance(position)
		maps.Copy(s.state.marks, s.marks)
	}
	return nil
}
