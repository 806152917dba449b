package upkeep

import (
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
)

// CountRows counts the rows of any table. It takes that table's own partition, which may require a filter.
func (t Target) CountRows(table merge.Name, partition merge.Partition) merge.Query {
	filter := sqltext.When(partition.Column != "", t.sql.AnyPartition(t.ref(partition.Column)))
	return counts(merge.StepCount, sqltext.Lines("FROM "+path(t.sql, table)+" AS "+alias, sqltext.Clause("WHERE", filter)))
}

// RenameTable gives a table another name in its schema. It fails if that name is taken.
func (t Target) RenameTable(from, to merge.Name) merge.Statement {
	return merge.Statement{Step: merge.StepCreate, SQL: t.sql.RenameTable(from.Catalog, from.Schema, from.Table, to.Table)}
}

// DropTable drops a table, if it exists.
func (t Target) DropTable(table merge.Name) merge.Statement {
	return merge.Statement{Step: merge.StepCreate, SQL: "DROP TABLE IF EXISTS " + path(t.sql, table)}
}
