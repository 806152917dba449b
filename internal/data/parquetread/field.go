package parquetread

import (
	"io"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

// Field is one column of a file's rows. It is a [block.Column] of the current batch.
type Field struct {
	Name string

	// One of these is set. The rows at hand are the column's page, or those that were assembled.
	flat   *leaf
	nested *assembler
	// at is the place among those rows of the batch's first.
	at int
}

func newField(n *node) *Field {
	if n.children == nil && !n.isRepeated() {
		return &Field{Name: n.Name, flat: n.leaves[0]}
	}
	return &Field{Name: n.Name, nested: newAssembler(n)}
}

// ReadAs names the kind of column that the values are for. An INT96 does not say whether it has a zone.
func (f *Field) ReadAs(kind typemap.Kind) {
	if f.Zoneless() && (kind == typemap.DateTime || kind == typemap.Date) {
		f.flat.kind = typemap.DateTime
	}
}

// Zoneless reports whether the values are INT96s.
func (f *Field) Zoneless() bool { return f.flat != nil && f.flat.physical == format.Int96 }

// Nested reports whether the values are lists, maps or structs.
func (f *Field) Nested() bool { return f.nested != nil }

// Uniform reports whether one type holds any value that the field can have. Unsigned integers and decimals vary in
// their digits, which matters less for a column that is roomy enough for any decimal of 18.
func (f *Field) Uniform(roomy bool) bool {
	return f.flat != nil && !f.flat.unsigned && (f.flat.kind != typemap.Decimal || roomy && !f.flat.holdsText())
}

func (f *Field) load(unread int64) (err error) {
	defer contain(&err)
	if f.at = 0; f.nested != nil {
		err = f.nested.assemble(int(min(unread, 4096)))
	} else {
		err = f.flat.nextPage()
	}
	if err == io.EOF { //nolint:errorlint // It is bare.
		return damaged("it ends before the file's rows do")
	}
	return err
}

// atHand counts the rows that have been decoded.
func (f *Field) atHand() int {
	if f.nested != nil {
		return len(f.nested.rows)
	}
	return f.flat.page.count
}

// ready returns how many of the wanted rows a batch can have.
func (f *Field) ready(wanted int) int {
	wanted = min(wanted, f.atHand()-f.at)
	if f.flat != nil && f.flat.holdsText() {
		size := 0
		for i, s := range f.flat.page.spans[f.at : f.at+wanted] {
			if size += int(s.to - s.from); size > batchText {
				return i + 1
			}
		}
	}
	return wanted
}

func (f *Field) isNull(i int) bool { return f.flat.page.levels != nil && f.flat.page.levels[i] == 0 }

// Value implements [block.Column].
func (f *Field) Value(row int) typemap.Value {
	switch i := f.at + row; {
	case f.nested != nil:
		return f.nested.rows[i]
	case f.isNull(i):
		return typemap.Value{}
	default:
		return f.flat.value(&f.flat.page, i)
	}
}

// CopyTo implements [block.Column].
func (f *Field) CopyTo(v *block.Vector, rows int) bool {
	if f.nested != nil {
		return false
	}
	from, to := &f.flat.form, v.Column.Type
	if !from.holdsText() && !from.unsigned && v.Width > 0 && (from.kind == typemap.Decimal || from.kind == typemap.Int64) && f.copyScaled(v, rows) {
		return true
	}
	if !from.holdsText() {
		var present []byte
		if f.flat.page.levels != nil {
			present = f.flat.page.levels[f.at : f.at+rows]
		}
		return !from.unsigned && (from.unit == 0 || from.unit == time.Microsecond) && block.SameNumbers(from.kind, from.scale, to) &&
			v.SetNumbers(f.flat.page.numbers[f.at:f.at+rows], present)
	}
	digits := from.kind == typemap.Decimal && block.SameNumbers(from.kind, from.scale, to)
	if !digits && (from.uuid || !block.SameText(from.kind, to.Kind)) {
		return false
	}
	for row := range rows {
		switch i := f.at + row; {
		case f.isNull(i):
			v.SetNull(row)
		case digits:
			if n, short := block.ShortDecimal(f.flat.page.bytes(i)); !short || !v.SetNumber(row, n) {
				return false
			}
		case !v.SetString(row, block.AsString(f.flat.page.bytes(i))):
			return false
		}
	}
	return true
}

func (f *Field) copyScaled(v *block.Vector, rows int) bool {
	for row, n := range f.flat.page.numbers[f.at : f.at+rows] {
		if f.isNull(f.at + row) {
			v.SetNull(row)
		} else if !v.SetScaled(row, n, f.flat.scale) {
			return false
		}
	}
	return true
}
