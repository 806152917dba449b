package admin

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// SetWatermark moves the watermark to a mark in terms of the options' cursor.
func SetWatermark(mark watermark.Mark) Change {
	return Change{Kind: merge.KindWatermark, draft: func(ctx context.Context, d *draft) error {
		if err := cmp.Or(d.checkMark(mark), d.checkDefinition(ctx)); err != nil {
			return err
		}
		d.setByHand(ledger.Watermark, mark)
		if cursor := d.Opts.Shape.Cursor; cursor.Name != "" {
			if d.head.Seed.HandOver != "" && d.head.AdmitCursor(cursor) != nil {
				return d.head.AdmitCursor(cursor)
			}
			d.head.SetCursor(cursor)
		}
		return nil
	}}
}

// SetMark moves one named mark.
func SetMark(name string, mark watermark.Mark) Change {
	return Change{Kind: merge.KindWatermark, draft: func(ctx context.Context, d *draft) error {
		if err := cmp.Or(ledger.CheckMark(name, mark), d.checkDefinition(ctx)); err != nil {
			return err
		}
		d.setByHand(name, mark)
		return nil
	}}
}

func (d *draft) setByHand(name string, mark watermark.Mark) {
	switch before := d.head.Position()[name]; {
	case before.Before(mark):
		d.note("Syncs will pass over the source's rows between the two marks.")
	case mark != before && !d.Opts.Layout.Idempotent:
		d.note("The table's rows have no identity, so those that are read again will be doubled.")
	}
	d.moveTo(ledger.Position{name: mark})
}

// moveTo sets some marks. The report has fields for the watermark, and notes for the others.
func (d *draft) moveTo(to ledger.Position) {
	now := d.head.Position()
	for _, name := range to.Names() {
		if name != ledger.Watermark && now[name] != to[name] {
			d.note("The mark %q goes from %s to %s.", name, cmp.Or(now[name].String(), "none"), cmp.Or(to[name].String(), "none"))
		}
	}
	d.head.SetPosition(to)
}

func (d *draft) checkMark(mark watermark.Mark) error {
	if _, err := mark.MarshalText(); err != nil || mark.IsZero() || d.Opts.Columnless { // its first rows will be compared with it
		return err
	}
	cursor := d.Opts.Cursor
	if err := cursor.Validate(d.Opts.Spec.Schema); err != nil {
		return err
	}
	if cursor.Start = mark; cursor.Validate(d.Opts.Spec.Schema) != nil {
		column := d.Opts.Spec.Schema[d.Opts.Spec.Schema.Index(cursor.Column)]
		return fmt.Errorf("the watermark %s does not suit the cursor column %q, which is %s: give a value of that column", mark, column.Name, column.Type)
	}
	return nil
}

// Rewind takes back the positions of checkpoints, once the source has been seen out of
// order, or a check has failed: rows before them may not have been read.
func Rewind() Change {
	return Change{Kind: merge.KindWatermark, draft: func(_ context.Context, d *draft) error {
		back := ledger.Position{ledger.Watermark: d.Ledger.Head.Mark}
		maps.Copy(back, d.Ledger.Rewound())
		d.head.SetPosition(back)
		return d.Ledger.Head.CheckRewind(d.Opts.Layout.Idempotent)
	}}
}
