package shape

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/typemap"
)

// Stager shapes the rows of one batch for staging, and sums them up for pruning.
// It is not safe for concurrent use.
type Stager struct {
	plan         *Plan
	columns      typemap.Schema // as declared, with those that are never NULL required
	hasher       rowHasher
	olderHashers []rowHasher // one for each of the plan's OlderHashes

	// Positions in a row. The first three are -1 if there is no such column.
	partition, hardDelete, cursor int
	inspected                     []int // read or checked here, and so fitted here
	partial, bounded, required    []int
	keyInstants                   []int // the key's timestamps and datetimes
	nestedStager

	summary    summary.Summary
	partitions int
	bounds     []summary.Bound
}

// NewStager starts a batch.
func (p *Plan) NewStager() *Stager {
	schema := p.Declared
	s := &Stager{plan: p, columns: slices.Clone(schema), partition: -1, hardDelete: -1, cursor: -1, nestedStager: p.newNestedStager()}
	s.summary.Roles = p.Roles
	for i, c := range schema {
		s.columns[i].Required = c.Required || has(p.NeverNull, c)
		if s.columns[i].Required {
			s.required = append(s.required, i)
		}
		if has(p.Partition, c) {
			s.partition = i
		}
		if has(p.HardDelete, c) {
			s.hardDelete = i
		}
		if has(p.Cursor, c) {
			s.cursor = i
		}
		if has(p.Bounded, c) {
			s.bounded = append(s.bounded, i)
			s.bounds = append(s.bounds, summary.Bound{Column: c})
		}
		if has(p.Key, c) && (c.Type.Kind == typemap.Timestamp || c.Type.Kind == typemap.DateTime) {
			s.keyInstants = append(s.keyInstants, i)
		}
		if c.Partial {
			s.partial = append(s.partial, i)
		}
		if p.Hashed || c.Required || c.Type.Kind.Nested() || i == s.partition || has(p.Bounded, c) || has(p.Cursor, c) {
			s.inspected = append(s.inspected, i)
		}
	}
	if p.Hashed {
		s.hasher = newRowHasher(schema, schema, p.HashForm)
	}
	for _, h := range p.OlderHashes {
		hasher := newRowHasher(schema, h.Columns, h.HashForm)
		hasher.paths = h.Paths
		hasher.emptyAsNull = h.EmptyAsNull
		s.olderHashers = append(s.olderHashers, hasher)
	}
	return s
}

// Shape turns a row of the spec's schema into one of the staging schema,
// reusing its memory. Position orders the batch: of two rows that tie, the
// later wins. The error is a [*typemap.RowError].
func (s *Stager) Shape(row typemap.Row, position int64) (typemap.Row, error) {
	if len(row) != len(s.columns) {
		return row, &typemap.RowError{Code: typemap.CodeMalformed, Err: fmt.Errorf("%d values for %d columns", len(row), len(s.columns))}
	}
	if s.hardDelete >= 0 {
		if err := s.fit(row, s.hardDelete); err != nil {
			return row, err
		}
	}
	deleted := s.deletes(row)
	if deleted {
		s.reduceToDelete(row)
	}
	for _, i := range s.inspected {
		skipped := deleted && !has(s.plan.NeededByDeletes, s.columns[i]) || s.columns[i].Partial && row[i].IsUnchanged()
		if skipped {
			continue
		}
		if err := s.fit(row, i); err != nil {
			return row, err
		}
	}
	if err := cmp.Or(s.checkScope(row), s.checkKeyInstants(row)); err != nil {
		return row, err
	}
	for _, i := range s.partial {
		row = append(row, typemap.BoolValue(row[i].IsUnchanged()))
		if row[i].IsUnchanged() {
			row[i] = typemap.Value{}
		}
	}
	if s.plan.Hashed {
		row = s.appendHashes(row)
	}
	if s.plan.AddsRowID {
		row = append(row, s.rowID(position))
	}
	if s.plan.AddsPosition {
		row = append(row, typemap.Int64Value(position))
	}
	return row, s.shapeNested(row, position)
}

func (s *Stager) appendHashes(row typemap.Row) typemap.Row {
	row = append(row, s.hasher.hash(row))
	for i, older := range s.plan.OlderHashes {
		var hash typemap.Value
		if older.covers(row[s.cursor]) {
			hash = s.olderHashers[i].hash(row)
		}
		row = append(row, hash)
	}
	return row
}

