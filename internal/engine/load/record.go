package load

import (
	"context"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/merge"
)

// Recorded is the [Writer] that sends no SQL. The ledger's rules all hold, and no row is classified.
type Recorded struct{ In call.Recorder }

// Commit implements [Writer].
func (r Recorded) Commit(ctx context.Context, parts ...*Part) error {
	r.In.Lock()
	defer r.In.Unlock()
	var loads []call.Recorded
	for _, p := range parts {
		if err := p.table.Read(ctx); err != nil || p.Done() {
			return err
		}
		head, err := p.follow()
		if err == nil {
			err = p.limitWatermark(ctx, &head)
		}
		if err != nil {
			return p.table.Conn.Blame(err)
		}
		p.head = head
		load := p.recorded(head)
		if err := p.staged.CheckShardsBudget(merge.Counts(load.Entry.Counts)); err != nil {
			return p.table.Conn.Blame(err)
		}
		loads = append(loads, load)
	}
	if err := r.In.Record(loads); err != nil {
		return err
	}
	for _, p := range parts {
		if err := p.table.Read(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Rewind implements [Writer].
func (r Recorded) Rewind(ctx context.Context, t *target.Table, attempt string) error {
	r.In.Lock()
	defer r.In.Unlock()
	if err := t.Read(ctx); err != nil {
		return err
	}
	if err := t.Ledger.Head.CheckRewind(t.Opts.Layout.Idempotent); err != nil {
		return err
	}
	head := t.Head().Next()
	entry := ledger.Entry{Entry: merge.Entry{Kind: merge.KindWatermark, LoadID: t.Conn.Tag.LoadID, Attempt: attempt, Since: head.Mark.String()}}
	head.SetPosition(t.Ledger.Rewound())
	if err := r.In.Record([]call.Recorded{ledgerChange(t, head, &entry)}); err != nil {
		return err
	}
	return t.Read(ctx)
}

func (p *Part) recorded(head ledger.Head) call.Recorded {
	t, entry := p.table, p.entry()
	if t.Opts.Columnless {
		load := ledgerChange(t, head, entry)
		load.Since = p.Since
		return load
	}
	entry.Counts = merge.Counts{Read: p.staged.Rows.Rows - p.staged.Repeated}
	p.countRejects(entry, p.staged.Rejected)
	head.Identity = "none" // as for any table that has none

	load := ledgerChange(t, head, entry)
	load.Since = p.Since
	load.Schema = t.Opts.Spec.Schema
	load.Columns = t.Opts.SQL.TargetSchema()
	load.Rows = p.staged.Rows
	load.Repeats = p.staged.Repeated > 0
	return load
}

// ledgerChange completes an entry, as the commit engine would.
func ledgerChange(t *target.Table, head ledger.Head, entry *ledger.Entry) call.Recorded {
	entry.Seq = head.Seq
	entry.Watermark = head.Mark.String()
	entry.Committed = t.Conn.Clock.Now()
	return call.Recorded{Table: t.Name(), Ledger: t.Ledger.Name, Head: head.Encode(), Entry: entry.Encode()}
}
