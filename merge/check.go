package merge

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// Check is a test of a batch before it commits. Make one with [MinRows],
// [NotNull], [Unique], [InRange], [CustomCheck] or [SomeRowChanges].
type Check struct {
	// Name stands for the check in results and errors.
	Name string
	// Warn lets the load commit although the check fails.
	Warn bool

	// One of these counts the violations: from the load's counts, or in the staging table.
	fromCounts func(Counts) int64
	query      func(b *Builder, batch string) (string, error)
	custom     bool
	// judgesNoRows is true of a query that could find a fault in a batch with no rows.
	judgesNoRows bool

	uniqueColumns
}

// uniqueColumns holds those of a [Unique] check, for a load that would commit in parts.
type uniqueColumns = sealed.Box[[]string]

// Select returns a query for the rows at fault in any table with the schema's
// columns, which from names in SQL. It is empty for a check that needs a load: one
// of counts, or a custom one.
func (c Check) Select(dialect typemap.Dialect, schema typemap.Schema, from string) (string, error) {
	if c.query == nil || c.custom {
		return "", nil
	}
	schema = slices.Clone(schema)
	for i := range schema {
		schema[i].Partial = false
	}
	return c.query(overColumns(Spec{Dialect: dialect, Schema: schema}), from)
}

// Warning returns the check with Warn set.
func (c Check) Warning() Check {
	c.Warn = true
	return c
}

// MinRows requires at least n rows that are not rejected.
func MinRows(n int64) Check {
	return Check{Name: fmt.Sprintf("at least %d rows", n), fromCounts: func(c Counts) int64 { return max(0, n-c.Read+c.Rejected) }}
}

// SomeRowChanges fails if rows were sent and none changed the target, as when a
// source's version column has stopped moving.
func SomeRowChanges() Check {
	return Check{Name: "some row changes", fromCounts: func(c Counts) int64 {
		if c.Inserted+c.Updated+c.Deleted+c.Removed > 0 {
			return 0
		}
		return c.Read
	}}
}

// NotNull requires a value in a column, except in deletes and where it is left unchanged.
func NotNull(column string) Check {
	return rowCheck(column+" is not null", column, func(b *Builder, c typemap.Column) (string, error) {
		return sqltext.And(b.ident(c)+" IS NULL", sqltext.When(c.Partial, "NOT "+b.ident(b.unchangedFlag(c)))), nil
	})
}

// InRange requires a column's values to lie from low to high, which are written
// as [typemap.Type.Parse] reads them. Either may be empty. NULL passes, and NaN does not.
// Numbers are refused as the bounds of a text column, unless one has a zero in front, as a code does.
func InRange(column, low, high string) Check {
	return rowCheck(fmt.Sprintf("%s is in [%s, %s]", column, low, high), column, func(b *Builder, c typemap.Column) (string, error) {
		if kind := b.asDeclared(c).Type.Kind; low == "" && high == "" || kind == typemap.JSON || kind.Nested() {
			return "", errors.New("a range needs a bound, and a column that is not JSON or nested")
		}
		if c.Type.Kind == typemap.String && isNumberOrEmpty(low) && isNumberOrEmpty(high) {
			return "", fmt.Errorf("the bounds are numbers and the column %q is text, in which 100000 comes before 900: "+
				"declare it as a number, or compare it in a CustomCheck", c.Name)
		}
		bounds := []string{low, high}
		if c.Type.Kind == typemap.Float64 && high == "" { // DuckDB and Snowflake put NaN above every number
			bounds[1] = "Inf"
		}
		var inside []string
		for i, text := range bounds {
			if text == "" {
				continue
			}
			bound, err := c.Type.Parse(text)
			if err != nil {
				return "", err
			}
			inside = append(inside, b.ident(c)+[]string{" >= ", " <= "}[i]+b.sql.Literal(bound))
		}
		return "NOT (" + sqltext.And(inside...) + ")", nil
	})
}

func isNumberOrEmpty(bound string) bool {
	return regexp.MustCompile(`^([-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?)?$`).MatchString(bound)
}

func rowCheck(name, column string, violated func(*Builder, typemap.Column) (string, error)) Check {
	return Check{Name: name, query: func(b *Builder, batch string) (string, error) {
		found, err := b.lookUp("column", []string{column})
		if err != nil {
			return "", err
		}
		condition, err := violated(b, found[0])
		live := sqltext.Clause("NOT", b.isSet(staged, b.hardDelete))
		return "SELECT 1 AS _lf_one FROM " + batch + " AS " + staged + " WHERE " + sqltext.And(condition, live), err
	}}
}

// Unique requires that no two rows of the batch share the columns' values. A row
// with a NULL among them passes. It cannot see across checkpoints, so a load whose
// checkpoints could part two such rows is refused, unless the check is a warning.
func Unique(columns ...string) Check {
	check := Check{Name: strings.Join(columns, ", ") + " is unique", query: func(b *Builder, batch string) (string, error) {
		found, err := b.columns("column", columns, comparableKinds()...)
		if len(columns) == 0 {
			err = errors.New("name a column")
		}
		present := sqltext.Each(found, func(c typemap.Column) string { return b.ident(c) + " IS NOT NULL" })
		return fmt.Sprintf("SELECT 1 AS _lf_one FROM %s AS %s WHERE %s GROUP BY %s HAVING COUNT(*) > 1", batch, staged, sqltext.And(present...), b.idents(found)), err
	}}
	check.uniqueColumns = sealed.Seal(columns)
	return check
}

