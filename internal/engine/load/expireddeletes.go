package load

import (
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// expiredDeletes returns the version up to which a new key may be one whose tombstone has gone, or NULL if the rows are trusted.
// A repair and a snapshot say that their rows exist, and a sync that starts before a delete reads that delete too.
func (p *Part) expiredDeletes(head ledger.Head) typemap.Value {
	t, s := p.table, p.staged
	version := t.Opts.Shape.Version
	if len(version) == 0 || s.PerLoad.Repair || s.PerLoad.Snapshot != nil || s.Seed != nil {
		return typemap.Value{}
	}
	newest := head.ExpiredDeletes.In(t.ColumnIn(t.Info, version[0].Name))
	startsLater := version[0].Name == t.Opts.Shape.Cursor.Name && s.Meaning != nil && watermark.Of(newest).Before(s.Meaning.Since)
	if s.PerLoad.Backfill || s.Unpositioned || startsLater {
		return newest
	}
	return typemap.Value{}
}
