package stage

import (
	"fmt"

	"github.com/parquet-go/parquet-go"

	"github.com/landfall/landfall/typemap"
)

const (
	// chunkCells is enough work to be worth waking other processors for.
	chunkCells = 48 << 10
	// maxRowBytes is BigQuery's limit for a Parquet row, the lowest of the three.
	maxRowBytes = 50_000_000
)

// chunk is a few thousand checked rows, column by column, on their way from the
// caller's goroutine to the encoder.
type chunk struct {
	dialect  typemap.Dialect
	columns  []chunkColumn
	rows     int
	capacity int
	bytes    int
}

type chunkColumn struct {
	cells []cell
	// ready is the kind whose values fit as they are, if there is one.
	ready         typemap.Kind
	present, null uint64 // the forms of its cells
	kind          parquet.Kind
	width         int // of a fixed-length array
	typemap.Column
}

func newChunk(schema typemap.Schema, dialect typemap.Dialect) *chunk {
	c := &chunk{dialect: dialect, capacity: max(chunkCells/len(schema), 256)}
	for i, column := range schema {
		physical := parquetNode(column.Type).Type()
		cc := chunkColumn{
			Column: column, kind: physical.Kind(), width: physical.Length(), ready: noKind,
			present: asCell(parquet.ZeroValue(physical.Kind()).Level(0, 1, i)).form, null: asCell(parquet.NullValue().Level(0, 0, i)).form,
		}
		if cc.kind != parquet.ByteArray && column.Type.Kind != typemap.Decimal {
			cc.ready = column.Type.Kind
		}
		c.columns = append(c.columns, cc)
	}
	return c
}

const noKind typemap.Kind = 0xFF

// add fits row to the schema and appends it. A bad row leaves nothing behind.
func (c *chunk) add(row typemap.Row) error {
	if len(row) != len(c.columns) {
		return &typemap.RowError{Code: typemap.CodeMalformed, Err: fmt.Errorf("%d values for %d columns", len(row), len(c.columns))}
	}
	if c.rows == len(c.columns[0].cells) {
		c.grow()
	}
	size := 8 * len(row)
	for i := range row {
		column := &c.columns[i]
		if row[i].Kind() == column.ready {
			column.cells[c.rows] = cell{number: uint64(row[i].Int64()), form: column.present} // a float's bits too
			continue
		}
		v, err := column.Fit(row[i], c.dialect)
		if err != nil {
			return err
		}
		column.cells[c.rows] = column.cell(v)
		size += len(v.Text())
	}
	if size > maxRowBytes {
		return &typemap.RowError{Code: typemap.CodeValue, Err: fmt.Errorf("a row of %d bytes is over the limit of %d", size, maxRowBytes)}
	}
	c.rows++
	c.bytes += size
	return nil
}

func (c *chunk) grow() {
	for i := range c.columns {
		c.columns[i].cells = append(c.columns[i].cells, make([]cell, min(3*c.rows+16, c.capacity-c.rows+1))...)
	}
}

// cell converts a fitted value.
func (c *chunkColumn) cell(v typemap.Value) cell {
	switch {
	case v.IsNull():
		return cell{form: c.null}
	case c.kind == parquet.ByteArray:
		return textCell(v.Text(), c.present)
	case c.kind == parquet.FixedLenByteArray:
		return cell{&twosComplement(v, c.width)[0], uint64(c.width), c.present}
	}
	return cell{number: uint64(v.Int64()), form: c.present}
}

func (c *chunk) column(i int) []parquet.Value { return asValues(c.columns[i].cells[:c.rows]) }

// repetitive guesses from a sample whether a dictionary would pay for a column.
func (c *chunk) repetitive(i int) bool {
	column := &c.columns[i]
	if column.kind != parquet.ByteArray && column.kind != parquet.Int64 && column.kind != parquet.Int32 {
		return false
	}
	type value struct {
		text   string
		number uint64
	}
	distinct, present := map[value]bool{}, 0
	for _, cell := range column.cells[:min(c.rows, 512)] {
		if cell.form == column.null {
			continue
		}
		v := value{number: cell.number}
		if column.kind == parquet.ByteArray {
			v.text = cell.text()
		}
		distinct[v], present = true, present+1
	}
	return 2*len(distinct) < present
}

func (c *chunk) reset() {
	for _, column := range c.columns {
		if column.kind == parquet.ByteArray {
			clear(column.cells) // lets go of the caller's strings
		}
	}
	c.rows, c.bytes = 0, 0
}
