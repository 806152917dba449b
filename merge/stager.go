package merge

import (
	"slices"
	"strconv"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// StagingSchema returns the columns that a batch is staged with: the spec's,
// then any that the mode needs, such as _lf_row, a row's place in its batch.
// The staging table holds a JSON column as text. An array or a struct is a string of JSON already.
func (b *Builder) StagingSchema() typemap.Schema {
	schema := slices.Clone(b.spec.Schema)
	for i, c := range schema {
		// A Stager checks the other required columns, which a delete may leave out.
		schema[i] = stagedColumn(c)
		schema[i].Required = b.neverNull(c)
		if c.Partial {
			schema = append(schema, b.unchangedFlag(c))
		}
	}
	if b.traits.hashed {
		schema = append(schema, column(rowHashColumn, typemap.String))
	}
	for _, h := range b.olderHashes {
		schema = append(schema, h.staged)
	}
	if schema = append(schema, b.rowID...); b.positioned() {
		schema = append(schema, column(positionColumn, typemap.Int64))
	}
	return schema
}

func stagedColumn(c typemap.Column) typemap.Column {
	if isNested(c) {
		return column(c.Name, typemap.String)
	}
	return typemap.Column{Name: c.Name, Type: c.Type}
}

func isNested(c typemap.Column) bool { return c.Type.Kind.Nested() }

// CreateStaging returns the statement that creates a staging table if it does not exist,
// for a caller who fills and drops it with a client of their own.
func (b *Builder) CreateStaging(name Name) Statement {
	schema := b.StagingSchema()
	for i, c := range schema {
		if c.Type.Kind == typemap.JSON {
			schema[i].Type.Kind = typemap.String
		}
	}
	options := sqltext.TableOptions{EncryptionKey: b.spec.Table.EncryptionKey, Transient: b.spec.Table.Transient}
	return Statement{Step: StepCreate, SQL: b.sql.CreateTable(sqltext.Table{Path: b.table(name), Columns: schema, TableOptions: options})}
}

func (b *Builder) positioned() bool { return b.key != nil || b.traits.storesPosition }

// neededByDeletes reports whether c matters in every row, a delete too.
func (b *Builder) neededByDeletes(c typemap.Column) bool {
	return has(b.key, c) || has(b.version, c) || has(b.cursor, c)
}

func (b *Builder) neverNull(c typemap.Column) bool {
	return has(b.key, c) || has(b.version, c) || has(b.cursor, c) && !b.spec.KeepNullCursors
}

// unchangedFlag is the staged column that is true where a row leaves c as it is.
func (b *Builder) unchangedFlag(c typemap.Column) typemap.Column {
	return column(reservedPrefix+"keep_"+strconv.Itoa(b.spec.Schema.Index(c.Name)), typemap.Bool)
}

// Stager shapes the rows of one batch for staging, and sums them up for pruning.
// It is not safe for concurrent use.
//
// It is not for users: package land stages the rows. Programs that use it go on working.
type Stager struct {
	b            *Builder
	columns      typemap.Schema // as declared, with neededByDeletes ones required
	hasher       rowHasher
	olderHashers []rowHasher // one for each of the builder's olderHashes

	// Positions in a row. The first three are -1 if there is no such column.
	partition, hardDelete, cursor int
	inspected                     []int // read or checked here, and so fitted here
	partial, bounded, required    []int
	nestedStager

	summary    summary
	partitions int
	bounds     []bound
}

// NewStager starts a batch. It is not for users.
func (b *Builder) NewStager() *Stager {
	schema := b.declared
	s := &Stager{b: b, columns: slices.Clone(schema), partition: -1, hardDelete: -1, cursor: -1, nestedStager: b.newNestedStager()}
	s.summary.Layout = b.roles()
	for i, c := range schema {
		s.columns[i].Required = c.Required || b.neverNull(c)
		if s.columns[i].Required {
			s.required = append(s.required, i)
		}
		if has(b.partition, c) {
			s.partition = i
		}
		if has(b.hardDelete, c) {
			s.hardDelete = i
		}
		if has(b.cursor, c) {
			s.cursor = i
		}
		if has(b.bounded, c) {
			s.bounded, s.bounds = append(s.bounded, i), append(s.bounds, bound{column: c})
		}
		if c.Partial {
			s.partial = append(s.partial, i)
		}
		if b.traits.hashed || c.Required || isNested(c) || i == s.partition || has(b.bounded, c) || has(b.cursor, c) {
			s.inspected = append(s.inspected, i)
		}
	}
	if b.traits.hashed {
		s.hasher = newRowHasher(schema, schema, b.salt)
	}
	for _, h := range b.olderHashes {
		hasher := newRowHasher(schema, h.columns, h.salt)
		hasher.paths = h.paths
		s.olderHashers = append(s.olderHashers, hasher)
	}
	return s
}

// Shape turns a row of the spec's schema into one of the staging schema,
// reusing its memory. Position orders the batch: of two rows that tie, the
// later wins. The error is a [*typemap.RowError].
func (s *Stager) Shape(row typemap.Row, position int64) (typemap.Row, error) {
	if len(row) != len(s.columns) {
		return row, wrongWidth(len(row), len(s.columns))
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
		skipped := deleted && !s.b.neededByDeletes(s.columns[i]) || s.columns[i].Partial && row[i].IsUnchanged()
		if skipped {
			continue
		}
		if err := s.fit(row, i); err != nil {
			return row, err
		}
	}
	if err := s.checkScope(row); err != nil {
		return row, err
	}
	for _, i := range s.partial {
		row = append(row, typemap.BoolValue(row[i].IsUnchanged()))
		if row[i].IsUnchanged() {
			row[i] = typemap.Value{}
		}
	}
	if s.b.traits.hashed {
		row = s.appendHashes(row)
	}
	if s.b.rowID != nil {
		row = append(row, s.rowID(position))
	}
	if s.b.positioned() {
		row = append(row, typemap.Int64Value(position))
	}
	return row, s.shapeNested(row, position)
}

func (s *Stager) appendHashes(row typemap.Row) typemap.Row {
	row = append(row, s.hasher.hash(row))
	for i, older := range s.b.olderHashes {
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
	if isNested(s.columns[i]) {
		dialect = s.b.spec.Dialect
	}
	row[i], err = s.columns[i].Fit(row[i], dialect)
	return err
}

func (s *Stager) deletes(row typemap.Row) bool { return s.hardDelete >= 0 && row[s.hardDelete].Bool() }

// reduceToDelete drops what a hard delete does not use, so that a source may
// leave it out. A valid partition value stays, as a hint of where to look.
func (s *Stager) reduceToDelete(row typemap.Row) {
	for i, c := range s.columns {
		switch {
		case i == s.hardDelete || s.b.neededByDeletes(c):
		case i != s.partition || s.fit(row, i) != nil:
			row[i] = typemap.Value{}
		}
	}
}

// Count adds a shaped row to the summary, once it has been staged. It fails as
// soon as the batch is too wide for the warehouse: see [ErrTooManyPartitions].
func (s *Stager) Count(row typemap.Row) error {
	s.summary.Rows++
	for n, i := range s.bounded {
		s.bounds[n].add(row[i])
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
		s.summary.Hints.add(s.b.spec.Partition.Unit, row[s.partition])
	default:
		return s.countPartition(row[s.partition])
	}
	return nil
}

func (s *Stager) countOlderHashes(cursor typemap.Value) {
	for _, older := range s.b.olderHashes {
		if older.covers(cursor) && !slices.Contains(s.summary.OlderHashes, older.staged.Name) {
			s.summary.OlderHashes = append(s.summary.OlderHashes, older.staged.Name)
		}
	}
}

func (s *Stager) countPartition(v typemap.Value) error {
	if !s.summary.Partitions.add(s.b.spec.Partition.Unit, v) {
		return nil
	}
	s.partitions++
	return s.b.checkPartitionCount(s.summary.Partitions)
}

// Fullness is the batch's share, from 0 to 1, of the partitions that BigQuery lets one job change.
func (s *Stager) Fullness() float64 { return float64(s.partitions) / float64(s.b.partitionLimit()) }

// Summary returns what the counted rows have shown, or why the mode refuses them
// as a whole: see [ErrEmpty].
func (s *Stager) Summary() (*Summary, error) {
	sum := s.summary
	for _, r := range s.bounds {
		if r.usable() {
			sum.Bounds = append(sum.Bounds, textBound{Column: r.column.Name, Low: r.low.String(), High: r.high.String()})
		}
	}
	return &Summary{sum}, s.b.strategy.checkBatch(&Summary{sum})
}
