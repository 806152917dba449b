package merge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/data/shape"
	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// Columns that Landfall adds. Those with the reserved prefix stay in staging.
const (
	loadIDColumn   = sqltext.LoadIDColumn
	rowHashColumn  = sqltext.RowHashColumn
	rowIDColumn    = sqltext.RowIDColumn
	reservedPrefix = "_lf_"
	positionColumn = reservedPrefix + "row"
)

// Spec describes a target table and how batches change it.
type Spec struct {
	Dialect typemap.Dialect
	Target  Name
	// Schema lists the columns of incoming rows.
	Schema    typemap.Schema
	Mode      Mode
	Partition Partition
	// Cluster lists up to four clustering columns. BigQuery defaults to the key.
	// Snowflake bills for clustering, so it has no default; DuckDB has none at all.
	Cluster []string
	// Cursor names the column that incremental reads follow, if there is one.
	Cursor string
	// KeepNullCursors lands rows whose cursor is NULL. By default they are bad rows.
	KeepNullCursors bool
	// Contract says how an existing target may differ from the schema.
	Contract typemap.Contract
	// Bookkeeping names a schema or dataset for the ledger and the other tables that
	// Landfall keeps. By default they stand beside the target.
	Bookkeeping string
	// PerLoad holds for a single load.
	PerLoad PerLoad
	// StampLoadID adds a column _load_id that names the load that last changed each
	// row. Appended rows always have it.
	StampLoadID bool
	// Table holds descriptions, labels and the like, for the tables that are created.
	Table TableOptions
	// Scope has, by column, the text of the values that the batch's rows must have. A snapshot, a
	// replace or an overwrite then leaves all other rows alone. Nil is the whole table.
	Scope map[string][]string
}

// addition is a column of the target that is not in the batch.
type addition struct {
	typemap.Column
	value func(scope) string
}

// Builder builds the statements for one [Spec]. It is safe for concurrent use.
type Builder struct {
	sealedPlanner

	// spec has a digest in place of each list that lands as a table. declared is its schema as given.
	spec     Spec
	declared typemap.Schema
	sql      sqltext.Syntax
	strategy strategy
	traits   traits

	// These hold one column, or none.
	partition, cursor, hardDelete, rowID typemap.Schema

	key     typemap.Schema // what identifies a row
	version typemap.Schema
	bounded typemap.Schema // columns whose range in a batch narrows the target
	cluster typemap.Schema
	stored  typemap.Schema // the columns that go from staging to the target
	added   []addition
	owned   []shape.ScopeColumn

	lists    nested.Children
	children []child // one for each of lists

	// What planner.Given was told, and what follows from it.
	state       tabledef.Stored
	missing     typemap.Schema // declared, and not yet in the target
	hashForm    shape.HashForm
	olderHashes []shape.OlderHash
}

// New checks a spec, and refuses what its dialect cannot honour.
func New(spec Spec) (*Builder, error) { return newBuilder(spec, tabledef.Stored{}) }

func newBuilder(spec Spec, state tabledef.Stored) (*Builder, error) {
	b := overColumns(spec)
	b.state, b.stored = state, b.spec.Schema
	if spec.Mode == nil {
		return nil, errors.New("no mode: choose one of package merge, such as merge.Upsert")
	}
	if err := errors.Join(b.checkNames(), cmp.Or(spec.Dialect.Check(b.declared), b.spec.Schema.Validate()), checkReserved(b.declared)); err != nil {
		return nil, err
	}
	b.lists = nested.ChildrenOf(b.declared)
	var err error
	if b.cursor, err = b.optionalColumn("cursor", spec.Cursor, append(orderedKinds(), typemap.Decimal)...); err != nil {
		return nil, err
	}
	if b.strategy, err = spec.Mode.configure(b); err != nil {
		return nil, err
	}
	b.traits = b.strategy.describe()
	if b.stamped() {
		b.added = append(b.added, addition{column(loadIDColumn, typemap.String), func(s scope) string { return b.sql.String(s.LoadID) }})
	}
	if err := errors.Join(b.checkNullCursors(), b.configurePartition(), b.configureCluster(), b.configureTable(), b.configurePerLoad(), b.configureScope(), b.configureStored(), spec.Dialect.Check(b.TargetSchema())); err != nil {
		return nil, err
	}
	if err := b.configureChildren(); err != nil {
		return nil, err
	}
	return b, nil
}

// overColumns returns a builder that can look columns up and spell them, and has checked nothing.
func overColumns(spec Spec) *Builder {
	declared := slices.Clone(spec.Schema)
	spec.Schema = nested.Flatten(declared)
	b := &Builder{spec: spec, declared: declared, sql: sqltext.Syntax{Dialect: spec.Dialect}}
	b.sealedPlanner = sealed.Seal(planner{b})
	return b
}

