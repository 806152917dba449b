package load

import (
	"context"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/merge"
)

// record is [Commit] with no SQL. The ledger's rules all hold, and no row is classified.
func record(ctx context.Context, recorder call.Recorder, parts []*Part) error {
	recorder.Lock()
	defer recorder.Unlock()
	var loads []call.Recorded
	for _, p := range parts {
		if err := p.table.Read(ctx); err != nil || p.Done() {
			return err
		}
		head, err := p.follow()
		if err != nil {
			return p.table.Conn.Blame(err)
		}
		loads = append(loads, p.recorded(head))
	}
	if err := recorder.Record(loads); err != nil {
		return err
	}
	for _, p := range parts {
		if err := p.table.Read(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *Part) recorded(head ledger.Head) call.Recorded {
	t, entry := p.table, p.entry()
	entry.Seq, entry.Watermark, entry.Committed = head.Seq, head.Mark.String(), t.Conn.Clock.Now()
	entry.Counts = merge.Counts{Read: p.staged.Rows.Rows - p.staged.Repeated}
	p.countRejects(entry, p.staged.Rejected)
	head.Identity = "none" // as for any table that has none
	return call.Recorded{
		Table: t.Name(), Ledger: t.Ledger.Name, Head: head.Encode(), Entry: entry.Encode(), Since: p.Since,
		Schema: t.Opts.Spec.Schema, Columns: t.Opts.SQL.TargetSchema(), Rows: p.staged.Rows, Repeats: p.staged.Repeated > 0,
	}
}
