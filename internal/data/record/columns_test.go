package record

import (
	"slices"
	"testing"

	"github.com/landfall/landfall/typemap"
)

func TestOnlyTheRowItselfHasItsNames(t *testing.T) {
	columns := NewColumns([]string{"id", "name"})
	plain := typemap.Row{typemap.Int64Value(1), typemap.StringValue("Ann")}
	row := columns.Name(plain)
	if ColumnsOf(row) != columns || WasEdited(row) || !slices.Equal(row, plain) {
		t.Fatalf("got %v", row)
	}
	for name, other := range map[string]typemap.Row{"the original": plain, "a copy": slices.Clone(row), "its start": row[:1], "its end": row[1:]} {
		if ColumnsOf(other) != nil {
			t.Errorf("%s has names", name)
		}
	}
	row[0], row[1] = row[1], row[0]
	if !WasEdited(row) {
		t.Error("a swap is not seen")
	}
	if longer := append(row, typemap.Value{}); ColumnsOf(longer) != nil || ColumnsOf(row) != nil {
		t.Error("names outlast an append")
	}
}