// stamped reports whether the target has loadIDColumn.
func (b *Builder) stamped() bool { return b.spec.StampLoadID || b.traits.appends }

// checkNullCursors refuses to keep NULL cursors where another option rejects them anyway.
func (b *Builder) checkNullCursors() error {
	if !b.spec.KeepNullCursors || b.cursor == nil {
		return nil
	}
	var role string
	switch cursor := b.cursor[0]; {
	case has(b.key, cursor):
		role = "in the mode's Key"
	case has(b.version, cursor):
		role = "the mode's Version"
	case cursor.Required:
		role = "a Required column"
	default:
		return nil
	}
	return fmt.Errorf("cursor: Cursor.KeepNulls cannot hold for column %q, which is also %s and so is never NULL; drop one of the two", b.cursor[0].Name, role)
}

// refusePartial is for the modes that store whole rows.
func (b *Builder) refusePartial() error {
	if i := slices.IndexFunc(b.declared, func(c typemap.Column) bool { return c.Partial }); i >= 0 {
		return fmt.Errorf("column %q is partial, which only an upsert can honour", b.declared[i].Name)
	}
	return nil
}

func checkReserved(schema typemap.Schema) error {
	for _, c := range schema {
		name := strings.ToLower(c.Name)
		if strings.HasPrefix(name, reservedPrefix) || slices.Contains([]string{loadIDColumn, rowHashColumn, lastRepeatColumn, staged, stored, tombstone}, name) {
			return fmt.Errorf("schema: the name %q is reserved", c.Name)
		}
	}
	return nil
}

// orderedKinds are those whose order Go and every warehouse agree on.
func orderedKinds() []typemap.Kind {
	return []typemap.Kind{typemap.Int64, typemap.String, typemap.Date, typemap.DateTime, typemap.Timestamp}
}

// comparableKinds leaves out floats and JSON, which have no dependable equality.
func comparableKinds() []typemap.Kind {
	return append(orderedKinds(), typemap.Bool, typemap.Decimal, typemap.Bytes, typemap.Time)
}

// lookUp finds the columns that play a role in the spec. A child table's list plays it through its digest.
func (b *Builder) lookUp(role string, names []string) (typemap.Schema, error) {
	found, err := lookUp(b.declared, role, names)
	for i, c := range found {
		found[i] = b.spec.Schema[b.declared.Index(c.Name)]
	}
	return found, err
}

// asDeclared returns the list that a digest stands for, and any other column of the spec as it is.
func (b *Builder) asDeclared(c typemap.Column) typemap.Column {
	if declared := b.declared[b.spec.Schema.Index(c.Name)]; declared.Type.Kind == typemap.Table {
		return declared
	}
	return c
}

func lookUp(schema typemap.Schema, role string, names []string) (found typemap.Schema, _ error) {
	for _, name := range names {
		switch index := schema.Index(name); {
		case index < 0:
			return nil, fmt.Errorf("%s: the schema has no column %q", role, name)
		case has(found, schema[index]):
			return nil, fmt.Errorf("%s: column %q is named twice", role, name)
		default:
			found = append(found, schema[index])
		}
	}
	return found, nil
}

// columns is lookUp for a role that needs a value of certain kinds in every row.
func (b *Builder) columns(role string, names []string, kinds ...typemap.Kind) (typemap.Schema, error) {
	found, err := b.lookUp(role, names)
	for _, c := range found {
		switch c := b.asDeclared(c); {
		case c.Partial:
			return nil, fmt.Errorf("%s: column %q is partial, but every row must give it", role, c.Name)
		case !slices.Contains(kinds, c.Type.Kind):
			return nil, fmt.Errorf("%s: column %q is %s; use one of %s", role, c.Name, c.Type, sqltext.List(sqltext.Each(kinds, typemap.Kind.String)...))
		}
	}
	return found, err
}

func (b *Builder) optionalColumn(role, name string, kinds ...typemap.Kind) (typemap.Schema, error) {
	if name == "" {
		return nil, nil
	}
	return b.columns(role, []string{name}, kinds...)
}

func has(columns typemap.Schema, c typemap.Column) bool { return columns.Index(c.Name) >= 0 }

func filtered(columns typemap.Schema, keep func(typemap.Column) bool) typemap.Schema {
	return slices.DeleteFunc(slices.Clone(columns), func(c typemap.Column) bool { return !keep(c) })
}

func without(columns, unwanted typemap.Schema) typemap.Schema {
	return filtered(columns, func(c typemap.Column) bool { return !has(unwanted, c) })
}

// union lists each column once, in order of first appearance.
func union(first typemap.Schema, others ...typemap.Schema) typemap.Schema {
	all := slices.Clone(first)
	for _, other := range others {
		all = append(all, without(other, all)...)
	}
	return all
}

func column(name string, kind typemap.Kind) typemap.Column {
	return typemap.Column{Name: name, Type: typemap.Type{Kind: kind}}
}
