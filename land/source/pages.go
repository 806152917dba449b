package source

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/internal/sqlscan"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// errStopped ends a read whose caller wants no more rows.
var errStopped = errors.New("stopped")

// Rows yields the rows whose cursor is at or after a mark, in cursor order, or for
// the zero mark all rows. Rows whose cursor is NULL come first, in every read, so
// that the load can keep or reject them. Pass this method to a table's Sync.
func (t *Table) Rows(ctx context.Context, since watermark.Mark) iter.Seq2[typemap.Row, error] {
	return t.read(ctx, func(p *pager) error {
		if t.cursor == nil {
			return p.scan(t.key, nil)
		}
		cursor := t.opts.Engine.quote(t.cursor[0].Name)
		if t.cursor[0].nullable {
			if err := p.scan(t.key, func(*arguments) string { return cursor + " IS NULL" }); err != nil {
				return err
			}
		}
		start, err := t.markValue(since)
		if err != nil {
			return err
		}
		return p.scan(slices.Concat(t.cursor, t.key), func(args *arguments) string {
			if since.IsZero() {
				return cursor + " IS NOT NULL"
			}
			return cursor + " >= " + args.add(t.cursor[0], start)
		})
	})
}

func (t *Table) markValue(mark watermark.Mark) (driver.Value, error) {
	numeric := t.cursor[0].native.Kind == typemap.Int64 || t.cursor[0].native.Kind == typemap.Decimal
	switch {
	case mark.IsZero():
		return nil, nil
	case numeric && mark.Kind() == watermark.KindInt:
		return mark.Int(), nil
	case numeric || mark.Kind() != watermark.KindTime:
		return nil, fmt.Errorf("the watermark %s does not suit cursor column %q", mark, t.cursor[0].Name)
	case t.opts.Engine == MySQL: // the driver would write a time in a zone of its own
		return mark.Time().Format("2006-01-02 15:04:05.999999"), nil
	}
	return mark.Time(), nil
}

// pager is one read, on one connection.
type pager struct {
	*Table
	ctx   context.Context
	conn  *sql.Conn
	yield func(typemap.Row, error) bool

	start   []any // the position that a scan follows
	reports bool  // yield the position after each page
}

func (t *Table) read(ctx context.Context, scans func(*pager) error) iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) {
		conn, err := t.db.Conn(ctx)
		if err == nil {
			defer t.release(conn)
			if t.opts.Engine == MySQL { // it shows a TIMESTAMP in the session's zone
				_, err = conn.ExecContext(ctx, "SET time_zone = '+00:00', character_set_connection = utf8mb4, character_set_results = utf8mb4")
			}
		}
		if err == nil {
			err = scans(&pager{Table: t, ctx: ctx, conn: conn, yield: yield})
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, fmt.Errorf("source table %s: %w", t.opts.Name, err))
		}
	}
}

// release keeps a connection whose settings were changed out of the caller's pool.
func (t *Table) release(conn *sql.Conn) {
	if t.opts.Engine == MySQL {
		_ = conn.Raw(func(any) error { return driver.ErrBadConn })
	}
	_ = conn.Close() // it only read
}

// arguments collects a query's parameters.
type arguments struct {
	engine Engine
	values []any
}

func (a *arguments) add(f field, value driver.Value) string {
	if text, ok := value.([]byte); ok && f.native.Kind != typemap.Bytes {
		value = string(text)
	}
	a.values = append(a.values, value)
	if a.engine == MySQL && f.native.Kind == typemap.Decimal { // text would be compared as a float
		return fmt.Sprintf("CAST(? AS DECIMAL(%d, %d))", f.native.Precision, f.native.Scale)
	}
	return a.engine.pick("$"+strconv.Itoa(len(a.values)), "?")
}

// after is true for the rows that follow a position. Its first test is one that an index can use.
func (a *arguments) after(order []field, position []any) string {
	name := a.engine.quote(order[0].Name)
	if len(order) == 1 {
		return name + " > " + a.add(order[0], position[0])
	}
	return fmt.Sprintf("%[1]s >= %[2]s AND (%[1]s > %[3]s OR %[4]s)",
		name, a.add(order[0], position[0]), a.add(order[0], position[0]), a.after(order[1:], position[1:]))
}

