package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/parquetread"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// parquetFile is an open file.
type parquetFile struct {
	*parquetread.File
	spool *infer.TempFile // a copy of a file that cannot seek
}

type randomAccess interface {
	io.ReaderAt
	io.Seeker
}

func (p *parquetFile) open(r io.Reader) (err error) {
	content, seeks := r.(randomAccess)
	if !seeks {
		if p.spool, err = infer.NewTempFile(); err != nil {
			return err
		}
		if _, err := io.Copy(p.spool, r); err != nil {
			return err
		}
		content = p.spool.From(0)
	}
	size, err := content.Seek(0, io.SeekEnd)
	if err == nil {
		p.File, err = parquetread.Open(content, size)
	}
	if err != nil {
		return fmt.Errorf("read as Parquet: %w", err)
	}
	return nil
}

func (p *parquetFile) close() { p.spool.Close() }

type parquetReader struct {
	parquetFile
	rows *typedRows
}

func newParquetReader(r io.Reader, layout *layout) (blockReader, error) {
	if layout.opts.whole {
		return nil, errors.New("a Parquet file has no payloads: read it with a schema")
	}
	p := new(parquetReader)
	err := p.open(r)
	if err != nil {
		return p, err
	}
	var names []string
	var fields []typedField
	for _, field := range p.Fields {
		names = append(names, field.Name)
		fields = append(fields, field)
	}
	p.rows, err = newTypedRows(names, fields, layout)
	return p, err
}

func (p *parquetReader) next() (*block.Block, error) {
	rows, err := p.Next()
	if err != nil {
		return nil, err
	}
	return p.rows.fill(rows), nil
}

// typedField is a column of a Parquet file, or of one of its records. Its methods are as in [parquetread.Field].
type typedField interface {
	block.Column
	Nested() bool
	ReadAs(typemap.Kind)
}

// typedRows puts the values of such fields in a layout's columns.
type typedRows struct {
	columns *columns
	names   []string
	fields  []typedField
	// placed has the fields in the schema's order, and nil where the file has none. It is not used if rows go one by one.
	placed   []block.Column
	oneByOne bool
	// hasShownMembers is true for the fields that have had a struct.
	hasShownMembers []bool
	block           *block.Block
}

func newTypedRows(names []string, fields []typedField, l *layout) (*typedRows, error) {
	p := &typedRows{columns: l.columns(), names: names, fields: fields, placed: make([]block.Column, len(l.schema)), block: l.table.NewBlock(l.schema)}
	p.block.Fields, p.hasShownMembers = p.fieldsAt, make([]bool, len(fields))
	h := header{names: names, declared: len(names), named: len(names)}
	if err := h.bind(p.columns); err != nil {
		return nil, err
	}
	h.markGiven(l)
	for i, position := range h.positions {
		field, batch := fields[i], l.table.Batch
		if batch != nil && field.Nested() && batch.Flattens(names[i], 0) {
			l.expectNoMembers(names[i])
		}
		if position == unnamed {
			return nil, errors.New("a column has no name")
		}
		if position == unplaced || position >= 0 && l.checked[position] || batch != nil && field.Nested() && batch.Flattens(names[i], 0) {
			p.oneByOne = true
		}
		if position < 0 {
			continue
		}
		t := l.schema[position].Type
		if field.Nested() && batch == nil && t.Kind != typemap.JSON && t.Kind != typemap.String && !t.Kind.Nested() {
			return nil, fmt.Errorf("column %q is a list, map or struct: declare it as json, array, struct or table, not %s", names[i], t)
		}
		field.ReadAs(t.Kind)
		p.placed[position] = field
		if l.hashesFloatsAsText(position) {
			p.placed[position] = floatsAsText{field}
		}
	}
	return p, nil
}

// hashesFloatsAsText reports whether a float must reach an inferred column's hash with the digits that an integer would.
func (l *layout) hashesFloatsAsText(position int) bool {
	c := &l.schema[position]
	return l.table.Inferred != nil && c.Type.Kind == typemap.String && l.table.Rules.WritesFloatsInFull(c.Name)
}

// floatsAsText is a field of such a column. No float is ever copied to text as it is.
type floatsAsText struct{ block.Column }

func (f floatsAsText) Value(row int) typemap.Value { return rules.FloatText(f.Column.Value(row)) }

// fill returns a block of the fields' next rows, which is good until the next call.
func (p *typedRows) fill(rows int) *block.Block {
	if !p.oneByOne {
		p.block.FillColumns(p.placed, rows)
		return p.block
	}
	p.block.Reset()
	p.block.FindMissingMembers(p.placed, rows)
	for row := range rows {
		p.block.AddOrSetAside(p.inferredRow(row))
	}
	return p.block
}

