package merge

import (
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
	if b.stamped {
		schema = append(schema, column(loadIDColumn, typemap.String))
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
	cluster := b.idents(b.cluster)
	cluster = when(cluster != "", b.sql.Pick("CLUSTER BY "+cluster, "CLUSTER BY ("+cluster+")", ""))
	table := lines(b.createTable(b.spec.Target, b.TargetSchema()), partition, cluster, options)
	return append(createSchema(b.sql, b.spec.Target), Statement{Step: StepCreate, SQL: table})
}

func (b *Builder) createTable(name Name, schema typemap.Schema) string {
	definitions := each(schema, func(c typemap.Column) string {
		return b.ident(c) + " " + b.sql.Type(c.Type) + when(c.Required || has(b.key, c) && !b.hashed, " NOT NULL")
	})
	return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (\n%s\n)", b.table(name), indent(joinPresent(definitions, ",\n")))
}

// Reconcile compares the spec with an existing target. It returns a
// [*typemap.SchemaError], or the statements that add Landfall's own columns
// where the target lacks them.
func (b *Builder) Reconcile(existing []typemap.StoredColumn) ([]Statement, error) {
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
	if err := b.spec.Dialect.Compare(without(declared, missing), compared); err != nil {
		return nil, err
	}
	var statements []Statement
	for _, c := range missing {
		sql := fmt.Sprintf("ALTER TABLE %s ADD COLUMN IF NOT EXISTS %s %s", b.target(), b.ident(c), b.sql.Type(c.Type))
		statements = append(statements, Statement{Step: StepCreate, SQL: sql})
	}
	return statements, nil
}

// createSchema is for DuckDB alone. In the clouds a schema carries a location
// and grants, which are an administrator's to choose.
func createSchema(sql sqltext.Syntax, table Name) []Statement {
	if sql.Dialect != typemap.DuckDB || table.Schema == "" || table.Schema == "main" {
		return nil
	}
	return []Statement{{Step: StepCreate, SQL: "CREATE SCHEMA IF NOT EXISTS " + sql.Path(table.Catalog, table.Schema)}}
}

// neverExpire takes a BigQuery dataset's default expiry off a bookkeeping table.
func neverExpire(sql sqltext.Syntax, table Name) []Statement {
	if sql.Dialect != typemap.BigQuery {
		return nil
	}
	return []Statement{{Step: StepCreate, SQL: "ALTER TABLE " + quoteName(sql, table) + " SET OPTIONS (expiration_timestamp = NULL)"}}
}