// scan yields the rows that a filter admits, in order.
func (p *pager) scan(order []field, filter func(*arguments) string) error {
	position := p.start
	for {
		rows, last, err := p.page(order, filter, position)
		if err != nil {
			return err
		}
		// The page is read before its rows are given out, so that a slow load cannot time the query out.
		for _, row := range rows {
			if !p.yield(row.values, row.err) {
				return errStopped
			}
		}
		if position = last; position == nil {
			return nil
		}
		if p.reports {
			mark, err := encodePosition(position)
			if err != nil || !p.yield(nil, watermark.Reached{Mark: mark}) {
				return cmp.Or(err, errStopped)
			}
		}
	}
}

type readRow struct {
	values typemap.Row
	err    error
}

func (p *pager) query(order []field, filter func(*arguments) string, position []any) (string, []any) {
	engine := p.opts.Engine
	var selected, conditions, sorted []string
	for i, f := range slices.Concat(p.fields, order) {
		// Under its own name, a cast column would be what ORDER BY sorts.
		selected = append(selected, fmt.Sprintf(f.read, engine.quote(f.Name))+fmt.Sprint(" AS _lf_", i))
	}
	for _, f := range order {
		sorted = append(sorted, engine.quote(f.Name))
	}
	args := arguments{engine: engine}
	if conditions = []string{"1 = 1"}; filter != nil {
		conditions[0] = filter(&args)
	}
	if position != nil {
		conditions = append(conditions, args.after(order, position))
	}
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY %s LIMIT %d",
		strings.Join(selected, ", "), p.from, strings.Join(conditions, " AND "), strings.Join(sorted, ", "), p.opts.PageSize+1), args.values
}

// page returns the rows after a position, and the position of the last unless the
// table ends there. It looks one row further, to see that the next page will start at it.
func (p *pager) page(order []field, filter func(*arguments) string, position []any) (page []readRow, last []any, _ error) {
	text, args := p.query(order, filter, position)
	rows, err := p.conn.QueryContext(p.ctx, text, args...)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close() //nolint:errcheck // Err reports what matters.
	cells := sqlscan.NewCells(len(p.fields) + len(order))
	for rows.Next() {
		if err := cells.Scan(rows); err != nil {
			return nil, nil, err
		}
		here := cells.Values[len(p.fields):]
		if slices.ContainsFunc(here, func(v any) bool { return v == nil }) || reflect.DeepEqual(here, last) {
			return nil, nil, fmt.Errorf("the key %q is NULL or repeats, so paging could lose rows: name a unique Key", p.Key())
		}
		if len(page) == p.opts.PageSize {
			return page, last, nil
		}
		page, last = append(page, p.convert(cells.Values)), append(last[:0], here...)
	}
	return page, nil, rows.Err()
}

func (t *Table) convert(cells []any) readRow {
	row := make(typemap.Row, len(t.fields))
	var bad *typemap.RowError
	for i, f := range t.fields {
		v, err := sqlscan.Value(cells[i], f.native.Kind)
		if err != nil {
			v = typemap.StringValue(fmt.Sprint(cells[i]))
		}
		if t.opts.InvalidTimesAsNull && isInvalidTime(f.native.Kind, v) {
			continue
		}
		bad = fitCell(row, t.schema, i, v, bad)
	}
	if bad != nil {
		return readRow{err: bad}
	}
	return readRow{values: row}
}

// isInvalidTime knows MySQL's dates with a zero part, and PostgreSQL's infinities.
func isInvalidTime(kind typemap.Kind, v typemap.Value) bool {
	text := v.Text()
	return (kind == typemap.Date || kind == typemap.DateTime || kind == typemap.Timestamp) && v.Kind() == typemap.String &&
		(strings.HasSuffix(text, "infinity") || strings.Contains(text, "-00"))
}