func (p *typedRows) inferredRow(index int) (row typemap.Row, bad *typemap.RowError) {
	c := p.columns
	row = make(typemap.Row, len(c.schema))
	for i, field := range p.fields {
		value := field.Value(index)
		if !p.hasShownMembers[i] && value.Kind() == typemap.Struct && c.table.Batch.Flattens(p.names[i], 0) {
			p.hasShownMembers[i] = true
			c.expectOtherMembers(p.names[i], value)
		}
		eachFlattened(c.table.Batch, p.names[i], value, 0, func(name string, v typemap.Value) {
			position, _ := c.find(name)
			var err error
			switch {
			case position == leftOut || v.IsNull(), position == unplaced && c.needsNoColumn(name, v):
				return
			case position == unplaced:
				bad = cmp.Or(bad, unplacedField(name))
				return
			case !row[position].IsNull():
				err = errors.New("two fields of the row name this column")
			case c.checked[position]:
				row[position], err = infer.Convert(c.schema[position].Type, v)
			case c.hashesFloatsAsText(position):
				row[position], err = block.Coerce(c.schema[position].Type, rules.FloatText(v))
			default:
				row[position], err = block.Coerce(c.schema[position].Type, v)
			}
			if c.given[position].Store(true); err != nil && bad == nil {
				bad = badValue(c.schema[position].Name, "", err)
			}
		})
	}
	return unlessBad(row, bad)
}

// eachFlattened calls take with a value, or with each member of a struct that the load flattens.
func eachFlattened(batch *infer.Batch, name string, v typemap.Value, depth int, take func(string, typemap.Value)) {
	if v.Kind() != typemap.Struct || !batch.Flattens(name, depth) {
		take(name, v)
		return
	}
	for inner, member := range v.Members() {
		eachFlattened(batch, name+"."+inner, member, depth+1, take)
	}
}

// valueSurveyor returns what notes one value of a Parquet file.
func valueSurveyor(batch *infer.Batch, survey *infer.Survey) func(name string, v typemap.Value) {
	witness := batch.NewWitness()
	return func(name string, v typemap.Value) {
		survey.Add(survey.Field(name), v)
		if witness != nil && (v.Kind().Nested() || v.Kind() == typemap.JSON) {
			witness.NoteNested(name, v)
		}
	}
}

// compareRow shows a survey the values of one row side by side, if it needs that.
func compareRow(batch *infer.Batch, survey *infer.Survey, names []string, valueOf func(field int) typemap.Value) {
	if !survey.Compares() {
		return
	}
	for i, name := range names {
		eachFlattened(batch, name, valueOf(i), 0, func(name string, v typemap.Value) {
			if !v.IsNull() {
				survey.Field(name).NoteText(v.String())
			}
		})
	}
	survey.EndRecord()
}

// surveyParquet stops as soon as it can: for most types one value says all.
func surveyParquet(ctx context.Context, r io.Reader, batch *infer.Batch) ([]*infer.Survey, error) {
	var file parquetFile
	defer file.close()
	if err := file.open(r); err != nil {
		return nil, err
	}
	s := batch.NewSurvey()
	s.Rows = file.Unread()
	for _, field := range file.Fields {
		if !field.Nested() || !batch.Flattens(field.Name, 0) {
			s.Field(field.Name)
		}
	}
	defer s.NoteAllTogether()
	add := valueSurveyor(batch, s)
	for len(file.Fields) > 0 {
		rows, err := file.Next()
		if err = cmp.Or(err, context.Cause(ctx), s.Err()); err != nil {
			return []*infer.Survey{s}, err
		}
		unsettled := slices.DeleteFunc(slices.Clone(file.Fields), func(field *parquetread.Field) (settled bool) {
			uniform := field.Uniform(batch.IsRoomy(field.Name)) && !batch.HasLength(field.Name)
			for row := 0; row < rows && !settled; row++ {
				v := field.Value(row)
				eachFlattened(batch, field.Name, v, 0, add)
				settled = !v.IsNull() && v.Kind() <= typemap.Table && uniform
			}
			return settled
		})
		if !s.Compares() {
			file.Fields = unsettled
			continue
		}
		var names []string
		for _, field := range file.Fields {
			names = append(names, field.Name)
		}
		for row := range rows {
			compareRow(batch, s, names, func(field int) typemap.Value { return file.Fields[field].Value(row) })
		}
	}
	return []*infer.Survey{s}, nil
}
