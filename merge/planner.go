package merge

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/data/shape"
	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// planner has what package land needs of a builder beyond its public methods. The builder carries
// it sealed, and package internal/sql/loadsql, which opens it, documents these methods.
type planner struct{ *Builder }

type sealedPlanner = sealed.Box[planner]

// loadBatch is a [Batch] with all that a load knows of it. Its fields are those of loadsql.Batch.
type loadBatch = struct {
	Staging        Name
	LoadID         string
	Now            time.Time
	Tombstones     bool
	Summary        *summary.Summary
	ContinuesLoad  bool
	Expiry         Expiry
	KeyTrend       tabledef.KeyTrend
	ChildStaging   map[string]Name
	UnscopedFeeds  []string
	ExpiredDeletes typemap.Value
	Written        *tabledef.Written
}

func (p planner) LedgerName() Name     { return p.bookkeepingTable(ledgerRole) }
func (p planner) RejectsName() Name    { return p.bookkeepingTable(rejectRole) }
func (p planner) TracesName() Name     { return p.bookkeepingTable(tracesRole) }
func (p planner) TombstonesName() Name { return p.tombstoneTable() }

func (p planner) StagingName(attempt string) Name {
	return p.bookkeepingTable(stagingRole + "_" + attempt)
}

func (p planner) Partition() Partition { return p.spec.Partition }

func (p planner) WritesTombstones(s *summary.Summary) bool { return p.writesTombstones(s) }

func (p planner) Layout() tabledef.Layout {
	t := p.traits
	return tabledef.Layout{
		Key: slices.Clone(t.key), Unique: slices.Clone(t.unique),
		Hashed: t.hashed, Appends: t.appends, KeepsVersions: t.keepsVersions, Incremental: t.incremental,
		ReplacesAll: !t.incremental && !t.replacesPartitions,
		Prunable:    p.key != nil || t.replacesPartitions, Commutes: t.commutes, Idempotent: t.idempotent,
		Definition: p.definition(), Scope: p.recordedScope(), InScope: p.inScope(),
	}
}

func (p planner) Children() iter.Seq2[Spec, tabledef.ChildLayout] {
	return func(yield func(Spec, tabledef.ChildLayout) bool) {
		for _, c := range p.children {
			if !yield(c.spec, c.layout()) {
				return
			}
		}
	}
}

func (p planner) RowPlan() *shape.Plan {
	return &shape.Plan{
		Dialect: p.spec.Dialect, Declared: p.declared, Lists: p.lists,
		Key: p.traits.key, NeverNull: filtered(p.declared, p.neverNull), NeededByDeletes: union(p.key, p.version, p.cursor),
		Partition: p.partition, HardDelete: p.hardDelete, Cursor: p.cursor, Unit: p.unit(),
		Bounded: p.bounded, Scope: p.owned,
		Hashed: p.traits.hashed, HashForm: p.hashForm, OlderHashes: p.olderHashes,
		AddsRowID: p.rowID != nil, AddsPosition: p.positioned(),
		Roles: p.roles(), PartitionLimit: p.partitionLimit(),
		CheckPartitions: p.checkPartitionCount, CheckBatch: p.strategy.checkBatch,
	}
}

// roles names the columns that a batch's summary is derived from. Manifests store this text.
func (b *Builder) roles() string {
	return fmt.Sprintf("key=%q partition=%q/%s cursor=%q delete=%q",
		b.key.Names(), b.partition.Names(), b.spec.Partition.Unit, b.cursor.Names(), b.hardDelete.Names()) + b.hashRoles()
}
