package reconcile

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// bigQueryRowsPerQuery bounds a sort, the end of which BigQuery does on one machine.
const bigQueryRowsPerQuery = 1_000_000

func (t table) rowsPerQuery() int64 {
	if t.RowsPerQuery == 0 && t.sql.Dialect == typemap.BigQuery {
		return bigQueryRowsPerQuery
	}
	return t.RowsPerQuery
}

// inKeyOrder yields the table's rows, a range of keys at a time. A query that reaches its
// limit may have cut its last key's rows short, so the next one starts with that key again.
func (t table) inKeyOrder(ctx context.Context) iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) {
		var start typemap.Row
		for limit := t.rowsPerQuery(); ; {
			var read, heldRows int64
			var held typemap.Row // the last key's latest row, which stands for them all
			release := func() bool {
				for ; heldRows > 0; heldRows-- {
					if !yield(held, nil) {
						return false
					}
				}
				return true
			}
			for row, err := range t.session.Query(ctx, t.rowsQuery(start, limit)) {
				if err != nil {
					yield(nil, err)
					return
				}
				if held != nil && t.compareKeys(row, held) != 0 && !release() {
					return
				}
				held, heldRows, read = slices.Clone(row), heldRows+1, read+1
			}
			if limit == 0 || read < limit {
				release()
				return
			}
			if start = held; heldRows == read { // one key filled the query
				limit *= 2
			}
		}
	}
}

// rowsQuery reads from a row's key on. A nil row and a zero limit read all.
func (t table) rowsQuery(start typemap.Row, limit int64) merge.Query {
	q := merge.Query{Step: step}
	var selected []string
	for _, c := range t.Schema {
		selected, q.Columns = append(selected, t.sql.Readable(t.sql.Ident(c.Name), c.Type)), append(q.Columns, c.Type)
	}
	order := sqltext.Each(t.Key, func(name string) string { return t.sql.Ident(name) + " NULLS FIRST" })
	q.SQL = sqltext.Lines("SELECT "+sqltext.List(selected...), t.from(), sqltext.Clause("AND", t.notBefore(start)),
		"ORDER BY "+sqltext.List(order...), sqltext.When(limit > 0, fmt.Sprint("LIMIT ", limit)))
	return q
}

// notBefore is true of the keys that sort at or after a row's.
func (t table) notBefore(row typemap.Row) string {
	if row == nil {
		return ""
	}
	condition := "TRUE"
	for _, name := range slices.Backward(t.Key) {
		column, value := t.sql.Ident(name), row[t.Schema.Index(name)]
		if value.IsNull() {
			condition = fmt.Sprintf("(%s IS NOT NULL OR %s)", column, condition)
		} else { // the first test stands alone, so that clustering can use it
			condition = fmt.Sprintf("(%[1]s >= %[2]s AND (%[1]s > %[2]s OR %[3]s))", column, t.sql.Literal(value), condition)
		}
	}
	return condition
}
