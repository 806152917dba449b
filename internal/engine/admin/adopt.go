package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/engine/commit"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// Adopt binds the ledger to an existing target, and makes the bookkeeping agree with its rows.
func Adopt() Change {
	return Change{Kind: merge.KindAdopt, draft: draftAdoption, commit: commitAdoption}
}

func commitAdoption(ctx context.Context, p *participant) error {
	t := p.table
	if t.Ledger.Head.Bound() && t.Info.Identify != nil {
		if err := commit.Run(ctx, t.Conn, unbinding{p}); err != nil {
			return err
		}
	}
	err := t.Conn.Retry(ctx, func() error {
		err := t.Ledger.Create(ctx)
		if err == nil {
			err = t.Describe(ctx)
		}
		if err == nil {
			err = t.Claim(ctx)
		}
		if err == nil && !t.Opts.Layout.Hashed { // there, the next load records the hashed columns before it adds any
			err = t.Alter(ctx, undeclared(t))
		}
		return err
	})
	if err != nil {
		return err
	}
	return commit.Run(ctx, t.Conn, t.Participants(p)...)
}

// unbinding records that the target was made anew, before it is given an identity. On DuckDB
// all tables get the same one, so after a crash it would otherwise pass for the old table.
type unbinding struct{ *participant }

const noTargetsIdentity = "lost"

func (u unbinding) Done() bool {
	return u.Ledger().Head.Identity == noTargetsIdentity || u.table.CheckTargetBound() == nil
}

func (u unbinding) Prepare(context.Context) (commit.Proposal, error) {
	head := u.Ledger().Head.Next()
	head.Identity = noTargetsIdentity
	return commit.Proposal{Head: head}, nil
}

func draftAdoption(ctx context.Context, d *draft) (err error) {
	if err := d.CheckPlace(ctx); err != nil {
		return err
	}
	if err := d.examine(ctx); err != nil {
		return err
	}
	admitted, err := d.head.Admit(d.Opts.Shape)
	if err != nil {
		return err
	}
	restored, err := d.wasRestored(ctx)
	if err != nil {
		return err
	}
	d.head.Definition, d.head.Identity, d.head.Unmanaged = admitted.Definition, d.Info.Identity, undeclared(d.Table)
	d.head.Members = admitted.Members
	d.head.Children = nil
	if !d.trial {
		if d.head, err = d.BindChildren(ctx, d.head); err != nil {
			return err
		}
	}
	children, err := d.OwnedChildren(ctx)
	if err != nil {
		return err
	}
	d.keepFormerChildren(children)
	if err := cmp.Or(d.takeOverRejects(ctx), d.takeOverTombstones(ctx)); err != nil {
		return err
	}
	contradicted, err := d.mendTombstones(ctx)
	if err != nil {
		return err
	}
	if d.head.Feed != "" {
		return d.startFeed(ctx, restored || contradicted)
	}
	// The table's highest cursor says nothing of how far each of several feeds had come.
	hasFeeds := d.head.Feeds != nil
	if !d.head.Seed.Open && !hasFeeds {
		if err := d.takeWatermark(ctx); err != nil {
			return err
		}
	}
	// After a replace, a keyed append's rows no longer show which loads the table has had.
	switch {
	case d.head.Definition.Appends() && (d.head.LastRemoval() <= d.head.Floor || !d.Opts.Layout.Idempotent):
		if err = d.findLostLoads(ctx, restored); err == nil {
			err = d.adoptUnknownLoads(ctx, d.Ledger.Head.Position())
		}
	case restored || contradicted || hasFeeds || d.head.Mark.Before(ledger.AsStored(d.Before)):
		d.doubtLoads()
	default:
		d.doubtPosition()
	}
	if restored {
		d.bar()
	}
	if err != nil {
		return err
	}
	return d.eraseAgain(ctx, children)
}

// wasRestored reports whether the target is known to be a backup: a new table, or the old one without its latest rows.
func (d *draft) wasRestored(ctx context.Context) (bool, error) {
	if d.CheckTargetBound() != nil {
		return true, nil
	}
	return d.LacksLatestRows(ctx)
}

// doubtPosition is for a table that shows no restore. One that took back only updates would not show.
func (d *draft) doubtPosition() {
	switch stored := d.Ledger.Head; {
	case d.Info.Rows != nil && stored.Witness.Vouches(*d.Info.Rows):
	case stored.Bound() && stored.Loads > 0:
		d.startOverWithoutCursor()
	}
}

