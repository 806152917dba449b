package pglog

import (
	"context"
	"slices"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/session"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Past mostLookups rows, one read of the whole table costs less than a query for each few.
const (
	lookupsPerQuery = 1000
	mostLookups     = 20_000
)

// stored reads a target, for what the log takes to be known: the rows that a truncation ends, and the values that an update leaves out.
type stored struct {
	warehouse land.Warehouse
	name      merge.Name
	// onlyCurrent is true for a history.
	onlyCurrent bool
}

// columns returns nil if there is no target.
func (s stored) columns(ctx context.Context) (columns typemap.Schema, err error) {
	err = session.With(ctx, s.name.String(), s.warehouse.Connect, func(conn driver.Session) error {
		info, err := conn.Describe(ctx, s.name)
		for _, c := range info.Columns {
			columns = append(columns, typemap.Column{Name: c.Name, Type: c.Type})
		}
		return call.UnlessNotFound(err)
	})
	return columns, err
}

func (s stored) hasRows(ctx context.Context) (has bool, _ error) {
	if columns, err := s.columns(ctx); columns == nil {
		return false, err
	}
	sql := sqltext.Syntax{Dialect: s.warehouse.Dialect()}
	query := merge.Query{Step: merge.StepSelect, SQL: "SELECT 1 FROM " + sql.Path(s.name.Catalog, s.name.Schema, s.name.Table) + " LIMIT 1", Columns: []typemap.Type{{Kind: typemap.Int64}}}
	err := s.run(ctx, []merge.Query{query}, func(typemap.Row) error {
		has = true
		return nil
	})
	return has, err
}

// read visits some columns of the rows whose first columns have the values of some keys, and maybe of others. With nil keys it visits all.
func (s stored) read(ctx context.Context, columns typemap.Schema, keys []typemap.Row, visit func(typemap.Row) error) error {
	sql := sqltext.Syntax{Dialect: s.warehouse.Dialect()}
	current := sqltext.When(s.onlyCurrent, sql.Ident("_is_current"))
	var queries []merge.Query
	for _, condition := range s.conditions(sql, columns, keys) {
		query := upkeep.SelectAll(sql.Dialect, s.name, merge.Partition{}, columns)
		query.SQL = sqltext.Lines(query.SQL, sqltext.Clause("WHERE", sqltext.And(current, condition)))
		queries = append(queries, query)
	}
	return s.run(ctx, queries, visit)
}

// conditions has one that is empty, if the keys are too many or too long to list.
func (s stored) conditions(sql sqltext.Syntax, columns typemap.Schema, keys []typemap.Row) (conditions []string) {
	const longestCondition = 500 << 10
	for some := range slices.Chunk(keys, lookupsPerQuery) {
		var lists []string
		for i := range some[0] {
			literals := sqltext.Each(some, func(key typemap.Row) string { return sql.Literal(key[i]) })
			lists = append(lists, sql.Ident(columns[i].Name)+" IN ("+sqltext.List(literals...)+")")
		}
		conditions = append(conditions, sqltext.And(lists...))
	}
	if len(keys) == 0 || len(keys) > mostLookups || slices.ContainsFunc(conditions, func(c string) bool { return len(c) > longestCondition }) {
		return []string{""}
	}
	return conditions
}

func (s stored) run(ctx context.Context, queries []merge.Query, visit func(typemap.Row) error) error {
	return session.With(ctx, s.name.String(), s.warehouse.Connect, func(conn driver.Session) error {
		for _, query := range queries {
			for row, err := range conn.Query(ctx, query) {
				if err == nil {
					err = visit(row)
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}
