package pglog

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/internal/sealed"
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
	if err := landShares(ctx, append(shares, own), at); err != nil {
		return err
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

// landShares commits tables in order, in one transaction unless they are too many. A zero position leaves their watermarks as they are.
func landShares(ctx context.Context, shares []share, position watermark.Mark) error {
	var loads []pipeline.Share
	for _, s := range shares {
		loads = append(loads, sealed.Open(s.table)(s.source(position)))
	}
	for len(shares) > 0 {
		n := pipeline.FitInOneCommit(loads)
		report := pipeline.Run(ctx, pipeline.Request{Way: pipeline.WaySync}, pipeline.Commit, loads[:n]...)
		if report.Err != nil {
			return report.Err
		}
		for _, s := range shares[:n] {
			s.state.position = s.state.position.Advance(position)
			maps.Copy(s.state.marks, s.marks)
		}
		shares, loads = shares[n:], loads[n:]
	}
	return nil
}

// source gives a table's rows, and then the position that they bring it to.
func (s share) source(position watermark.Mark) pipeline.Source[typemap.Row] {
	return func(ctx context.Context, job pipeline.Job) iter.Seq2[typemap.Row, error] {
		return func(yield func(typemap.Row, error) bool) {
			if job.From.Mark != s.state.position {
				yield(nil, fmt.Errorf("%w: the watermark of %s has moved", land.ErrConflict, job.Tag.Table))
				return
			}
			if s.landing != nil {
				s.landing.rows(ctx)(yield) // with no loop between, a copy hands over whole columns
			}
			moved := watermark.Moved{To: s.marks}
			if job.Opts.Layout.Incremental { // a replace starts from nothing
				moved.From = s.state.marks
			}
			_ = yield(nil, watermark.Reached{Mark: position}) && yield(nil, moved)
		}
	}
}
