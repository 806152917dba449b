package merge

import (
	"errors"
	"fmt"
	"time"

	"cloud.google.com/go/civil"

	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/typemap"
)

// PerLoad is what sets one load apart from the table's others.
type PerLoad struct {
	// Partitions gives an [Overwrite] the partitions to replace, each by any instant
	// in it. One for which the batch has no rows is emptied. For a date or datetime
	// column give it in UTC: a time whose wall clock is in another partition is refused.
	Partitions []time.Time `json:"partitions,omitzero"`
	// Backfill lands a past window: the watermark stays, and Partition.Window does not apply.
	Backfill bool `json:"backfill,omitzero"`
	// Repair lets the rows of an [Upsert] or a [History] replace stored ones of the same
	// version. In an upsert they also undo a delete of that version. Their child rows are written anew.
	Repair bool `json:"repair,omitzero"`
	// Snapshot says that an upsert's batch is the whole source.
	Snapshot *Snapshot `json:"snapshot,omitzero"`
}

func (b *Builder) configurePerLoad() error {
	load, mode := b.spec.PerLoad, b.traits
	switch {
	case load.Partitions != nil && !mode.replacesPartitions:
		return errors.New("only an overwrite takes a list of partitions")
	case load.Backfill && (!mode.allowsBackfill || load.Snapshot != nil):
		return errors.New("a replace or a snapshot cannot be a backfill: it would remove all other rows")
	case load.Repair && mode.appends:
		return errors.New("an append changes no stored row, so it takes no repair: " + wayout.UndoAppend)
	case load.Repair && !mode.allowsRepair:
		return errors.New("a replace or an overwrite needs no repair: " + wayout.LoadAgain)
	case load.Snapshot != nil && !mode.allowsSnapshot:
		return errors.New("a snapshot needs an upsert, as it finds the deleted rows by their key")
	case load.Snapshot != nil && !(0 <= load.Snapshot.MaxShare && load.Snapshot.MaxShare <= 1):
		return errors.New("a snapshot's MaxShare runs from 0 to 1")
	}
	if load.Backfill {
		b.spec.Partition.Window = 0
	}
	return b.checkListedPartitions()
}

// checkListedPartitions refuses a time that could mean two partitions: a column without
// a zone gives no way to tell whether its wall clock or its instant is meant.
func (b *Builder) checkListedPartitions() error {
	if b.partition == nil || b.partition[0].Type.Kind == typemap.Timestamp {
		return nil
	}
	unit := b.unit()
	for _, t := range b.spec.PerLoad.Partitions {
		if wallClock := civil.DateTimeOf(t).In(time.UTC); !unit.Start(wallClock, 0).Equal(unit.Start(t, 0)) {
			return fmt.Errorf("partitions: %s is in another %s in UTC than as written, and column %q has no time zone; give it in UTC",
				t.Format(time.RFC3339), unit, b.partition[0].Name)
		}
	}
	return nil
}
