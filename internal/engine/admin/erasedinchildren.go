package admin

import (
	"context"
	"slices"

	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/typemap"
)

// erasedInChildren is the erased values that child tables hold. Only their parents' rows tell whether they are old.
type erasedInChildren []erasedInField

type erasedInField struct {
	// column is named by [nested.FieldPath].
	column typemap.Column
	// byParent has the values by the [keyText] of these columns.
	keys     []string
	byParent map[string]typemap.Row
}

// findInChildren reads each column of a child table that an erasure has searched.
func (d *draft) findInChildren(ctx context.Context, traces []erased.Trace, children []target.Child) (found erasedInChildren, _ error) {
	searched := erased.ColumnsOf(traces)
	for _, child := range children {
		for _, stored := range child.Info.Columns {
			field := erasedInField{column: child.Column(stored.Name), keys: child.Keys(), byParent: map[string]typemap.Row{}}
			read := append(d.columnsIn(d.Info, field.keys), field.column)
			field.column.Name = nested.FieldPath(child.Suffix, stored.Name)
			if !slices.Contains(searched, field.column.Name) || slices.Contains(field.keys, stored.Name) {
				continue
			}
			sieve := erased.NewSieve(traces, typemap.Schema{field.column}, d.head.PresentName)
			for row, err := range d.Conn.Session.Query(ctx, child.AllRows().Select(read)) {
				if err != nil {
					return nil, err
				}
				if value := row[len(field.keys):]; sieve.Judge(erased.CellsOf(value)) != erased.Unrelated {
					parent := keyText(row[:len(field.keys)])
					field.byParent[parent] = append(field.byParent[parent], value...)
				}
			}
			if len(field.byParent) > 0 {
				found = append(found, field)
			}
		}
	}
	return found, nil
}

func (found erasedInChildren) parentKeys() (names []string) {
	for _, field := range found {
		names = append(names, field.keys...)
	}
	return names
}

func (found erasedInChildren) columns() (columns typemap.Schema) {
	for _, field := range found {
		columns = append(columns, field.column)
	}
	return columns
}

// judge takes a parent's row, which has the parentKeys, and a sieve for its schema and then the columns.
func (found erasedInChildren) judge(sieve *erased.Sieve, schema typemap.Schema, row typemap.Row) erased.Verdict {
	verdict := sieve.Judge(erased.CellsOf(row))
	for i, field := range found {
		var key typemap.Row
		for _, name := range field.keys {
			key = append(key, row[schema.Index(name)])
		}
		for _, value := range field.byParent[keyText(key)] {
			withValue := slices.Concat(row, make(typemap.Row, i), typemap.Row{value})
			verdict = max(verdict, sieve.Judge(erased.CellsOf(withValue)))
		}
	}
	return verdict
}
