package merge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/typemap"
)

// Errors for a batch that is refused, whole, for the partitions that it needs.
var (
	ErrOutsideWindow     = errors.New("the batch needs a partition outside the window")
	ErrTooManyPartitions = errors.New("the batch touches too many partitions")
	ErrKeyMoved          = errors.New("a key has changed its partition, which Immutable rules out")
)

// defaultPartitionLimit stands in where the warehouse has no limit on the partitions of one
// job. It bounds the list in an overwrite's filter, and is the measure of a part's fullness.
const defaultPartitionLimit = 4000

// Unit is the span of one partition, in UTC.
type Unit string

// The units.
const (
	Hour  Unit = "hour"
	Day   Unit = "day"
	Month Unit = "month"
	Year  Unit = "year"
)

// Pruning says how a load learns which partitions hold its keys.
type Pruning int

const (
	// Search is right for any data. It looks in the batch's own partitions, and
	// searches the others only for keys that it did not find.
	Search Pruning = iota
	// Immutable declares that a key's partition value never changes, which saves the search. It is implied
	// when the column is part of the key. A load that sees a key move fails with [ErrKeyMoved]. On BigQuery and
	// Snowflake it looks only in the batch's own partitions, so a key that comes from another is doubled.
	Immutable
	// NoPruning reads the whole target.
	NoPruning
)

// Partition describes a target's partitions. BigQuery creates the table with
// them; on Snowflake and DuckDB they shape the filter, which skips blocks.
type Partition struct {
	// Column is a date, datetime or timestamp. Empty means no partitions.
	Column string
	// Unit defaults to [Day].
	Unit    Unit
	Pruning Pruning
	// Window caps cost: a batch that needs a partition more than this many units
	// before the present one is refused with [ErrOutsideWindow]. Zero is no cap.
	Window int
	// RequireFilter creates a BigQuery table with require_partition_filter.
	RequireFilter bool
}

// ByDay partitions by the day of a column.
func ByDay(column string) Partition { return Partition{Column: column, Unit: Day} }

// ByMonth partitions by the month of a column.
func ByMonth(column string) Partition { return Partition{Column: column, Unit: Month} }

func (b *Builder) configurePartition() (err error) {
	p := &b.spec.Partition
	if p.Column == "" {
		if *p != (Partition{}) {
			return errors.New("partition: name a column")
		}
		return nil
	}
	if b.partition, err = b.optionalColumn("partition", p.Column, typemap.Date, typemap.DateTime, typemap.Timestamp); err != nil {
		return err
	}
	p.Unit = cmp.Or(p.Unit, Day)
	switch {
	case !slices.Contains([]Unit{Hour, Day, Month, Year}, p.Unit), p.Unit == Hour && b.partition[0].Type.Kind == typemap.Date:
		return fmt.Errorf("partition: a %s cannot be split by %q", b.partition[0].Type, p.Unit)
	case p.Pruning < Search || p.Pruning > NoPruning:
		return errors.New("partition: unknown pruning: use Search, Immutable or NoPruning")
	case p.Window < 0:
		return errors.New("partition: the window cannot be negative")
	case p.Pruning == NoPruning && p.Window > 0:
		return errors.New("partition: a window needs pruning")
	}
	return nil
}

// prunes reports whether statements carry a real partition filter.
func (b *Builder) prunes() bool { return b.partition != nil && b.spec.Partition.Pruning != NoPruning }

// partitionInKey reports whether a row's identity fixes its partition.
func (b *Builder) partitionInKey() bool {
	return b.traits.hashed || b.partition != nil && has(b.key, b.partition[0])
}

// watchesMoves reports whether a key could change its partition, against what the spec declares.
func (b *Builder) watchesMoves() bool {
	return b.prunes() && b.spec.Partition.Pruning == Immutable && !b.partitionInKey()
}

// movesFrom is true where a stored row was found, with a value in another partition than the staged row's.
func (b *Builder) movesFrom(storedValue string) string {
	return storedRowFound + " AND " + b.truncated(storedValue) + " IS DISTINCT FROM " + b.truncated(b.ref(staged, b.partition[0]))
}

func (b *Builder) unit() summary.Unit { return summary.Unit(b.spec.Partition.Unit) }

// truncated cuts an expression down to the start of its partition.
func (b *Builder) truncated(expr string) string {
	return b.sql.Truncate(expr, b.partition[0].Type.Kind, string(b.spec.Partition.Unit))
}

func (b *Builder) checkWindow(needed summary.Partitions, now time.Time) error {
	p := b.spec.Partition
	if p.Window == 0 || len(needed.Spans) == 0 {
		return nil
	}
	earliest, limit := time.Unix(needed.Spans[0].From, 0).UTC(), b.unit().Start(now, -p.Window)
	if earliest.Before(limit) {
		return fmt.Errorf("%w: it needs %s from %s, and the window of %d %ss starts at %s; widen Partition.Window for this load",
			ErrOutsideWindow, p.Column, earliest.Format(time.RFC3339), p.Window, p.Unit, limit.Format(time.RFC3339))
	}
	return nil
}

// Expiry is a table's rule for dropping old partitions. A BigQuery table inherits
// one from its dataset. A driver reports it, so that no load writes rows that would vanish.
type Expiry struct {
	Column string
	// After runs from a partition's end. It is zero if partitions are kept.
	After time.Duration
	// Unit is that of the table's partitions.
	Unit Unit
}

// checkExpiry refuses rows that the warehouse would count as written, and drop.
func (b *Builder) checkExpiry(written summary.Partitions, batch loadBatch) error {
	e := batch.Expiry
	switch {
	case e.After == 0 || e.Column == "" || e.Column == b.traits.loadTimeColumn:
		return nil
	case b.partition.Index(e.Column) < 0:
		return fmt.Errorf("the target drops rows by the age of %s: name that column in Partition, so that a load can tell", e.Column)
	case len(written.Spans) > 0 && !b.expiresAt(written.Spans[0].From, e).After(batch.Now):
		return fmt.Errorf("%w: the target drops partitions after %s, so rows from %s would vanish; leave them out, or set its partition_expiration_days to NULL",
			ErrOutsideWindow, e.After, time.Unix(written.Spans[0].From, 0).UTC().Format(time.DateOnly))
	}
	return nil
}

// expiresAt counts from a partition's end. The table's own unit may be shorter than the spec's.
func (b *Builder) expiresAt(start int64, e Expiry) time.Time {
	return cmp.Or(summary.Unit(e.Unit), b.unit()).Start(time.Unix(start, 0), 1).Add(e.After)
}

func (b *Builder) partitionLimit() int64 {
	return cmp.Or(b.sql.PartitionsPerJob(), defaultPartitionLimit)
}

func (b *Builder) checkPartitionCount(changed summary.Partitions) error {
	unit := b.unit()
	limited := b.sql.PartitionsPerJob() > 0 || b.traits.replacesPartitions
	if limited && changed.Count(unit) > b.partitionLimit() {
		return fmt.Errorf("%w: a BigQuery job or an overwrite changes at most %d; split the batch by %s, or partition by a unit longer than a %s",
			ErrTooManyPartitions, b.partitionLimit(), b.spec.Partition.Column, unit)
	}
	return nil
}
