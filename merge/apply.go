package merge

import (
	"errors"
	"fmt"
	"time"

	"github.com/landfall/landfall/internal/data/summary"
)

// Batch describes rows that wait in a staging table.
type Batch struct {
	Staging Name
	// LoadID goes into _load_id, where the target has that column.
	LoadID string
	// Now stamps [Raw] rows, which need it, and tombstones. Without it, the batch's tombstones are kept for ever.
	Now time.Time
	// Tombstones says that the target has a tombstone table, which a versioned
	// upsert must then consult even if its mode has no HardDelete column.
	Tombstones bool
}

// Apply returns the statements that apply a batch, to be run in order in one
// transaction. Having asked the warehouse nothing, they assert nothing, and
// prune only where the spec guarantees that no key lives elsewhere.
// They cannot honour a [Snapshot], child tables or an [Overwrite], which need package land.
func (b *Builder) Apply(batch Batch) ([]Statement, error) {
	return planner{b}.Apply(loadBatch{Staging: batch.Staging, LoadID: batch.LoadID, Now: batch.Now, Tombstones: batch.Tombstones})
}

func (p planner) Apply(batch loadBatch) ([]Statement, error) {
	b := p.Builder
	s, err := b.firstScope(batch)
	if err != nil {
		return nil, err
	}
	if b.spec.PerLoad.Snapshot != nil {
		return nil, errors.New("only package land can limit what a snapshot deletes")
	}
	if b.children != nil {
		return nil, errors.New("only package land can stage the rows of child tables")
	}
	if b.searches(batch.Summary) {
		if b.spec.Partition.Window > 0 {
			return nil, errors.New("partition: only package land can honour this window")
		}
		s.partitions = nil
	}
	return b.strategy.apply(s, nil), nil
}

func (p planner) Preview(batch loadBatch) ([]Statement, error) {
	b := p.Builder
	s, err := b.firstScope(batch)
	if err != nil {
		return nil, err
	}
	var statements []Statement
	add := func(q Query) { statements = append(statements, q.Statement()) }
	if b.strategy.classify(s) != "" {
		add(b.classifyQuery(s))
	}
	if b.locates(batch.Summary) {
		add(b.locateQuery(s, s.bounds))
	}
	if counts := b.removalsQuery(s); counts != nil {
		add(*counts)
	}
	for _, counts := range b.childCounts(s) {
		add(counts)
	}
	return append(statements, b.apply(s, nil)...), nil
}

// firstScope is the batch's own partitions and key range.
func (b *Builder) firstScope(batch loadBatch) (scope, error) {
	if name := b.traits.loadTimeColumn; name != "" && batch.Now.IsZero() {
		return scope{}, fmt.Errorf("the batch needs Now, for %s", name)
	}
	bounds, err := batch.Summary.ParseBounds(b.roles(), b.bounded)
	if err != nil {
		return scope{}, err
	}
	if b.addedSinceHashed(batch.Summary, b.bounded) {
		bounds = nil
	}
	s := scope{loadBatch: batch, bounds: bounds}
	own, hints := ownPartitions(batch.Summary)
	if b.prunes() && (!b.traits.keepsVersions || !b.searches(batch.Summary)) {
		s.partitions = b.partitionsToRead(own.Union(hints), batch.Summary)
	}
	return s, errors.Join(b.strategy.checkBatch(batch.Summary), b.checkWindow(own, batch.Now), b.checkExpiry(own, batch))
}

// partitionsToRead adds the NULL partition if the batch's rows may be stored from
// before the table had its partition column.
func (b *Builder) partitionsToRead(set summary.Partitions, s *summary.Summary) *summary.Partitions {
	set.Null = set.Null || b.addedSinceHashed(s, b.partition)
	return &set
}

// ownPartitions returns where a batch's rows go, and where its deletes say they were.
func ownPartitions(s *summary.Summary) (partitions, hints summary.Partitions) {
	if s == nil {
		return partitions, hints
	}
	return s.Partitions, s.Hints
}
