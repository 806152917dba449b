package upkeep

import (
	"time"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// HighestStaged returns the query for a column's highest value in a staging table. Of times, it leaves out those past a limit.
func (t Target) HighestStaged(staging merge.Name, column typemap.Column, limit time.Time) merge.Query {
	return t.Highest(column, t.from(staging, t.upTo(column, limit)))
}

// Highest returns the query for a column's highest value among the rows of a FROM clause.
func (t Target) Highest(column typemap.Column, from string) merge.Query {
	return merge.Query{Step: stepPreflight, Columns: []typemap.Type{column.Type}, SQL: "SELECT MAX(" + t.ref(column.Name) + ") " + from}
}

func (t Target) upTo(column typemap.Column, limit time.Time) string {
	return t.NotPast(t.ref(column.Name), column.Type.Kind, limit)
}

// NotPast returns a condition on a value. It is empty for a zero limit, and for a kind that is no time.
func (t Target) NotPast(value string, kind typemap.Kind, limit time.Time) string {
	isTime := kind == typemap.Timestamp || kind == typemap.DateTime || kind == typemap.Date
	return sqltext.When(isTime && !limit.IsZero(), value+" <= "+t.sql.Literal(timeValue(kind, limit.UTC())))
}

// CountFrom returns the query for how many of the target's rows have at least a value in a column.
func (t Target) CountFrom(column string, least typemap.Value) merge.Query {
	return counts(merge.StepCount, t.fromTarget(t.ref(column)+" >= "+t.sql.Literal(least)))
}

// CountStamped returns the query for how many of the target's rows name a load.
func (t Target) CountStamped() merge.Query {
	return counts(merge.StepCount, t.fromTarget(t.ref(sqltext.LoadIDColumn)+" IS NOT NULL"))
}
