package stage

import (
	"errors"
	"unsafe"

	"github.com/parquet-go/parquet-go"
)

// cell has the memory layout of a parquet.Value. Building that type through its
// constructors took a third of all staging time, as the compiler cannot keep it in registers.
type cell struct {
	bytes *byte
	// number is the value, or the length of the bytes.
	number uint64
	// form holds the kind and the levels. It is only ever copied from a real Value.
	form uint64
}

func asValues(cells []cell) []parquet.Value {
	return unsafe.Slice((*parquet.Value)(unsafe.Pointer(unsafe.SliceData(cells))), len(cells))
}

func asCell(v parquet.Value) (c cell) {
	*(*parquet.Value)(unsafe.Pointer(&c)) = v
	return c
}

// textCell does not copy: the writer only reads the bytes.
func textCell(text string, form uint64) cell {
	return cell{unsafe.StringData(text), uint64(len(text)), form}
}

func (c cell) text() string { return unsafe.String(c.bytes, c.number) }

// checkCellLayout keeps another version of parquet-go from altering values unseen.
func checkCellLayout() error {
	probe := []byte("probe")
	if unsafe.Sizeof(cell{}) == unsafe.Sizeof(parquet.Value{}) {
		text, number := asCell(parquet.ByteArrayValue(probe)), asCell(parquet.Int64Value(-2))
		if text.bytes == &probe[0] && text.number == 5 && number.bytes == nil && int64(number.number) == -2 {
			return nil
		}
	}
	return errors.New("stage: this version of parquet-go lays its values out in a way that Landfall does not know: use the one in Landfall's go.mod")
}
