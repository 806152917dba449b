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
	if p.table.Opts.Shape.Mode == "overwrite" {
		return p.limitAfterOverwrite(ctx, head)
	}
	if !p.staged.Watermark.IsZero() { // the head has followed that
		return nil
	}
	held, err := p.highestStaged(ctx, *head)
	if err == nil && held.Before(head.Mark) {
		head.Place(ledger.Position{ledger.Watermark: held})
	}
	return err
}

// limitAfterOverwrite judges each partition by itself, as they may come from dumps of different ages.
// Those of a past window end before the watermark anyway, so one counts only if it takes a stored row back.
func (p *Part) limitAfterOverwrite(ctx context.Context, head *ledger.Head) error {
	t := p.table
	if _, isRecorded := driver.As[call.Recorder](t.Conn.Session); isRecorded {
		return fmt.Errorf("%w: only the stored rows show where an overwrite leaves a synced table's watermark: "+
			"test this on DuckDB, or make it a backfill", errors.ErrUnsupported)
	}
	if !head.RereadsSafely() { // it has had to report the stored position
		return nil
	}
	// No stored row shows a delete that the batch would undo.
	mayUndoDeletes := head.Definition.HardDelete != "" && p.staged.Rows.Rows > 0
	column, canCompare := p.cursorColumn(*head)
	if !canCompare || !target.HasColumn(t.Info, column.Name) {
		if p.staged.Watermark.IsZero() && (mayUndoDeletes || p.surveyed.RemovedRows() > 0) {
			head.Place(ledger.Position{ledger.Watermark: {}})
		}
		return nil
	}
	limit := p.latestBelieved(*head).Time()
	isBelieved := func(value string) string { return t.Opts.Upkeep.NotPast(value, column.Type.Kind, limit) }
	query, needed := p.surveyed.OldestSetBack(column, isBelieved, mayUndoDeletes)
	if !needed {
		return nil
	}
	oldest, err := t.Conn.Value(ctx, query)
	if mark := watermark.Of(oldest); err == nil && !mark.IsZero() && mark.Before(head.Mark) {
		head.Place(ledger.Position{ledger.Watermark: mark})
	}
	return err
}

// cursorColumn finds the batch's column that gives marks like the watermark.
func (p *Part) cursorColumn(head ledger.Head) (_ typemap.Column, found bool) {
	schema := p.table.Opts.Spec.Schema
	cursor := watermark.Cursor{Column: head.Cursor.Name, Start: head.Mark}
	if head.Mark.Kind() == watermark.KindToken || cursor.Validate(schema) != nil {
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
func (p *Part) highestStaged(ctx context.Context, head ledger.Head) (watermark.Mark, error) {
	t := p.table
	column, found := p.cursorColumn(head)
	if !found || p.staged.Rows.Rows == 0 {
		return watermark.Mark{}, nil
	}
	limit := p.latestBelieved(head)
	if recorder, ok := driver.As[call.Recorder](t.Conn.Session); ok {
		return recorder.Highest(p.staged.Rows, column.Name, limit)
	}
	highest, err := t.Conn.Value(ctx, t.Opts.Upkeep.HighestStaged(*p.rows, column, limit.Time()))
	return watermark.Of(highest), err
}

// latestBelieved is the time past which a cursor is in the future, and says nothing of a dump's age.
func (p *Part) latestBelieved(head ledger.Head) watermark.Mark {
	return watermark.Time(p.table.Conn.Clock.Now()).Advance(watermark.Time(head.Mark.Time()))
}
