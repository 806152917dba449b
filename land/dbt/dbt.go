// Package dbt writes the files that bring a landed table into a dbt project: its
// source with freshness, a staging model, and tests. They are for dbt 1.10 or later.
package dbt

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Options adds to a table's definition. Nil gives the defaults.
type Options struct {
	// Source names the dbt source. The default is the table's schema.
	Source string
	// Model names the staging model. The default is "stg_" and the table's name.
	Model string
	// Latest types the payloads of a raw table, which needs it. Its Dialect and Text
	// are filled in from the table. Its Unreadable column gets a test that warns.
	Latest *merge.Latest
	// Checks become tests of the model, as the table's own do unless it is raw. Checks
	// of counts and custom ones are left out.
	Checks []merge.Check
}

// File is a file of a dbt project. Its path is relative, with slashes.
type File struct{ Path, Content string }

// These stand for dbt's references until what a user wrote has been hidden from Jinja.
const (
	sourceHole  = "\x00source"
	parentHole  = "\x00parent"
	modelHole   = "\x00model"
	warningHole = "\x00warning"
)

// model is the staging model of a table.
type model struct {
	land.Definition
	opts    Options
	sql     sqltext.Syntax
	builder *loadsql.Builder

	query   string
	columns typemap.Schema
	key     []string
	// live is the condition for a row to be in the model, or empty if all are.
	live string
	// parent is nil unless the table is a child.
	parent *model
}

// Files returns the files for a table. The model has one row for each live key: the
// latest payload of a raw table, and the current row of a history. Each child table has
// a model too, with the children of those rows.
func Files(table land.Definition, opts *Options) ([]File, error) {
	m := &model{Definition: table, opts: *cmp.Or(opts, &Options{}), sql: sqltext.Syntax{Dialect: table.Dialect}}
	m.opts.Source, m.opts.Model = cmp.Or(m.opts.Source, table.Target.Schema), cmp.Or(m.opts.Model, "stg_"+table.Target.Table)
	files, err := m.files()
	if err != nil {
		return nil, fmt.Errorf("dbt %s: %w", table.Target, err)
	}
	return files, nil
}

func (m *model) files() (_ []File, err error) {
	if m.Schema == nil {
		return nil, errors.New("its columns are inferred: give the definition a Schema, such as that of a load's result")
	}
	if m.builder, err = loadsql.New(m.Spec); err != nil {
		return nil, err
	}
	if err := m.design(); err != nil {
		return nil, err
	}
	models := append([]*model{m}, m.children()...)
	files := []File{{m.path(".yml"), m.properties(models)}}
	for _, each := range models {
		tests, err := each.singularTests()
		if err := cmp.Or(err, each.checkText()); err != nil {
			return nil, err
		}
		own := append([]File{{each.path(".sql"), each.query}}, tests...)
		each.fillIn(own)
		files = append(files, own...)
	}
	return files, nil
}

func (m *model) path(extension string) string {
	return "models/staging/" + m.opts.Source + "/" + m.opts.Model + extension
}

func (m *model) design() (err error) {
	var hardDelete string
	switch mode := m.Mode.(type) {
	case merge.Raw:
		if m.opts.Latest == nil {
			return errors.New("a raw table needs Options.Latest")
		}
		latest := *m.opts.Latest
		latest.Dialect, latest.Text = m.Dialect, mode.Text
		m.columns, m.key, m.Checks = except(latest.Schema, latest.Deleted), latest.Key, nil
		latest.Unreadable = cmp.Or(latest.Unreadable, sqltext.UnreadableColumn)
		m.opts.Latest = &latest
		m.columns = append(m.columns, typemap.Column{
			Name: latest.Unreadable, Type: typemap.Type{Kind: typemap.String},
			Description: "The columns whose value in the payload could not be cast exactly.",
		})
		m.query, err = latest.Select(sourceHole)
		return err
	case merge.Upsert:
		if m.key, hardDelete = mode.Key, mode.HardDelete; mode.SoftDelete != "" {
			m.live = "NOT COALESCE(" + m.sql.Ident(mode.SoftDelete) + ", FALSE)"
		}
	case merge.History:
		m.key, hardDelete, m.live = mode.Key, mode.Deleted, m.sql.Ident(cmp.Or(mode.IsCurrent, "_is_current"))
	case merge.Append:
		if m.key = mode.Key; len(m.key) > 0 && m.Cursor != "" && !slices.Contains(m.key, m.Cursor) {
			m.key = append(slices.Clone(m.key), m.Cursor)
		}
	}
	if m.opts.Latest != nil {
		return errors.New("only a raw table takes Options.Latest")
	}
	m.columns = except(m.Schema, hardDelete)
	if children := m.builder.Layout().Children; children != nil && len(m.key) == 0 { // they join on a column that Landfall adds
		m.columns = append(m.columns, children[0].Spec.Schema[0])
	}
	m.selectColumns()
	return nil
}

