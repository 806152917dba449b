package parquetread

import (
	"cmp"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/landfall/landfall/internal/data/jsonform"
	"github.com/landfall/landfall/typemap"
)

const (
	maxValueBytes = 64 << 20
	// entryBytes is counted for each entry beside its text.
	entryBytes = 8
)

// assembler joins the columns of a list, map or struct into a value for each row.
type assembler struct {
	root *node
	// next has the place of each column's next entry in its page.
	next map[*leaf]*int
	rows []typemap.Value
	// size is about the bytes of the rows.
	size int
	err  error
}

func newAssembler(root *node) *assembler {
	a := &assembler{root: root, next: map[*leaf]*int{}}
	for _, column := range root.leaves {
		a.next[column] = new(int)
	}
	return a
}

// assemble replaces the rows with the next: at least one, and at most these.
func (a *assembler) assemble(rows int) error {
	for a.rows, a.size = a.rows[:0], 0; len(a.rows) < rows && a.size < batchText && a.err == nil; {
		for _, column := range a.root.leaves {
			if repeats, _ := a.peek(column); repeats != 0 {
				return damaged("its columns disagree on where a row ends")
			}
		}
		a.rows = append(a.rows, a.field(a.root))
	}
	return a.err
}

// peek returns the levels of a column's next entry. They are 0 after its last, or an error.
func (a *assembler) peek(column *leaf) (repeats, defined uint8) {
	at := a.next[column]
	if *at == column.page.count && a.err == nil {
		if err := column.nextPage(); err != io.EOF { //nolint:errorlint // It is bare.
			a.err = err
		}
		*at = 0
	}
	if *at == column.page.count || a.err != nil {
		return 0, 0
	}
	if column.repeats > 0 {
		repeats = column.repetitions[*at]
	}
	if column.defined > 0 {
		defined = column.page.levels[*at]
	}
	return repeats, defined
}

// take returns a column's next entry, which is NULL if it has no value.
func (a *assembler) take(column *leaf) typemap.Value {
	_, defined := a.peek(column)
	at := a.next[column]
	if *at == column.page.count || a.err != nil {
		a.err = cmp.Or(a.err, io.EOF)
		return typemap.Value{}
	}
	var v typemap.Value
	if *at++; defined == column.defined {
		v = column.value(&column.page, *at-1)
	}
	a.size += entryBytes + len(v.Text())
	return v
}

func (a *assembler) isAbsent(n *node) bool {
	_, defined := a.peek(n.leaves[0])
	return defined < n.defined
}

// skip passes the one entry that each column has for a node that is NULL or empty.
func (a *assembler) skip(n *node) {
	for _, column := range n.leaves {
		a.take(column)
	}
}

// field reads a node whose parent is there.
func (a *assembler) field(n *node) typemap.Value {
	switch {
	case n.isRepeated():
		return a.list(n, func() typemap.Value { return a.content(n) })
	case a.isAbsent(n):
		a.skip(n)
		return typemap.Value{}
	}
	return a.content(n)
}

// repeat calls read for each occurrence of a repeated node.
func (a *assembler) repeat(n *node, read func()) {
	if a.isAbsent(n) {
		a.skip(n)
		return
	}
	for {
		if read(); a.size > maxValueBytes {
			a.err = cmp.Or(a.err, fmt.Errorf("a value is over the limit of %d MiB", maxValueBytes>>20))
		}
		if repeats, _ := a.peek(n.leaves[0]); repeats < n.repeats {
			return
		}
	}
}

func (a *assembler) list(n *node, element func() typemap.Value) typemap.Value {
	var elements []typemap.Value
	a.repeat(n, func() { elements = append(elements, element()) })
	return typemap.ArrayValue(elements...)
}

// content reads one occurrence of a node that is there.
func (a *assembler) content(n *node) typemap.Value {
	if n.children == nil {
		return a.take(n.leaves[0])
	}
	_, isList := logicalType(n.SchemaElement).(*format.ListType)
	_, isMap := logicalType(n.SchemaElement).(*format.MapType)
	switch entry := n.children[0]; {
	case len(n.children) > 1 || !entry.isRepeated():
	case isList && wrapsElement(n, entry):
		return a.list(entry, func() typemap.Value { return a.field(entry.children[0]) })
	case isList:
		return a.list(entry, func() typemap.Value { return a.content(entry) })
	case isMap && 1 <= len(entry.children) && len(entry.children) <= 2:
		return a.entries(entry)
	}
	return a.members(n)
}

// wrapsElement is false for the older forms of list, whose repeated node is itself the element.
// The rules are those of "Backward-compatibility rules" in Parquet's LogicalTypes.md.
func wrapsElement(list, entry *node) bool {
	return len(entry.children) == 1 && !entry.children[0].isRepeated() && entry.Name != "array" && entry.Name != list.Name+"_tuple"
}

// entries reads a map as a struct, whose names are the keys.
func (a *assembler) entries(entry *node) typemap.Value {
	var names []string
	var items []typemap.Value
	a.repeat(entry, func() {
		var item typemap.Value
		if names = append(names, jsonform.KeyName(a.field(entry.children[0]))); len(entry.children) > 1 {
			item = a.field(entry.children[1])
		}
		items = append(items, item)
	})
	return typemap.StructValue(names, items...)
}

func (a *assembler) members(n *node) typemap.Value {
	names, fields := make([]string, len(n.children)), make([]typemap.Value, len(n.children))
	for i, child := range n.children {
		names[i], fields[i] = child.Name, a.field(child)
		a.size += len(child.Name)
	}
	return typemap.StructValue(names, fields...)
}
