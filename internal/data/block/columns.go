package block

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/landfall/landfall/typemap"
)

// cellsWorthSharing is enough work to wake another processor for.
const cellsWorthSharing = 8 << 10

// Column is the next rows of one column of a typed source, such as a Parquet file.
type Column interface {
	// Value returns a row's value in the source's own type.
	Value(row int) typemap.Value
	// CopyTo is a quick way to set a vector's first rows. It returns false if there is none for
	// the two types, or if a value does not fit.
	CopyTo(v *Vector, rows int) bool
}

// FillColumns replaces the block's rows with those of columns, on all processors. A nil column is all NULL.
func (b *Block) FillColumns(columns []Column, rows int) {
	b.Reset()
	b.Reserve(rows)
	b.Len = rows
	b.FindMissingMembers(columns, rows)
	if rows == 1 && b.fillOneRow(columns) {
		return
	}
	refused := make([][]int, len(columns))
	Each(len(columns), rows*len(columns) >= cellsWorthSharing, func(i int) {
		refused[i] = b.Vectors[i].fill(columns[i], rows)
	})
	for _, index := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(refused...)))) {
		aside := Aside{Index: index, Row: make(typemap.Row, len(columns))}
		for i, column := range columns {
			if column != nil {
				aside.Bad = CoerceCell(aside.Row, &b.Vectors[i].Column, i, column.Value(index), aside.Bad)
			}
		}
		b.Aside = append(b.Aside, aside)
	}
}

// fillOneRow spares a source that gives single rows the cost of sharing. It reports whether every value fits.
func (b *Block) fillOneRow(columns []Column) bool {
	for i, column := range columns {
		if b.Vectors[i].fill(column, 1) != nil {
			return false
		}
	}
	return true
}

// fill returns the rows whose values it could not take.
func (v *Vector) fill(column Column, rows int) (refused []int) {
	if column != nil && column.CopyTo(v, rows) {
		return nil
	}
	for row := range rows {
		if v.SetNull(row); column == nil {
			continue
		}
		if !v.Coerce(row, column.Value(row)) {
			refused = append(refused, row)
		}
	}
	return refused
}

// Coerce stores a value as [Coerce] converts it, and reports whether it could.
func (v *Vector) Coerce(row int, value typemap.Value) bool {
	var err error
	if value.Kind() != v.Column.Type.Kind || v.members != nil {
		value, err = Coerce(v.Column.Type, value)
	}
	return err == nil && v.Set(row, value) == nil
}

// Each calls do with 0 to n-1: on all processors, or if that is not worth while on the caller's.
func Each(n int, share bool, do func(int)) {
	var taken atomic.Int64
	work := func() {
		for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
			do(i)
		}
	}
	var helpers sync.WaitGroup
	if share {
		for range min(runtime.GOMAXPROCS(0), n) - 1 {
			helpers.Go(work)
		}
	}
	work()
	helpers.Wait()
}
