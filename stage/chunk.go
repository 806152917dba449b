package stage

import (
	"fmt"

	"github.com/parquet-go/parquet-go"

	"github.com/landfall/landfall/typemap"
)

const (
	chunkCells = 48 << 10
	// maxRowBytes is BigQuery's limit for a Parquet row, the lowest of the three.
	maxRowBytes = 50_000_000
)

// chunk is a few thousand checked rows, column by column, on their way from the
// caller's goroutine to the encoder.
type chunk struct {
	schema   typemap.Schema
	dialect  typemap.Dialect
	storage  []storage
	columns  [][]parquet.Value
	rows     int
	capacity int
	bytes    int
}

func newChunk(schema typemap.Schema, dialect typemap.Dialect) *chunk {
	c := &chunk{
		schema: schema, dialect: dialect,
		columns:  make([][]parquet.Value, len(schema)),
		capacity: max(chunkCells/len(schema), 64),
	}
	for _, column := range schema {
		c.storage = append(c.storage, storageOf(column.Type))
	}
	return c
}

// add fits row to the schema and appends it. A bad row leaves nothing behind.
func (c *chunk) add(row typemap.Row) error {
	if len(row) != len(c.schema) {
		return &typemap.RowError{Code: typemap.CodeMalformed, Err: fmt.Errorf("%d values for %d columns", len(row), len(c.schema))}
	}
	size := 8 * len(row)
	for i := range row {
		v, err := c.schema[i].Fit(row[i], c.dialect)
		if err != nil {
			return err
		}
		cell := parquet.NullValue().Level(0, 0, i)
		if !v.IsNull() {
			cell = c.storage[i].value(v).Level(0, 1, i)
		}
		c.columns[i] = append(c.columns[i][:c.rows], cell)
		size += len(v.Text())
	}
	if size > maxRowBytes {
		return &typemap.RowError{Code: typemap.CodeValue, Err: fmt.Errorf("a row of %d bytes is over the limit of %d", size, maxRowBytes)}
	}
	c.rows++
	c.bytes += size
	return nil
}

func (c *chunk) column(i int) []parquet.Value { return c.columns[i][:c.rows] }

// repetitive guesses from a sample whether a dictionary would pay for a text column.
func (c *chunk) repetitive(i int) bool {
	sample := c.column(i)[:min(c.rows, 512)]
	distinct := make(map[string]struct{})
	present := 0
	for _, cell := range sample {
		if !cell.IsNull() {
			present++
			distinct[string(cell.ByteArray())] = struct{}{}
		}
	}
	return 2*len(distinct) < present
}

func (c *chunk) reset() {
	for _, column := range c.columns {
		clear(column) // lets go of the caller's strings
	}
	c.rows, c.bytes = 0, 0
}