// CustomCheck fails for each row of a query. In it, {batch} stands for the staging
// table, whose JSON and nested columns are text, and {target} for the target before the load.
// It also judges a load that has no good rows, as a control total must.
func CustomCheck(name, query string) Check {
	return Check{Name: name, custom: true, judgesNoRows: !onlyFiltersBatch(query), query: func(b *Builder, batch string) (string, error) {
		text := strings.TrimRight(query, "; \t\r\n")
		if text == "" {
			return "", errors.New("the query is empty")
		}
		return strings.NewReplacer("{batch}", batch, "{target}", b.targetOfCheck(text)).Replace(text), nil
	}}
}

// onlyFiltersBatch reports whether a query surely returns nothing for an empty batch. If in doubt it says no.
// A table that has yet to infer its columns can run no query, and passes only such a check.
func onlyFiltersBatch(query string) bool {
	selectsPlainly := regexp.MustCompile(`(?i)^\s*SELECT\s[^()]*\sFROM\s+\{batch\}`)
	addsRows := regexp.MustCompile(`(?i)\b(HAVING|UNION|EXCEPT|MINUS|RIGHT|FULL|OUTER|POSITIONAL|ROLLUP|CUBE|GROUPING|GROUP|ORDER)\b`)
	return selectsPlainly.MatchString(query) && !addsRows.MatchString(query)
}

// checkList builds the query for a list of checks.
type checkList struct {
	b      *Builder
	checks []Check
}

func (p planner) Checks(checks ...Check) (checkList, error) {
	b := p.Builder
	for _, c := range checks {
		err := errors.New("make it with a function of package merge")
		if c.query != nil {
			_, err = c.query(b, "")
		} else if c.fromCounts != nil {
			err = nil
		}
		if err != nil {
			return checkList{}, fmt.Errorf("check %q: %w", c.Name, err)
		}
	}
	return checkList{b: b, checks: append([]Check(nil), checks...)}, nil
}

// Query returns one query for all the checks that read the staging table, or
// false if there are none.
func (cs checkList) Query(staging Name) (Query, bool) { return cs.queryOver(cs.b.table(staging)) }

// QueryWithoutCopies is Query for a batch that holds some rows several times, under one position.
func (cs checkList) QueryWithoutCopies(staging Name) (Query, bool) {
	position := cs.b.sql.Ident(positionColumn)
	return cs.queryWith(fmt.Sprintf("SELECT * FROM %s QUALIFY ROW_NUMBER() OVER (PARTITION BY %s ORDER BY %[2]s) = 1", cs.b.table(staging), position))
}

// QueryOfNoRows is Query for a batch that has no rows, and so no staging table. It returns false if no check could fail for that.
func (cs checkList) QueryOfNoRows() (Query, bool) {
	columns := sqltext.Each(cs.b.StagingSchema(), func(c typemap.Column) string {
		if c.Type.Kind == typemap.JSON {
			c.Type.Kind = typemap.String
		}
		return cs.b.sql.Cast("NULL", c.Type) + " AS " + cs.b.ident(c)
	})
	q, _ := cs.queryWith("SELECT " + sqltext.List(columns...) + " LIMIT 0")
	return q, slices.ContainsFunc(cs.checks, func(c Check) bool { return c.judgesNoRows })
}

// queryWith takes the query of the batch's rows.
func (cs checkList) queryWith(rows string) (Query, bool) {
	const batch = "_lf_batch"
	q, asks := cs.queryOver(batch)
	q.SQL = sqltext.Lines("WITH "+batch+" AS ("+rows+")", q.SQL)
	return q, asks
}

func (cs checkList) queryOver(batch string) (Query, bool) {
	q := Query{Step: StepCheck}
	var counts []string
	for _, c := range cs.checks {
		if c.query != nil {
			violations, _ := c.query(cs.b, batch) // planner.Checks saw no error
			counts = append(counts, "(SELECT COUNT(*) FROM (\n"+violations+"\n) AS _lf_violations)")
			q.Columns = append(q.Columns, typemap.Type{Kind: typemap.Int64})
		}
	}
	q.SQL = "SELECT\n" + strings.Join(counts, ",\n")
	return q, counts != nil
}

// Violation is a check that a batch failed.
type Violation struct {
	Check string `json:"check"`
	// Count is how many rows, or for [Unique] values, are at fault or missing.
	Count int64 `json:"count"`
	Warn  bool  `json:"warn,omitzero"`
}

// Violations takes the row of Query, and the counts of the whole load.
// Either may be nil, which passes over the checks that need it.
func (cs checkList) Violations(answer typemap.Row, counts *Counts) (found []Violation) {
	for _, c := range cs.checks {
		var n int64
		switch {
		case c.query != nil && len(answer) > 0:
			n, answer = answer[0].Int64(), answer[1:]
		case c.fromCounts != nil && counts != nil:
			n = c.fromCounts(*counts)
		}
		if n > 0 {
			found = append(found, Violation{Check: cmp.Or(c.Name, "unnamed"), Count: n, Warn: c.Warn})
		}
	}
	return found
}
