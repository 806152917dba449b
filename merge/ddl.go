package merge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/sql/sqltext"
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
	if b.cluster == nil && b.sql.ClusteringIsFree() {
		b.cluster = clusterable(union(b.bounded, b.key))
	}
	return nil
}

// TargetSchema returns the target's columns: those of the spec, less a hard delete's flag, and
// those that Landfall adds. A list that lands as a table gives way to its digest, _hash_<name>.
func (b *Builder) TargetSchema() typemap.Schema {
	schema := slices.Clone(b.stored)
	for _, c := range b.added {
		schema = append(schema, c.Column)
	}
	return schema
}

// Create returns the statements that create the target and its child tables, if they do not exist.
// A BigQuery dataset or Snowflake schema must exist already.
func (b *Builder) Create() []Statement {
	table := sqltext.Table{
		Path: b.target(), Columns: b.withRequiredKey(b.TargetSchema()), Cluster: b.sql.ClusterBy(b.idents(b.cluster)),
		RequireFilter: b.spec.Partition.RequireFilter, TableOptions: b.tableOptions(),
	}
	switch p := b.spec.Partition; {
	case b.partition != nil:
		table.Partition = b.sql.PartitionByTime(b.ident(b.partition[0]), b.partition[0].Type.Kind, string(p.Unit))
	case b.traits.loadTimeColumn != "":
		table.Partition = b.sql.PartitionByTime(b.sql.Ident(b.traits.loadTimeColumn), typemap.Timestamp, string(Day))
	}
	statements := b.createTable(b.spec.Target, table)
	for _, c := range b.children {
		statements = append(statements, slices.DeleteFunc(c.Create(), func(s Statement) bool { return slices.Contains(statements, s) })...)
	}
	return statements
}

func (b *Builder) createTable(name Name, table sqltext.Table) []Statement {
	return append(createSchema(b.sql, name), creations(b.sql.CreateTable(table))...)
}

func (b *Builder) withRequiredKey(schema typemap.Schema) typemap.Schema {
	schema = slices.Clone(schema)
	for i, c := range schema {
		schema[i].Required = c.Required || has(b.key, c) && !b.traits.hashed
	}
	return schema
}

// Alter compares the spec with an existing target. It returns a
// [*typemap.SchemaError], or the statements that make the changes that the
// contract allows, and that add _load_id, _row_hash and _last_repeat where they are needed.
// A column with a collation is refused if this spec's statements compare it.
func (b *Builder) Alter(existing []typemap.StoredColumn) ([]Statement, error) {
	own := append(typemap.Schema{column(loadIDColumn, typemap.String), column(rowHashColumn, typemap.String), {Name: lastRepeatColumn}}, b.rowID...)
	declared := b.TargetSchema()
	missing := filtered(declared, func(c typemap.Column) bool { return has(own, c) })
	var compared []typemap.StoredColumn
	for _, c := range existing {
		named := typemap.Column{Name: c.Name}
		missing = without(missing, typemap.Schema{named})
		// Another mode may have added one that this mode does not use.
		if !has(own, named) || has(declared, named) {
			compared = append(compared, b.distrustCollation(c))
		}
	}
	// Stored rows would have no value for a new key, and tombstones would keep the old type.
	fixed := without(union(b.key, b.version, without(declared, b.stored)), own)
	_, fixedErr := b.spec.Dialect.Compare(without(fixed, b.longerKeys(compared)), compared, typemap.Contract{OtherColumns: true})
	change, err := b.spec.Dialect.Compare(without(declared, missing), compared, b.spec.Contract)
	if err := cmp.Or(err, fixedErr); err != nil {
		return nil, err
	}
	widen := sqltext.Each(change.Widen, func(c typemap.Column) string {
		return fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s SET DATA TYPE %s", b.target(), b.ident(c), b.sql.Type(c.Type))
	})
	extend, inSQL := b.sql.AddFields(b.target(), change.Extend)
	if !inSQL {
		return nil, fmt.Errorf("column %q gains a field, which this warehouse adds only through its API", change.Extend[0].Name)
	}
	return creations(slices.Concat(b.sql.AddColumns(b.target(), union(change.Add, missing)), widen, extend)...), nil
}

// longerKeys returns the key's strings that have outgrown their columns. No value changes with such a
// column, and the ledger refuses the new length while tombstones have the old one.
func (b *Builder) longerKeys(existing []typemap.StoredColumn) typemap.Schema {
	change, _ := b.spec.Dialect.Compare(b.key, existing, typemap.Contract{Widen: true, OtherColumns: true}) // Alter reports any other difference
	return filtered(change.Widen, func(c typemap.Column) bool { return c.Type.Kind == typemap.String })
}

// distrustCollation leaves a collated column without a logical type, so that it matches
// no declared one, if the SQL compares it. A collation would equate values that Go tells apart.
func (b *Builder) distrustCollation(c typemap.StoredColumn) typemap.StoredColumn {
	if strings.Contains(c.SQLType, " COLLATE ") && union(b.key, b.version, b.cursor, b.traits.compared).Index(c.Name) >= 0 {
		c.Type = typemap.Type{}
	}
	return c
}

func createSchema(sql sqltext.Syntax, table Name) []Statement {
	return creations(sql.CreateSchema(table.Catalog, table.Schema)...)
}

func creations(texts ...string) (statements []Statement) {
	for _, sql := range texts {
		statements = append(statements, Statement{Step: StepCreate, SQL: sql})
	}
	return statements
}
