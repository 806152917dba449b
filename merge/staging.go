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
		// Package shape checks the other required columns, which a delete may leave out.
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
		schema = append(schema, h.Staged)
	}
	schema = append(schema, b.rowID...)
	if b.positioned() {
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

func (b *Builder) neverNull(c typemap.Column) bool {
	return has(b.key, c) || has(b.version, c) || has(b.cursor, c) && !b.spec.KeepNullCursors
}

// unchangedFlag is the staged column that is true where a row leaves c as it is.
func (b *Builder) unchangedFlag(c typemap.Column) typemap.Column {
	return column(reservedPrefix+"keep_"+strconv.Itoa(b.spec.Schema.Index(c.Name)), typemap.Bool)
}
