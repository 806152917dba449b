package life

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/landfall/landfall/typemap"
)

const (
	itemsSuffix, partsSuffix = "__items", "__items__parts"
	digestColumn             = "_hash_items"
)

func (k kind) nestedColumns() (columns typemap.Schema) {
	number, text := typemap.Type{Kind: typemap.Int64}, typemap.Type{Kind: typemap.String}
	if k.nested {
		ship := typemap.StructOf(typemap.Column{Name: "n", Type: number}, typemap.Column{Name: "codes", Type: typemap.ArrayOf(number)})
		columns = typemap.Schema{{Name: "tags", Type: typemap.ArrayOf(text)}, {Name: "ship", Type: ship}}
	}
	if k.children {
		item := typemap.StructOf(typemap.Column{Name: "n", Type: number}, typemap.Column{Name: "parts", Type: typemap.TableOf(number)})
		columns = append(columns, typemap.Column{Name: "items", Type: typemap.TableOf(item)})
	}
	return columns
}

func (k kind) childSuffixes() []string {
	if !k.children {
		return nil
	}
	return []string{itemsSuffix, partsSuffix}
}

func (r row) hasBadItem() bool { return r.bad && r.tick%2 == 1 }

// nestedValue gives lists that grow, shrink and empty from one tick to the next. Tags follow the note, and the others the amount.
func (r row) nestedValue(column string) typemap.Value {
	list := func(length int64, element func(i int64) typemap.Value) typemap.Value {
		var elements []typemap.Value
		for i := range length {
			elements = append(elements, element(i))
		}
		return typemap.ArrayValue(elements...)
	}
	number := func(i int64) typemap.Value { return typemap.Int64Value(1000*r.id + 10*r.amount - i) }
	switch {
	case column == "tags":
		return list(r.note%3, func(i int64) typemap.Value { return typemap.StringValue(fmt.Sprint(r.value("note"), -i)) })
	case column == "ship":
		return typemap.StructValue([]string{"n", "codes"}, number(0), list(r.amount%3, number))
	case r.hasBadItem():
		return typemap.ArrayValue(typemap.StructValue([]string{"n"}, number(0)), typemap.StructValue([]string{"n"}, typemap.StringValue(r.badValue())))
	}
	return list(r.amount%4, func(i int64) typemap.Value {
		n := number(i)
		if r.wrong {
			n = typemap.Int64Value(-1)
		}
		return typemap.StructValue([]string{"n", "parts"}, n, list((r.amount+i)%3, number))
	})
}

// spell gives a value's text. A NULL array reads as an empty one, as on BigQuery.
func spell(column string, v typemap.Value) string {
	if column == "tags" && v.IsNull() {
		return "[]"
	}
	return v.String()
}

// readFamilies reads the target, with the lists that its child tables hold as a column "items".
func (l *life) readFamilies() table {
	parents := l.readTable(l.name)
	if !l.kind.children || parents.schema == nil {
		return parents
	}
	items, parts := l.readTable(l.beside(itemsSuffix)), l.readTable(l.beside(partsSuffix))
	for i, parent := range parents.rows {
		var list []typemap.Value
		ownParts := table{schema: parts.schema, rows: parts.takeChildren(parents.schema, parent)}
		for _, item := range items.takeChildren(parents.schema, parent) {
			var numbers []typemap.Value
			for _, part := range ownParts.take(func(part typemap.Row) bool {
				return parts.cell(part, "_position_items") == items.cell(item, "_position")
			}) {
				numbers = append(numbers, parts.cell(part, "value"))
			}
			list = append(list, typemap.StructValue([]string{"n", "parts"}, items.cell(item, "n"), typemap.ArrayValue(numbers...)))
		}
		var value typemap.Value
		if list != nil || !parents.cell(parent, digestColumn).IsNull() {
			value = typemap.ArrayValue(list...)
		}
		parents.rows[i], parts.rows = append(parent, value), append(parts.rows, ownParts.rows...)
	}
	if orphans := slices.Concat(items.rows, parts.rows); len(orphans) > 0 {
		l.failf("these child rows have no parent: %v", orphans)
	}
	parents.schema = append(parents.schema, typemap.Column{Name: "items"})
	return parents
}

func (t *table) cell(values typemap.Row, column string) typemap.Value {
	return values[t.schema.Index(column)]
}

// takeChildren takes the rows that agree with a parent in all the columns that the two tables share.
func (t *table) takeChildren(schema typemap.Schema, parent typemap.Row) []typemap.Row {
	return t.take(func(child typemap.Row) bool {
		return !slices.ContainsFunc(schema, func(c typemap.Column) bool {
			return t.schema.Index(c.Name) >= 0 && !t.cell(child, c.Name).Equal(parent[schema.Index(c.Name)])
		})
	})
}

// take removes some rows, and returns them in the order of their positions.
func (t *table) take(match func(typemap.Row) bool) []typemap.Row {
	taken := where(t.rows, match)
	t.rows = slices.DeleteFunc(t.rows, match)
	slices.SortFunc(taken, func(a, b typemap.Row) int {
		return cmp.Compare(t.cell(a, "_position").Int64(), t.cell(b, "_position").Int64())
	})
	return taken
}

// lookBetweenRequests is a reader who comes after each write, and must see only whole commits.
func (l *life) lookBetweenRequests() {
	if l.written && (l.kind.children || l.kind.paired) && l.failure == "" {
		l.written = false
		l.compareRows(l.readFamilies())
		l.compareJournal()
		l.Tally.add(aside+"read between requests", ran)
	}
}
