// Package block holds some thousands of checked rows, column by column. Every source fills
// blocks, and package parquetwrite encodes them.
//
// A quick way to fill a block takes only what is plainly right. Anything else goes by the rules
// of package typemap, which alone says why a value is refused.
package block

import (
	"fmt"
	"iter"
	"slices"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/typemap"
)

// MaxRowBytes is BigQuery's limit for a Parquet row, the lowest of the three.
const MaxRowBytes = 50_000_000

// Block is a run of rows. One is added by setting every vector at [Block.Slot], and then raising Len.
type Block struct {
	Vectors []Vector
	Len     int
	// Aside lists, in order, the rows of a source's block that its vectors could not hold. Their slots are NULL.
	Aside []Aside
	// Lacking has the columns for which a source has had no field so far. The source keeps it up.
	Lacking []int
	// Missing has those of them that are not merely NULL: see [record.Missing].
	Missing []int
	// MissingMembers has the fields inside columns that no struct of a typed source's block has.
	MissingMembers []Member
	// Ignores is true once the source has had a field that is left out for having no column.
	Ignores bool
	// ByRow is set by a source that ignores fields and has no header, so that each of its rows has fields of its own.
	ByRow *FieldsByRow
	// Limit is when the block is full. The zero Limit is never reached.
	Limit Limit
	// Complete fills any derived columns. It runs on the goroutine that encodes the block, and may be nil.
	Complete func(*Block)
	// Describe gives the error of a row its line and its text, if the source has those. It may be nil.
	Describe func(index int, bad *typemap.RowError)
	// Fields returns those of a row's record, also the ones that no column takes. They outlast the block. It may be nil.
	Fields func(index int) iter.Seq[record.Field]

	capacity int
	texts    []*Vector
	// file and rowsBefore are as given to [Block.NumberBadRows], if numbered is true.
	file       string
	rowsBefore int64
	numbered   bool
}

// Aside is a bad row, or one that a load must look at by itself.
type Aside struct {
	Index int
	Row   typemap.Row
	Bad   *typemap.RowError
}

// Limit is a number of rows, and of bytes of text.
type Limit struct{ Rows, Text int }

// Reached reports whether so many rows, with so much text, fill a block.
func (l Limit) Reached(rows, text int) bool { return l.Rows > 0 && (rows >= l.Rows || text >= l.Text) }

// New returns an empty block. It refuses NULL in required columns, and what the dialect would alter.
func New(schema typemap.Schema, dialect typemap.Dialect) *Block {
	b := &Block{Vectors: make([]Vector, len(schema))}
	for i, column := range schema {
		if b.Vectors[i] = newVector(column, dialect); b.Vectors[i].HoldsText() {
			b.texts = append(b.texts, &b.Vectors[i])
		}
	}
	return b
}

// Reset empties the block, and keeps its memory.
func (b *Block) Reset() {
	clear(b.Aside)
	b.Len, b.Aside, b.Complete = 0, b.Aside[:0], nil
	for _, v := range b.texts {
		v.Text = v.Text[:0]
	}
}

// Slot makes room for one more row, and returns its index.
func (b *Block) Slot() int {
	if b.Len == b.capacity {
		b.Reserve(1)
	}
	return b.Len
}

// Reserve makes room for n more rows.
func (b *Block) Reserve(n int) {
	if b.Len+n <= b.capacity {
		return
	}
	grown := 4*b.capacity + 16
	if b.Limit.Rows > 0 {
		grown = min(grown, b.Limit.Rows)
	}
	b.capacity = max(b.Len+n, grown)
	for i := range b.Vectors {
		b.Vectors[i].resize(b.capacity)
	}
}

// TextBytes returns the size of the text, with that of a row still in its slot.
func (b *Block) TextBytes() (n int) {
	for _, v := range b.texts {
		n += len(v.Text)
	}
	return n
}

// TextBetween returns the size of some rows' text.
func (b *Block) TextBetween(from, to int) (n int) {
	for _, v := range b.texts {
		n += v.Ends[to] - v.Ends[from]
	}
	return n
}

// Full reports whether the block has reached its limit.
func (b *Block) Full() bool { return b.Limit.Reached(b.Len, b.TextBytes()) }

// Add fits a row to the columns, and appends it. A bad row leaves nothing behind. The error is a [*typemap.RowError].
func (b *Block) Add(row typemap.Row) error {
	if len(row) != len(b.Vectors) {
		return &typemap.RowError{Code: typemap.CodeMalformed, Err: fmt.Errorf("%d values for %d columns", len(row), len(b.Vectors))}
	}
	slot, size := b.Slot(), 8*len(row)
	for i := range row {
		if err := b.Vectors[i].Set(slot, row[i]); err != nil {
			return err
		}
	}
	for _, v := range b.texts {
		size += len(v.Bytes(slot))
	}
	if err := CheckRowSize(size); err != nil {
		return &typemap.RowError{Code: typemap.CodeValue, Err: err}
	}
	b.Len++
	return nil
}

