package merge

import (
	"errors"
	"time"
)

// PerLoad is what sets one load apart from the table's others.
type PerLoad struct {
	// Partitions gives an [Overwrite] the partitions to replace, each by any instant
	// in it. One for which the batch has no rows is emptied.
	Partitions []time.Time `json:"partitions,omitzero"`
	// Backfill lands a past window: the watermark stays, and Partition.Window does not apply.
	Backfill bool `json:"backfill,omitzero"`
	// Repair lets the rows of an [Upsert] or a [History] replace stored ones of the same
	// version. In an upsert they also undo a delete of that version.
	Repair bool `json:"repair,omitzero"`
	// Snapshot says that an upsert's batch is the whole source.
	Snapshot *Snapshot `json:"snapshot,omitzero"`
}

func (b *Builder) configurePerLoad() error {
	load := b.spec.PerLoad
	r, replaces := b.strategy.(replacer)
	h, keepsHistory := b.strategy.(historian)
	_, upserts := b.strategy.(upserter)
	switch {
	case load.Partitions != nil && (!replaces || r.whole):
		return errors.New("only an overwrite takes a list of partitions")
	case load.Backfill && (replaces && r.whole || load.Snapshot != nil):
		return errors.New("a replace or a snapshot cannot be a backfill: it would remove all other rows")
	case load.Repair && !upserts && (!keepsHistory || h.tracked != nil):
		return errors.New("a repair needs an upsert, or a history without Track; undo an append instead")
	case load.Snapshot != nil && (!upserts || !(0 <= load.Snapshot.MaxShare && load.Snapshot.MaxShare <= 1)):
		return errors.New("a snapshot needs an upsert, and a MaxShare from 0 to 1")
	}
	if load.Backfill {
		b.spec.Partition.Window = 0
	}
	b.commutes = b.commutes && !load.Repair && load.Snapshot == nil
	return nil
}
