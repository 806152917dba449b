package reconcile

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/civil"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

const step = "reconcile"

// Equal reports whether both sides have the same count and sums.
func (d Day) Equal() bool {
	return d.Left.Rows == d.Right.Rows && maps.EqualFunc(d.Left.Sums, d.Right.Sums, decimal.Decimal.Equal)
}

func (t table) from() string {
	conditions := []string{"TRUE"}
	if t.Where != "" {
		conditions = append(conditions, "("+t.Where+"\n)")
	}
	if t.Day != "" {
		day := t.sql.Ident(t.Day)
		// Always true, but it satisfies BigQuery's require_partition_filter.
		conditions = append(conditions, fmt.Sprintf("(%[1]s IS NULL OR %[1]s IS NOT NULL)", day))
		if !t.From.IsZero() {
			conditions = append(conditions, day+" >= "+t.startOf(t.From))
		}
		if !t.Until.IsZero() {
			conditions = append(conditions, day+" < "+t.startOf(t.Until))
		}
	}
	// BigQuery would take a column that is named as its table for the whole row. Any other table keeps its name, which Where may use.
	alias := sqltext.When(t.Schema.Index(t.name.Table) >= 0, " AS _lf_table")
	return "FROM " + t.sql.Path(t.name.Catalog, t.name.Schema, t.name.Table) + alias + "\nWHERE " + strings.Join(conditions, " AND ")
}

func (t table) startOf(day civil.Date) string {
	switch {
	case t.is(t.Day, typemap.Date):
		return t.sql.Literal(typemap.DateValue(day))
	case t.is(t.Day, typemap.DateTime):
		return t.sql.Literal(typemap.DateTimeValue(civil.DateTime{Date: day}))
	}
	return t.sql.Literal(typemap.TimestampValue(day.In(time.UTC)))
}

func (t table) date() string {
	day := t.sql.Ident(t.Day)
	switch {
	case t.Day == "":
		day = "NULL"
	case t.is(t.Day, typemap.Timestamp):
		day = t.sql.InUTC(day)
	}
	return "CAST(" + day + " AS DATE)"
}

func (t table) totals(ctx context.Context) (map[civil.Date]Total, error) {
	q := merge.Query{Step: step, Columns: []typemap.Type{{Kind: typemap.Date}, {Kind: typemap.Int64}}}
	var summed []string
	selected := t.date() + ", COUNT(*)"
	for _, c := range t.Schema {
		value := t.sql.Ident(c.Name)
		switch {
		case slices.ContainsFunc(t.Key, func(name string) bool { return strings.EqualFold(name, c.Name) }):
			continue
		case c.Type.Kind == typemap.Int64:
			value = t.sql.Cast(value, typemap.Type{Kind: typemap.Decimal, Precision: 29}) // BigQuery's sum would overflow
		case c.Type.Kind != typemap.Decimal:
			continue
		}
		summed, selected = append(summed, c.Name), selected+", SUM("+value+")"
		q.Columns = append(q.Columns, typemap.Type{Kind: typemap.Decimal, Precision: max(38, c.Type.Precision), Scale: c.Type.Scale})
	}
	q.SQL = "SELECT " + selected + "\n" + t.from() + "\nGROUP BY 1"
	totals := map[civil.Date]Total{}
	for row, err := range t.session.Query(ctx, q) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.name, err)
		}
		var day civil.Date
		if !row[0].IsNull() {
			day = civil.DateOf(row[0].Time())
		}
		totals[day] = Total{Rows: row[1].Int64(), Sums: map[string]decimal.Decimal{}}
		for i, name := range summed {
			if sum := row[2+i]; !sum.IsNull() {
				totals[day].Sums[name] = sum.Decimal()
			}
		}
	}
	return totals, nil
}

func compareTotals(ctx context.Context, left, right table) (days []Day, _ error) {
	l, err := left.totals(ctx)
	if err != nil {
		return nil, err
	}
	r, err := right.totals(ctx)
	if err != nil {
		return nil, err
	}
	dates := slices.AppendSeq(slices.Collect(maps.Keys(l)), maps.Keys(r))
	slices.SortFunc(dates, civil.Date.Compare)
	for _, date := range slices.Compact(dates) {
		days = append(days, Day{date, Pair[Total]{l[date], r[date]}})
	}
	return days, nil
}
