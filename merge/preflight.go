package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/typemap"
)

// StepPreflight tags the statements that examine an existing target.
const StepPreflight = "preflight"

func (b *Builder) fromTarget(condition string) string {
	return "FROM " + b.target() + " AS " + stored + " WHERE " + cmp.Or(and(b.partitionFilter(nil), condition), "TRUE")
}

// BadKeys returns the query for how many rows of the target have a NULL in their key,
// and how many keys repeat. It reports false if the mode has no key.
func (b *Builder) BadKeys() (Query, bool) {
	if b.key == nil || b.hashed {
		return Query{}, false
	}
	identity := b.key
	if b.scattered {
		identity = union(b.key, b.version)
	}
	whole := and(each(b.key, func(c typemap.Column) string { return b.ref(stored, c) + " IS NOT NULL" })...)
	repeated := "SELECT 1 AS _lf_one " + b.fromTarget(whole) + " GROUP BY " + b.refs(stored, identity) + " HAVING COUNT(*) > 1"
	return countQuery(StepPreflight, b.fromTarget("NOT ("+whole+")"), "FROM ("+repeated+") AS _lf_repeats"), true
}

// NewestCursor returns the query for the target's highest cursor. It reports false if
// there is no cursor column whose values have an order.
func (b *Builder) NewestCursor() (Query, bool) {
	if b.cursor == nil || b.cursor[0].Type.Kind == typemap.String {
		return Query{}, false
	}
	return Query{Step: StepPreflight, Columns: []typemap.Type{b.cursor[0].Type}, SQL: "SELECT MAX(" + b.ref(stored, b.cursor[0]) + ") " + b.fromTarget("")}, true
}

// Probes returns statements that need the rights that loads into an existing target
// do. They are to be estimated, not run. Each one's Step says what it tries.
func (b *Builder) Probes() []Statement {
	first, none := b.ident(union(without(b.key, typemap.Schema{{Name: rowHashColumn}}), b.stored)[0]), b.fromTarget("FALSE")
	scratch := b.table(b.StagingName(StepPreflight))
	probes := []Statement{
		{Step: "create tables", SQL: "CREATE TABLE " + scratch + " AS SELECT 1 AS one"},
		{Step: "insert", SQL: "INSERT INTO " + b.target() + " SELECT * " + none},
	}
	if _, appends := b.strategy.(appender); appends {
		return probes
	}
	where := and(b.partitionFilter(nil), "FALSE")
	return append(probes,
		Statement{Step: "update", SQL: fmt.Sprintf("UPDATE %s AS %s SET %[3]s = %[2]s.%[3]s WHERE %s", b.target(), stored, first, where)},
		Statement{Step: "delete", SQL: "DELETE " + none})
}

// Unmanaged returns an existing target's columns that the spec does not have.
func (b *Builder) Unmanaged(existing []typemap.StoredColumn) []typemap.StoredColumn {
	managed := append(b.TargetSchema(), column(loadIDColumn, typemap.String), column(rowHashColumn, typemap.String))
	return slices.DeleteFunc(slices.Clone(existing), func(c typemap.StoredColumn) bool { return managed.Index(c.Name) >= 0 })
}

// Unrecognised reports whether loads would fail to know an existing target's rows when
// they read them again, for want of the hash that an append without a key goes by.
func (b *Builder) Unrecognised(existing []typemap.StoredColumn) bool {
	return b.hashed && !slices.ContainsFunc(existing, func(c typemap.StoredColumn) bool { return strings.EqualFold(c.Name, rowHashColumn) })
}

// PruningAdvice says why loads would not prune an existing target, or is empty. The
// argument is the partitioning that BigQuery reports.
func (b *Builder) PruningAdvice(actual Partition) string {
	declared := b.spec.Partition
	switch {
	case b.key == nil && !b.overwrites():
		return ""
	case b.spec.Dialect == typemap.BigQuery && actual.Column != "" && b.partition.Index(actual.Column) < 0:
		return fmt.Sprintf("the table is partitioned by %s, which Partition does not name, so each load reads all of it", actual.Column)
	case !b.prunes():
		return "loads have no partition filter, so each can read the whole table"
	case b.spec.Dialect != typemap.BigQuery:
		return ""
	case actual.Column == "":
		return fmt.Sprintf("the table is not partitioned by %s, so each load reads all of it: copy it into one that is", declared.Column)
	case actual.Unit != declared.Unit:
		return fmt.Sprintf("the table is partitioned by %s and Partition says %s, so loads read more than they need", actual.Unit, declared.Unit)
	}
	return ""
}
