package dbt

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// stored quotes a name for YAML, in the case that the warehouse has it in.
func (m *model) stored(name string) string {
	return yamlText(m.sql.StoredName(name))
}

func description(indent, text string) string {
	return sqltext.When(text != "", indent+"description: "+yamlText(text)+"\n")
}

func (m *model) properties(models []*model) string {
	schema := m.stored(m.Target.Schema)
	if m.Target.Schema == "" {
		schema = `"{{ target.schema }}"` // or dbt would take the source's name for it
	}
	var y strings.Builder
	fmt.Fprintf(&y, `version: 2

sources:
  - name: %q
    database: %s
    schema: %s
    quoting: {database: true, schema: true, identifier: true}
    tables:
`, m.opts.Source, m.stored(m.Target.Catalog), schema)
	for _, each := range models {
		fmt.Fprintf(&y, "      - name: %q\n        identifier: %s\n", each.Target.Table, m.stored(each.Target.Table))
		y.WriteString(description("        ", each.Table.Description) + each.freshness())
	}
	y.WriteString("\nmodels:\n")
	for _, each := range models {
		each.describe(&y)
	}
	return y.String()
}

func (m *model) describe(y *strings.Builder) {
	fmt.Fprintf(y, "  - name: %q\n%s    columns:\n", m.opts.Model, description("    ", m.Table.Description))
	for _, c := range nested.Flatten(m.columns) {
		fmt.Fprintf(y, "      - name: %s\n%s        quote: true\n", m.stored(c.Name), description("        ", c.Description))
		if tests := m.columnTests(c); tests != nil && m.dbtCanQuote(c.Name) {
			fmt.Fprintf(y, "        data_tests: [%s]\n", sqltext.List(sqltext.Each(tests, func(t columnTest) string { return t.generic })...))
		}
	}
}

// columnTest is one of dbt's generic tests, and the check that does the same.
type columnTest struct {
	generic string
	check   merge.Check
}

func (m *model) columnTests(c typemap.Column) (tests []columnTest) {
	inKey := slices.ContainsFunc(m.key, func(name string) bool { return strings.EqualFold(name, c.Name) })
	if inKey && len(m.key) == 1 {
		tests = append(tests, columnTest{"unique", merge.Unique(c.Name)})
	}
	if inKey || c.Required {
		tests = append(tests, columnTest{"not_null", merge.NotNull(c.Name)})
	}
	return tests
}

// freshness asks the ledger, which is small, and also knows of loads that changed no row.
func (m *model) freshness() string {
	if m.Freshness == 0 {
		return ""
	}
	ledger, q := m.builder.LedgerName(), m.sql.Ident
	loads := fmt.Sprintf("FROM %s WHERE %s IN ('%s', '%s')",
		m.sql.Path(ledger.Catalog, ledger.Schema, ledger.Table), q("kind"), merge.KindLoad, merge.KindCheckpoint)
	// A backfill or a correction does not show that the pipeline runs, so it counts only if there is nothing else.
	query := fmt.Sprintf("SELECT COALESCE(MAX(CASE WHEN %s NOT LIKE %s THEN %s END), MAX(%[3]s)) %s",
		q("state"), m.sql.String(`%"backfill":true%`), q("committed_at"), loads)
	return fmt.Sprintf(`        config:
          loaded_at_query: %s
          freshness:
            error_after: {count: %.0f, period: minute}
`, yamlText(query), math.Ceil(m.Freshness.Minutes()))
}