// startFeed gives a new feed the highest cursor in its scope, if no other feed may have written there.
func (d *draft) startFeed(ctx context.Context, restored bool) error {
	feed, own := d.head.Feed, d.head.For("")
	if restored || d.head.Own.Loads > 0 {
		return errors.New("only a new feed can adopt: adopt the table itself, which mends all its feeds")
	}
	d.head.Own.Scope = d.Opts.Shape.Scope
	if d.head.Own.Scope == nil || slices.ContainsFunc(d.head.FeedNames(), func(other string) bool { return other != feed && d.head.Overlaps(other) }) {
		d.note("The feed has no scope that is its alone, so the table's rows do not show how far it has come. If you know, set the watermark.")
		return nil
	}
	d.head.Leads = own.Leads
	if err := d.takeWatermark(ctx); err != nil {
		return err
	}
	if own.Loads > 0 && own.Cursor != nil && own.Mark.Before(d.head.Mark) { // the table's own syncs had come only so far
		d.head.SetWatermark(own.Mark)
	}
	return nil
}

// examine turns the preflight's warnings into notes, and its other problems into an error.
func (d *draft) examine(ctx context.Context) error {
	e := examination{Table: d.Table}
	e.examineStore(ctx)
	e.examineTarget(ctx)
	var blocking []string
	for _, p := range e.problems {
		if p.Warning {
			d.Notes = append(d.Notes, p.Detail)
		} else {
			blocking = append(blocking, p.Detail)
		}
	}
	switch {
	case e.fault != nil:
		return e.fault
	case blocking != nil:
		return fmt.Errorf("%w: %s", ErrPreflight, strings.Join(blocking, "; "))
	case d.Info == nil:
		return fmt.Errorf("%w: there is no table to adopt; the first load creates it", driver.ErrNotFound)
	}
	return nil
}

// mendTombstones reports whether the target holds rows that the tombstones say are deleted.
// The rest of the mending is left to the next load, which does it after any writer that it does not know.
func (d *draft) mendTombstones(ctx context.Context) (contradicted bool, _ error) {
	d.head.Verified = false
	sql, err := d.sql()
	if err != nil || !d.head.Tombstones {
		return false, err
	}
	switch info, err := d.Conn.Describe(ctx, sql.Tombstones()); {
	case err != nil:
		return false, err
	case info == nil:
		d.head.Tombstones = false
		d.note("The tombstone table is gone, so an old row that comes late can undo a delete.")
		return false, nil
	case len(d.Opts.Shape.Version) == 0 || d.Opts.Layout.KeepsVersions:
		return false, nil
	}
	if err := d.CheckTombstones(ctx, d.head); err != nil {
		return false, err
	}
	if err := d.edit(ctx, sql.ContradictedTombstones()); err != nil || d.Removed[sql.Tombstones().String()] == 0 {
		return false, err
	}
	d.note("The table holds rows that were deleted after it was copied. Each goes when its delete is read or sent again.")
	return true, nil
}

// takeWatermark takes the table's highest cursor, unless the stored watermark is lower or the
// row came ahead of the syncs. A restored table may end before the watermark. One that ends after it has a gap.
func (d *draft) takeWatermark(ctx context.Context) error {
	limit := d.Opts.Horizon(d.Conn.Started)
	if d.head.Mark.Time().After(limit) { // the source runs ahead
		limit = d.head.Mark.Time()
	}
	query, ordered := d.Opts.Upkeep.NewestCursorInScope(limit)
	if !ordered {
		return nil
	}
	var newest watermark.Mark
	if target.HasColumn(d.Info, d.Opts.Cursor.Column) {
		value, err := d.Conn.Value(ctx, query)
		if err != nil {
			return err
		}
		newest = watermark.Of(value)
	}
	if synced := d.head.SyncedUpTo(newest); d.head.Mark.IsZero() || synced.Before(d.head.Mark) {
		if synced != d.head.Mark { // which stops the loads that have begun
			d.head.SetWatermark(synced)
		}
		if synced != newest {
			d.note("The table's highest cursor, %s, may be that of a row that came ahead of the syncs, so the next one starts earlier. If you know better, set the watermark.", newest)
		}
	}
	d.head.SetCursor(d.Opts.Shape.Cursor)
	return nil
}