func (m *model) selectColumns() {
	var names []string
	for _, c := range nested.Flatten(m.columns) {
		names = append(names, m.sql.Ident(c.Name))
	}
	// Without an alias, BigQuery takes a column that is named as its table for the whole row.
	m.query = "SELECT\n  " + strings.Join(names, ",\n  ") + "\nFROM " + sourceHole + " AS _lf_source" + sqltext.When(m.live != "", "\nWHERE "+m.live)
}

func except(schema typemap.Schema, name string) typemap.Schema {
	return slices.DeleteFunc(slices.Clone(schema), func(c typemap.Column) bool { return strings.EqualFold(c.Name, name) })
}

// singularTests are those that dbt has no generic test for without a package.
func (m *model) singularTests() (files []File, _ error) {
	checks := slices.Concat(m.Checks, m.opts.Checks)
	if len(m.key) > 1 {
		checks = append(checks, merge.Unique(m.key...))
	}
	for _, c := range nested.Flatten(m.columns) {
		if !m.dbtCanQuote(c.Name) {
			for _, test := range m.columnTests(c) {
				checks = append(checks, test.check)
			}
		}
	}
	for _, c := range checks {
		query, err := c.Select(m.Dialect, m.columns, modelHole)
		if err != nil {
			return nil, fmt.Errorf("check %q: %w", c.Name, err)
		}
		if query == "" {
			continue
		}
		if c.Warn {
			query = warningHole + "\n" + query
		}
		words := strings.Trim(regexp.MustCompile(`\W+`).ReplaceAllString(strings.ToLower(c.Name), "_"), "_")
		files = append(files, File{fmt.Sprintf("tests/%s_%d_%.60s.sql", m.opts.Model, len(files)+1, words), query})
	}
	if latest := m.opts.Latest; latest != nil {
		query := warningHole + "\nSELECT * FROM " + modelHole + " AS _lf_model WHERE " + m.sql.Ident(latest.Unreadable) + " IS NOT NULL"
		files = append(files, File{"tests/" + m.opts.Model + "_is_readable.sql", query})
	}
	return files, nil
}

// dbtCanQuote reports whether a name needs no escapes, as dbt only puts quotes around it.
func (m *model) dbtCanQuote(name string) bool {
	return len(m.sql.Ident(name)) == len(m.sql.StoredName(name))+len(`""`)
}

// checkText refuses what cannot reach dbt unaltered.
func (m *model) checkText() error {
	for _, name := range []string{m.opts.Source, m.opts.Model, m.Target.Table} {
		if !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(name) {
			return fmt.Errorf("the name %q must be letters, digits and underscores", name)
		}
	}
	for _, name := range []string{m.Target.Catalog, m.Target.Schema} {
		if !m.dbtCanQuote(name) {
			return fmt.Errorf("dbt cannot quote the name %q", name)
		}
	}
	for _, c := range m.columns {
		if !utf8.ValidString(c.Description) {
			return fmt.Errorf("column %q: its description must be UTF-8", c.Name)
		}
	}
	return nil
}

// fillIn turns SQL into templates.
func (m *model) fillIn(files []File) {
	references := strings.NewReplacer(
		sourceHole, fmt.Sprintf("{{ source('%s', '%s') }}", m.opts.Source, m.Target.Table),
		parentHole, fmt.Sprintf("{{ source('%s', '%s') }}", m.opts.Source, cmp.Or(m.parent, m).Target.Table),
		modelHole, fmt.Sprintf("{{ ref('%s') }}", m.opts.Model),
		warningHole, "{{ config(severity='warn') }}")
	for i, file := range files {
		files[i].Content = references.Replace(verbatim(file.Content)) + "\n"
	}
}
