package merge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/sqltext"
	"github.com/landfall/landfall/typemap"
)

const maxClusterColumns = 4

func clusterKinds() []typemap.Kind { return append(orderedKinds(), typemap.Bool, typemap.Decimal) }

func clusterable(columns typemap.Schema) typemap.Schema {
	kept := filtered(columns, func(c typemap.Column) bool { return slices.Contains(clusterKinds(), c.Type.Kind) })
	return kept[:min(len(kept), maxClusterColumns)]
}

func (b *Builder) configureCluster() (err error) {
	if b.cluster, err = b.columns("cluster", b.spec.Cluster, clusterKinds()...); err != nil {
		return err
	}
	if len(b.cluster) > maxClusterColumns || len(without(b.cluster, b.stored)) > 0 {
		return errors.New("cluster: name at most four columns of the target")
	}
	if b.cluster == nil && b.spec.Dialect == typemap.BigQuery {
		b.cluster = clusterable(union(b.bounded, b.key))
	}
	return nil
}

// TargetSchema returns the target's columns: those of the spec, less a hard
// delete's flag, and those that Landfall adds.
func (b *Builder) TargetSchema() typemap.Schema {
	schema := slices.Clone(b.stored)
	for _, c := range b.added {
		schema = append(schema, c.Column)
	}
	return schema
}

// Create returns the statements that create the target if it does not exist.
// A BigQuery dataset or Snowflake schema must exist already.
func (b *Builder) Create() []Statement {
	var partition, options string
	if b.spec.Dialect == typemap.BigQuery && b.partition != nil {
		partition = "PARTITION BY " + b.truncated(b.ident(b.partition[0]))
		options = when(b.spec.Partition.RequireFilter, "OPTIONS (require_partition_filter = TRUE)")
	}
	if b.spec.Dialect == typemap.BigQuery && b.raw {
		partition = "PARTITION BY TIMESTAMP_TRUNC(" + b.sql.Ident(ingestedColumn) + ", DAY)"
	}
	cluster := b.idents(b.cluster)
	cluster = when(cluster != "", b.sql.Pick("CLUSTER BY "+cluster, "CLUSTER BY ("+cluster+")", ""))
	table := lines(b.sql.CreateTable(b.target(), b.withRequiredKey(b.TargetSchema())), partition, cluster, options)
	return append(createSchema(b.sql, b.spec.Target), Statement{Step: StepCreate, SQL: table})
}

func (b *Builder) withRequiredKey(schema typemap.Schema) typemap.Schema {
	schema = slices.Clone(schema)
	for i, c := range schema {
		schema[i].Required = c.Required || has(b.key, c) && !b.hashed
	}
	return schema
}

// Alter compares the spec with an existing target. It returns a
// [*typemap.SchemaError], or the statements that make the changes that the
// contract allows, and that add _load_id and _row_hash where they are needed.
func (b *Builder) Alter(existing []typemap.StoredColumn) ([]Statement, error) {
	own := typemap.Schema{column(loadIDColumn, typemap.String), column(rowHashColumn, typemap.String)}
	declared := b.TargetSchema()
	missing := filtered(declared, func(c typemap.Column) bool { return has(own, c) })
	var compared []typemap.StoredColumn
	for _, c := range existing {
		named := typemap.Column{Name: c.Name}
		missing = without(missing, typemap.Schema{named})
		// Another mode may have added one that this mode does not use.
		if !has(own, named) || has(declared, named) {
			compared = append(compared, c)
		}
	}
	// Stored rows would have no value for a new key, and tombstones would keep the old type.
	fixed := without(union(b.key, b.version, without(declared, b.stored)), own)
	_, fixedErr := b.spec.Dialect.Compare(fixed, compared, typemap.Contract{OtherColumns: true})
	change, err := b.spec.Dialect.Compare(without(declared, missing), compared, b.spec.Contract)
	if err := cmp.Or(err, fixedErr); err != nil {
		return nil, err
	}
	alter := func(format string, columns typemap.Schema) (statements []Statement) {
		for _, c := range columns {
			sql := "ALTER TABLE " + b.target() + " " + fmt.Sprintf(format, b.ident(c), b.sql.Type(c.Type))
			statements = append(statements, Statement{Step: StepCreate, SQL: sql})
		}
		return statements
	}
	return append(alter("ADD COLUMN IF NOT EXISTS %s %s", union(change.Add, missing)), alter("ALTER COLUMN %s SET DATA TYPE %s", change.Widen)...), nil
}

func createSchema(sql sqltext.Syntax, table Name) []Statement {
	return creations(sql.CreateSchema(table.Catalog, table.Schema)...)
}

func createBookkeeping(sql sqltext.Syntax, table Name, create string) []Statement {
	return slices.Concat(createSchema(sql, table), creations(create), creations(sql.NeverExpire(quoteName(sql, table), false)...))
}

func creations(texts ...string) (statements []Statement) {
	for _, sql := range texts {
		statements = append(statements, Statement{Step: StepCreate, SQL: sql})
	}
	return statements
}
