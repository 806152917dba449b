package merge

import (
	"errors"
	"time"
)

// Once is what sets one load apart from the table's others.
type Once struct {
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

func (b *Builder) configureOnce() error {
	once := b.spec.Once
	r, replaces := b.strategy.(replacer)
	h, keepsHistory := b.strategy.(historian)
	_, upserts := b.strategy.(upserter)
	switch {
	case once.Partitions != nil && (!replaces || r.whole):
		return errors.New("only an overwrite takes a list of partitions")
	case once.Backfill && (replaces && r.whole || once.Snapshot != nil):
		return errors.New("a replace or a snapshot cannot be a backfill: it would remove all other rows")
	case once.Repair && !upserts && (!keepsHistory || h.tracked != nil):
		return errors.New("a repair needs an upsert, or a history without Track; undo an append instead")
	case once.Snapshot != nil && (!upserts || !(0 <= once.Snapshot.MaxShare && once.Snapshot.MaxShare <= 1)):
		return errors.New("a snapshot needs an upsert, and a MaxShare from 0 to 1")
	}
	if once.Backfill {
		b.spec.Partition.Window = 0
	}
	b.commutes = b.commutes && !once.Repair && once.Snapshot == nil
	return nil
}