// MaxFixedBytes is the most that [Block.Add] counts for a value beside its text.
const MaxFixedBytes = 8 + 32

// CheckRowSize refuses a row that is over [MaxRowBytes].
func CheckRowSize(size int) error {
	if size > MaxRowBytes {
		return fmt.Errorf("a row of %d bytes is over the limit of %d", size, MaxRowBytes)
	}
	return nil
}

// AddOrSetAside appends what a source made of one record: a row, or else a bad one.
func (b *Block) AddOrSetAside(row typemap.Row, bad *typemap.RowError) {
	if bad == nil && b.Add(row) == nil {
		return
	}
	b.SetAside(row, bad)
}

// SetAside appends a row that is to be given out as it is, or else a bad one.
func (b *Block) SetAside(row typemap.Row, bad *typemap.RowError) {
	slot := b.Slot()
	for i := range b.Vectors {
		b.Vectors[i].SetNull(slot)
	}
	b.Aside = append(b.Aside, Aside{Index: slot, Row: row, Bad: bad})
	b.Len++
}

// NumberBadRows gives the bad rows their file, and their place among its rows.
func (b *Block) NumberBadRows(file string, rowsBefore int64) {
	b.file, b.rowsBefore, b.numbered = file, rowsBefore, true
	for _, aside := range b.Aside {
		if aside.Bad != nil {
			aside.Bad.File, aside.Bad.Row = file, rowsBefore+int64(aside.Index)+1
		}
	}
}

// Locate gives its place and its text to the error of a row that the source took for a good one.
func (b *Block) Locate(index int, bad *typemap.RowError) {
	if b.numbered {
		bad.File, bad.Row = b.file, b.rowsBefore+int64(index)+1
	}
	if b.Describe != nil {
		b.Describe(index, bad)
	}
}

// Feeds reports whether the block's rows fit another's first columns as they are, but for required ones.
// An array or a struct is staged in another form, so it never does.
func (b *Block) Feeds(schema typemap.Schema) bool {
	return slices.EqualFunc(b.Vectors, schema, func(v Vector, c typemap.Column) bool { return v.Column.Type == c.Type && v.members == nil })
}

// Append copies some rows of a block that [Block.Feeds] this one. It leaves later columns unset.
func (b *Block) Append(source *Block, from, to int) {
	b.Reserve(to - from)
	for i := range source.Vectors {
		b.Vectors[i].copyFrom(b.Len, &source.Vectors[i], from, to)
	}
	b.Len += to - from
}

// Room returns where a run of another block's rows must end, so that only its last row passes the limit.
func (b *Block) Room(source *Block, from, to int) int {
	to = min(to, from+b.Limit.Rows-b.Len)
	for room := b.Limit.Text - b.TextBytes(); to > from+1; to = from + (to-from)/2 {
		if source.TextBetween(from, to-1) < room {
			break
		}
	}
	return to
}

// Row appends the values of one row, which share no memory with the block.
func (b *Block) Row(dst typemap.Row, index int) typemap.Row {
	for i := range b.Vectors {
		dst = append(dst, b.Vectors[i].Value(index))
	}
	return dst
}

// Rows yields each row, or the error of a bad one. The caller may keep them.
func (b *Block) Rows() iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) {
		// A row that is kept holds on to the others of its slab.
		const slabValues = 512
		width, aside := len(b.Vectors), b.Aside
		for from, step := 0, max(1, slabValues/width); from < b.Len; from += step {
			to := min(from+step, b.Len)
			slab := make(typemap.Row, (to-from)*width)
			for i := range b.Vectors {
				b.Vectors[i].copyValues(slab[i:], width, from, to)
			}
			for index := from; index < to; index, slab = index+1, slab[width:] {
				row, err := slab[:width:width], error(nil)
				if len(aside) > 0 && aside[0].Index == index {
					row, err = aside[0].Yield()
					aside = aside[1:]
				}
				b.markMissing(row)
				if !yield(row, err) {
					return
				}
			}
		}
	}
}

// markMissing lets a load know of such fields although a loop comes between.
func (b *Block) markMissing(row typemap.Row) {
	for _, i := range b.Missing {
		if i < len(row) && row[i].IsNull() {
			row[i] = record.Missing()
		}
	}
}

// Yield returns the row as an iterator gives it.
func (a Aside) Yield() (typemap.Row, error) {
	if a.Bad != nil {
		return nil, a.Bad
	}
	return a.Row, nil
}