func (s *Stager) fit(row typemap.Row, i int) (err error) {
	var dialect typemap.Dialect // the other columns are held to it when they are staged
	if s.columns[i].Type.Kind.Nested() {
		dialect = s.plan.Dialect
	}
	row[i], err = s.columns[i].Fit(row[i], dialect)
	return err
}

// checkKeyInstants refuses a key that would be cut to microseconds, as it could then pass for another.
func (s *Stager) checkKeyInstants(row typemap.Row) error {
	for _, i := range s.keyInstants {
		if err := s.fit(row, i); err != nil {
			return err
		}
		if !row[i].IsNull() && row[i].Time().Nanosecond()%1e3 != 0 {
			return &typemap.RowError{Column: s.columns[i].Name, Code: typemap.CodeValue, Err: errKeyCut}
		}
	}
	return nil
}

var errKeyCut = errors.New("the key has digits below a microsecond, which no column keeps, so it could pass for another key: " +
	"declare the column as a string, or if those digits mean nothing, cut them in the source or with a Parse rule")

func (s *Stager) deletes(row typemap.Row) bool { return s.hardDelete >= 0 && row[s.hardDelete].Bool() }

// reduceToDelete drops what a hard delete does not use, so that a source may
// leave it out. A valid partition value stays, as a hint of where to look.
func (s *Stager) reduceToDelete(row typemap.Row) {
	for i, c := range s.columns {
		switch {
		case i == s.hardDelete || has(s.plan.NeededByDeletes, c):
		case i != s.partition || s.fit(row, i) != nil:
			row[i] = typemap.Value{}
		}
	}
}

// Count adds a shaped row to the summary, once it has been staged. It fails as
// soon as the batch is too wide for the warehouse.
func (s *Stager) Count(row typemap.Row) error {
	s.summary.Rows++
	for n, i := range s.bounded {
		s.bounds[n].Add(row[i])
	}
	if s.cursor >= 0 {
		s.countOlderHashes(row[s.cursor])
	}
	deleted := s.deletes(row)
	if deleted {
		s.summary.Deletes++
	}
	switch {
	case s.partition < 0:
	case deleted:
		s.summary.Hints.Add(s.plan.Unit, row[s.partition])
	default:
		return s.countPartition(row[s.partition])
	}
	return nil
}

func (s *Stager) countOlderHashes(cursor typemap.Value) {
	for _, older := range s.plan.OlderHashes {
		if older.covers(cursor) && !slices.Contains(s.summary.OlderHashes, older.Staged.Name) {
			s.summary.OlderHashes = append(s.summary.OlderHashes, older.Staged.Name)
		}
	}
}

func (s *Stager) countPartition(v typemap.Value) error {
	if !s.summary.Partitions.Add(s.plan.Unit, v) {
		return nil
	}
	s.partitions++
	return s.plan.CheckPartitions(s.summary.Partitions)
}

// Fullness is the batch's share, from 0 to 1, of the partitions that BigQuery lets one job change.
func (s *Stager) Fullness() float64 { return float64(s.partitions) / float64(s.plan.PartitionLimit) }

// Summary returns what the counted rows have shown, or why the mode refuses them as a whole.
func (s *Stager) Summary() (*summary.Summary, error) {
	sum := s.summary
	for _, r := range s.bounds {
		if r.Usable() {
			sum.Bounds = append(sum.Bounds, summary.TextBound{Column: r.Column.Name, Low: r.Low.String(), High: r.High.String()})
		}
	}
	return &sum, s.plan.CheckBatch(&sum)
}

func (s *Stager) checkScope(row typemap.Row) error {
	for _, c := range s.plan.Scope {
		if err := s.fit(row, c.Index); err != nil {
			return err
		}
		if !c.holds(row[c.Index]) {
			return &typemap.RowError{Column: c.Name, Code: typemap.CodeValue, Err: fmt.Errorf("%.100q is outside the feed's scope", row[c.Index].String())}
		}
	}
	return nil
}

// inScopeUntil returns where a run of a block's rows that lie in the scope ends.
func (s *Stager) inScopeUntil(b *block.Block, from, to int) int {
	for _, c := range s.plan.Scope {
		for row := from; row < to; row++ {
			if !c.holds(b.Vectors[c.Index].Peek(row)) {
				to = row
			}
		}
	}
	return to
}
