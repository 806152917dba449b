package upkeep

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/civil"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

const stepPreflight = "preflight"

func (t Target) fromTarget(condition string) string { return t.from(t.spec.Target, condition) }

// BadKeys returns the query for how many rows of the target have a NULL in their key,
// and how many keys repeat. It reports false if the mode has no key.
func (t Target) BadKeys() (merge.Query, bool) {
	if len(t.layout.Unique) == 0 {
		return merge.Query{}, false
	}
	key := t.layout.Unique
	if t.layout.KeepsVersions { // a stored version may be NULL, and still repeat
		key = t.layout.Key
	}
	whole := t.present(key)
	repeated := "SELECT 1 AS _lf_one " + t.fromTarget(whole) + " GROUP BY " + sqltext.List(sqltext.Each(t.layout.Unique.Names(), t.ref)...) + " HAVING COUNT(*) > 1"
	return counts(stepPreflight, t.fromTarget("NOT ("+whole+")"), "FROM ("+repeated+") AS _lf_repeats"), true
}

// NewestCursor returns the query for the target's highest cursor, up to a limit unless that
// is zero. It reports false if there is no cursor column whose values have an order.
func (t Target) NewestCursor(limit time.Time) (merge.Query, bool) {
	return t.newestCursor(limit, "")
}

// NewestCursorInScope is [Target.NewestCursor] for the rows that the feed owns.
func (t Target) NewestCursorInScope(limit time.Time) (merge.Query, bool) {
	return t.newestCursor(limit, t.layout.InScope)
}

func (t Target) newestCursor(limit time.Time, within string) (merge.Query, bool) {
	i := t.spec.Schema.Index(t.spec.Cursor)
	if i < 0 || t.spec.Schema[i].Type.Kind == typemap.String {
		return merge.Query{}, false
	}
	cursor := t.spec.Schema[i]
	return t.Highest(cursor, t.fromTarget(sqltext.And(within, t.upTo(cursor, limit)))), true
}

func timeValue(kind typemap.Kind, at time.Time) typemap.Value {
	switch kind {
	case typemap.Date:
		return typemap.DateValue(civil.DateOf(at))
	case typemap.DateTime:
		return typemap.DateTimeValue(civil.DateTimeOf(at))
	}
	return typemap.TimestampValue(at)
}

// Probes returns statements that need the rights that loads into an existing target
// do. They are to be estimated, not run. Each one's Step says what it tries.
func (t Target) Probes() []merge.Statement {
	target, none := path(t.sql, t.spec.Target), t.fromTarget("FALSE")
	probes := []merge.Statement{
		{Step: "create tables", SQL: "CREATE TABLE " + path(t.sql, t.builder.StagingName(stepPreflight)) + " AS SELECT 1 AS one"},
		{Step: "insert", SQL: "INSERT INTO " + target + " SELECT * " + none},
	}
	if t.layout.Appends {
		return probes
	}
	first := slices.Concat(t.layout.Key, t.builder.TargetSchema())[0].Name
	return append(probes,
		merge.Statement{Step: "update", SQL: fmt.Sprintf("UPDATE %s AS %s SET %s = %s %s", target, alias, t.sql.Ident(first), t.ref(first), t.where(t.spec.Target, "FALSE"))},
		merge.Statement{Step: "delete", SQL: "DELETE " + none})
}

// Unmanaged returns an existing target's columns that the spec does not have.
func (t Target) Unmanaged(existing []typemap.StoredColumn) []typemap.StoredColumn {
	managed := append(t.builder.TargetSchema(), typemap.Column{Name: sqltext.LoadIDColumn}, typemap.Column{Name: sqltext.RowHashColumn},
		typemap.Column{Name: sqltext.LastRepeatColumn})
	return slices.DeleteFunc(slices.Clone(existing), func(c typemap.StoredColumn) bool { return managed.Index(c.Name) >= 0 })
}

// Unrecognised reports whether loads would fail to know an existing target's rows when
// they read them again, for want of the hash that an append without a key goes by.
func (t Target) Unrecognised(existing []typemap.StoredColumn) bool {
	return t.layout.Hashed && !slices.ContainsFunc(existing, func(c typemap.StoredColumn) bool { return strings.EqualFold(c.Name, sqltext.RowHashColumn) })
}

// PruningAdvice says why loads would not prune an existing target, or is empty. The
// argument is the partitioning that BigQuery reports.
func (t Target) PruningAdvice(actual merge.Partition) string {
	declared := t.layout.Partition
	switch {
	case !t.layout.Prunable:
		return ""
	case t.sql.DeclaresPartitions() && actual.Column != "" && !strings.EqualFold(actual.Column, declared.Column):
		return fmt.Sprintf("the table is partitioned by %s, which Partition does not name, so each load reads all of it", actual.Column)
	case declared.Column == "" || declared.Pruning == merge.NoPruning:
		return "loads have no partition filter, so each can read the whole table"
	case !t.sql.DeclaresPartitions():
		return ""
	case actual.Column == "":
		return fmt.Sprintf("the table is not partitioned by %s, so each load reads all of it: copy it into one that is", declared.Column)
	case actual.Unit != declared.Unit:
		return fmt.Sprintf("the table is partitioned by %s and Partition says %s, so loads read more than they need", actual.Unit, declared.Unit)
	}
	return ""
}
