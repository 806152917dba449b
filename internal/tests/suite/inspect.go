package suite

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/jsonform"
	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func (x target) spec() merge.Spec {
	return merge.Spec{
		Dialect: x.warehouse.Dialect(), Target: x.name, Schema: x.opts.Schema, Mode: x.opts.Mode,
		Partition: x.opts.Partition, Cursor: x.opts.Cursor.Column, StampLoadID: x.opts.StampLoadID,
		Bookkeeping: x.opts.Bookkeeping,
	}
}

func (x target) builder() *loadsql.Builder {
	x.Helper()
	b, err := loadsql.New(x.spec())
	x.must(err)
	return b
}

// storedColumns are the declared columns that the target keeps.
func (x target) storedColumns() typemap.Schema {
	return slices.DeleteFunc(x.builder().TargetSchema(), func(c typemap.Column) bool { return x.opts.Schema.Index(c.Name) < 0 })
}

// read returns some of the target's columns. A target that does not exist has no rows.
func (x target) read(columns typemap.Schema) []string {
	x.Helper()
	b := x.builder()
	return x.selectLines(upkeep.SelectAll(x.warehouse.Dialect(), x.name, x.opts.Partition, b.TargetSchema()), b.TargetSchema(), columns)
}

func (e env) selectLines(query merge.Query, all, columns typemap.Schema) (lines []string) {
	e.Helper()
	err := e.directly(func(ctx context.Context, s driver.Session) error {
		rows, err := rowset.Collect(s.Query(ctx, query))
		for _, row := range rows {
			var cells []string
			for _, c := range columns {
				cells = append(cells, formatCell(row[all.Index(c.Name)]))
			}
			lines = append(lines, line(cells...))
		}
		return err
	})
	if !errors.Is(err, land.ErrNotFound) {
		e.must(err)
	}
	return lines
}

// expectRows checks all that the target holds, in any order.
func (x target) expectRows(want ...string) {
	x.Helper()
	x.expectColumns(x.storedColumns(), want)
}

// expectStampedRows takes lines that end in the ID of the load that wrote them.
func (x target) expectStampedRows(want ...string) {
	x.Helper()
	x.expectColumns(append(x.storedColumns(), typemap.Column{Name: "_load_id"}), want)
}

// expectNamed checks some columns, which may be ones that Landfall adds.
func (x target) expectNamed(names string, want ...string) {
	x.Helper()
	x.expectColumns(columnsOf(x.builder().TargetSchema(), names), want)
}

func columnsOf(all typemap.Schema, names string) (columns typemap.Schema) {
	for name := range strings.SplitSeq(names, separator) {
		columns = append(columns, all[all.Index(name)])
	}
	return columns
}

// other is a table that the target's loads do not land in, for reading.
func (x target) other(name merge.Name, schema typemap.Schema) target {
	x.name, x.opts = name, land.Options{Schema: schema, Mode: merge.Replace{}}
	return x
}

// expectRejects checks some columns of the reject table.
func (x target) expectRejects(names string, want ...string) {
	x.Helper()
	journal := upkeep.Of(x.spec(), x.builder()).Rejects()
	got := x.selectLines(upkeep.SelectAll(journal.Dialect, journal.Name, merge.Partition{}, journal.Schema), journal.Schema, columnsOf(journal.Schema, names))
	expect(x.env, "rejects", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func (x target) expectColumns(columns typemap.Schema, want []string) {
	x.Helper()
	normal := func(lines []string) []string {
		lines = slices.Clone(lines)
		for i := range lines {
			if lines[i] = x.asStored(columns, lines[i]); x.warehouse.Dialect() != typemap.DuckDB { // only DuckDB keeps a document's text
				lines[i] = byMeaning(columns, lines[i])
			}
		}
		slices.Sort(lines)
		return lines
	}
	expect(x.env, "rows of "+line(columns.Names()...), normal(x.read(columns)), normal(want))
}

// form is how the warehouse holds the members of arrays and structs.
func (e env) form() rowset.Form {
	if e.warehouse.Dialect() == typemap.DuckDB {
		return rowset.Form{JSON: func(text string) string { return text }}
	}
	return rowset.Form{NullIsEmpty: !e.syntax().StoresNullArrays(), JSON: jsonform.Canonical}
}

// asStored respells a line's arrays and structs, which may leave out their NULL fields.
func (e env) asStored(columns typemap.Schema, text string) string {
	e.Helper()
	cells, row := strings.Split(text, separator), parseRow(text)
	for i, c := range columns[:min(len(columns), len(cells))] {
		if c.Type.Kind.Nested() {
			v, err := c.Type.Fit(row[i])
			e.must(err)
			cells[i] = e.form().Of(c.Type, v).String()
		}
	}
	return line(cells...)
}

func (x target) expectWatermark(want watermark.Mark) {
	x.Helper()
	got, err := x.hooked().open().Watermark(x.Context())
	x.must(err)
	expect(x.env, "watermark", got.String(), want.String())
}

func (x target) expectNoTable(name merge.Name) {
	x.Helper()
	err := x.directly(func(ctx context.Context, s driver.Session) error {
		_, err := s.Describe(ctx, name)
		return err
	})
	if !errors.Is(err, land.ErrNotFound) {
		x.Fatalf("describing %s gave error %v, want %q", name, err, land.ErrNotFound)
	}
}

// expectNothingWritten checks that there is no target, ledger or file.
func (x target) expectNothingWritten() {
	x.Helper()
	x.expectNoTable(x.name)
	x.expectNoTable(x.builder().LedgerName())
	x.expectNoFiles()
}

func (x target) expectNoFiles() {
	x.Helper()
	expect(x.env, "staged files", x.files(), nil)
}

// files lists the target's staged files, sorted by name.
func (x target) files() (names []string) {
	x.Helper()
	x.must(x.directly(func(ctx context.Context, s driver.Session) error {
		objects, err := s.Store().List(ctx, "")
		for _, object := range objects {
			if strings.Contains(object.Name, x.name.Table+"/") || strings.Contains(object.Name, x.name.Table+"__") {
				names = append(names, object.Name)
			}
		}
		return err
	}))
	return names
}
