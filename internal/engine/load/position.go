package load

import (
	"context"
	"errors"
	"fmt"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// limitWatermark is for a replace, a snapshot or an overwrite between syncs by a cursor column.
// If its rows end before the watermark, the next sync must go on from where they end.
func (p *Part) limitWatermark(ctx context.Context, head *ledger.Head) error {
	if !p.table.Opts.RemovesRows() || p.staged.PerLoad.Backfill || !head.FollowsColumn() || head.Mark.IsZero() {
		return nil
	}
	if _, isRecorded := driver.As[call.Recorder](p.table.Conn.Session); isRecorded && p.table.Opts.Shape.Mode == "overwrite" {
		return fmt.Errorf("%w: only the stored rows show where an overwrite leaves a synced table's watermark: "+
			"test this on DuckDB, or make it a backfill", errors.ErrUnsupported)
	}
	if p.staged.Watermark.IsZero() { // otherwise the head has followed that
		if err := p.limitToBatch(ctx, head); err != nil {
			return err
		}
	}
	return p.limitToOldestPartition(ctx, head)
}

func (p *Part) limitToBatch(ctx context.Context, head *ledger.Head) error {
	column, held, err := p.highestStaged(ctx, *head)
	if err != nil || !held.Before(head.Mark) {
		return err
	}
	// The partitions of a past window end before the watermark anyway. But no stored row shows a delete that the batch would undo.
	if hasHardDeletes := head.Definition.HardDelete != ""; p.table.Opts.Shape.Mode == "overwrite" && !hasHardDeletes {
		if loses, err := p.removesRowsAfter(ctx, column, held); !loses || err != nil {
			return err
		}
	}
	head.Place(ledger.Position{ledger.Watermark: held})
	return nil
}

// limitToOldestPartition is for an overwrite whose partitions come from dumps of different ages, so that a new one could hide an old one,
// and for one that empties a partition.
func (p *Part) limitToOldestPartition(ctx context.Context, head *ledger.Head) error {
	column, found := p.cursorColumn(*head)
	if !found || p.table.Opts.Shape.Mode != "overwrite" || !head.RereadsSafely() || !target.HasColumn(p.table.Info, column.Name) {
		return nil
	}
	limit := p.latestBelieved(*head).Time()
	isBelieved := func(value string) string { return p.table.Opts.Upkeep.NotPast(value, column.Type.Kind, limit) }
	query, needed := p.surveyed.OldestSetBack(column, isBelieved, head.Definition.HardDelete != "")
	if !needed {
		return nil
	}
	oldest, err := p.table.Conn.Value(ctx, query)
	if mark := watermark.Of(oldest); err == nil && !mark.IsZero() && mark.Before(head.Mark) {
		head.Place(ledger.Position{ledger.Watermark: mark})
	}
	return err
}

// cursorColumn finds the batch's column that gives marks like the watermark.
func (p *Part) cursorColumn(head ledger.Head) (_ typemap.Column, found bool) {
	schema := p.table.Opts.Spec.Schema
	cursor := watermark.Cursor{Column: head.Cursor.Name, Start: head.Mark}
	if head.Mark.IsZero() || head.Mark.Kind() == watermark.KindToken || cursor.Validate(schema) != nil {
		return typemap.Column{}, false
	}
	return schema[schema.Index(cursor.Column)], true
}

// checkFormat2Position refuses files of a release that gave a replace's source the watermark, and believed any cursor.
func (p *Part) checkFormat2Position() error {
	t, s := p.table, p.staged
	switch {
	case s.Rows == nil || s.Rows.Format >= 3:
	case t.Opts.Layout.ReplacesAll && !s.From.Mark.IsZero() && t.Ledger.Head.Definition != nil && !t.Ledger.Head.Definition.Replaces():
		return ledger.Conflict("an earlier release staged this replace from the watermark, so it may hold only the changes: extract again")
	case !t.Opts.BelievesHandOver(s.Watermark, s.From.Mark, t.Conn.Clock.Now()):
		return ledger.Conflict("an earlier release staged these rows, which would take the watermark to a time in the future: extract again")
	}
	return nil
}

// highestStaged returns the zero mark if the batch has no column that gives marks like the watermark.
func (p *Part) highestStaged(ctx context.Context, head ledger.Head) (typemap.Column, watermark.Mark, error) {
	t := p.table
	column, found := p.cursorColumn(head)
	if !found || p.staged.Rows.Rows == 0 {
		return typemap.Column{}, watermark.Mark{}, nil
	}
	limit := p.latestBelieved(head)
	if recorder, ok := driver.As[call.Recorder](t.Conn.Session); ok {
		highest, err := recorder.Highest(p.staged.Rows, column.Name, limit)
		return column, highest, err
	}
	highest, err := t.Conn.Value(ctx, t.Opts.Upkeep.HighestStaged(*p.rows, column, limit.Time()))
	return column, watermark.Of(highest), err
}

// latestBelieved is the time past which a cursor is in the future, and says nothing of a dump's age.
func (p *Part) latestBelieved(head ledger.Head) watermark.Mark {
	return watermark.Time(p.table.Conn.Clock.Now()).Advance(watermark.Time(head.Mark.Time()))
}

// removesRowsAfter reports whether an overwrite takes away a row that is past a mark.
func (p *Part) removesRowsAfter(ctx context.Context, column typemap.Column, mark watermark.Mark) (bool, error) {
	t := p.table
	if !target.HasColumn(t.Info, column.Name) {
		return false, nil
	}
	removed, err := t.Conn.Value(ctx, t.Opts.Upkeep.Highest(column, p.surveyed.Removed()))
	return mark.Before(watermark.Of(removed)), err
}
