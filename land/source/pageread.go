package source

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/sql/sqlscan"
	"github.com/landfall/landfall/typemap"
)

// pageReader reads pages on one connection.
type pageReader struct {
	*pager
	conn *sql.Conn
	// binary is true until pgx is seen to give results as text.
	binary bool
}

// result is the rows of a page's query.
type result interface {
	next() (bool, error)
	// followsLast reports whether the row's position has no NULL, and differs from the one that was kept.
	followsLast() bool
	keepPosition()
	position() []any
	// fill puts the row in the block's slot, and reports true, if every value fits.
	fill(b *block.Block) bool
	// cells returns the row as database/sql would.
	cells() []any
}

func (r *pageReader) read(ctx context.Context, s selection) (p page) {
	columns, places := r.pageColumns(s.order)
	text, args := r.pageQuery(columns, s)
	p.err = r.query(ctx, text, args, len(columns), places, func(rows result) error { return r.gather(rows, &p) })
	if s.tied && !p.more {
		p.more, p.endsTie = true, true
	}
	return p
}

// query gives take a result of some width, in which places are the columns of a position.
func (r *pageReader) query(ctx context.Context, text string, args []any, width int, places []int, take func(result) error) error {
	if r.binary {
		err := r.conn.Raw(func(driverConn any) error {
			return queryPgx(ctx, driverConn, text, args, func(rows *binaryResult) error {
				rows.fields, rows.places = r.fields, places
				return take(rows)
			})
		})
		if r.binary = !errors.Is(err, errNotBinary); r.binary {
			return err
		}
	}
	rows, err := r.conn.QueryContext(ctx, text, args...) //nolint:rowserrcheck // scannedResult.next does.
	if err != nil {
		return err
	}
	defer rows.Close() //nolint:errcheck // Err reports what matters.
	return take(&scannedResult{rows: rows, scanned: sqlscan.NewCells(width), fields: r.fields, places: places})
}

func (r *pageReader) gather(rows result, p *page) error {
	p.rows, p.more = r.emptyBlock(), false
	for {
		if more, err := rows.next(); err != nil {
			return err
		} else if !more {
			break
		}
		if !rows.followsLast() {
			return r.keyError()
		}
		if p.more = p.rows.Len == r.opts.PageSize; p.more {
			break
		}
		rows.keepPosition()
		r.addRow(p.rows, rows)
	}
	p.last = rows.position()
	return nil
}

func (p *pager) addRow(b *block.Block, rows result) {
	if rows.fill(b) {
		b.Len++
	} else {
		b.AddOrSetAside(p.convert(rows.cells()))
	}
}

func (p *pager) convert(cells []any) (row typemap.Row, bad *typemap.RowError) {
	row = make(typemap.Row, len(p.fields))
	for i, f := range p.fields {
		if p.out.Rules.Drops(f.Name) {
			continue
		}
		v, err := sqlscan.Value(cells[i], f.native.Kind)
		if err != nil {
			v = typemap.StringValue(fmt.Sprint(cells[i]))
		}
		if !p.opts.InvalidTimesAsNull || !isInvalidTime(f.native.Kind, v) {
			bad = block.CoerceCell(row, &p.schema[i], i, v, bad)
		}
	}
	return row, bad
}

// scannedResult comes through database/sql.
type scannedResult struct {
	rows       *sql.Rows
	scanned    sqlscan.Cells
	fields     []field
	places     []int
	here, last []any
}

func (s *scannedResult) next() (bool, error) {
	if !s.rows.Next() {
		return false, s.rows.Err()
	}
	return true, s.scanned.Scan(s.rows)
}

func hasNull(position []any) bool {
	return slices.ContainsFunc(position, func(v any) bool { return v == nil })
}

func (s *scannedResult) followsLast() bool {
	s.here = s.here[:0]
	for _, place := range s.places {
		s.here = append(s.here, s.scanned.Values[place])
	}
	return !hasNull(s.here) && !slices.EqualFunc(s.here, s.last, reflect.DeepEqual)
}

func (s *scannedResult) keepPosition()   { s.here, s.last = s.last, s.here }
func (s *scannedResult) position() []any { return s.last }
func (s *scannedResult) cells() []any    { return s.scanned.Values }

func (s *scannedResult) fill(b *block.Block) bool {
	slot := b.Slot()
	for i := range s.fields {
		native := s.fields[i].native.Kind
		// A column of the time's own type refuses an invalid one by itself.
		if v, err := sqlscan.Value(s.scanned.Values[i], native); err != nil || s.fields[i].Type.Kind != native && isInvalidTime(native, v) || !b.Vectors[i].Coerce(slot, v) {
			return false
		}
	}
	return true
}
