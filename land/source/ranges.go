package source

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/engine/loadctx"
	"github.com/landfall/landfall/internal/sql/sqlscan"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Ranges yields all rows in key order, and after each page a [watermark.Reached] from
// which it can go on. With [Table.Newest] it makes the source of a table's Seed.
// A read in one pass yields no position, nor does one whose key the load's rules mask, as the ledger would hold it in clear.
func (t *Table) Ranges(ctx context.Context, after watermark.Mark) iter.Seq2[typemap.Row, error] {
	return t.read(ctx, func(p *pager) error {
		if t.inOnePass() && !after.IsZero() {
			return errors.New("it is read in one pass, which cannot go on from a position")
		}
		s := t.orderBy(nil)
		start, err := decodePosition(after, s.order)
		if err != nil {
			return err
		}
		set := cmp.Or(p.out.Rules, loadctx.Rules(ctx))
		masked := func(f field) bool { return set.Hashes(f.Name) || set.Drops(f.Name) }
		s.after, p.reports = start, !slices.ContainsFunc(t.key, masked)
		return p.scan(s)
	})
}

// Newest returns the highest cursor that is valid. It is zero if there is no cursor, or no row has one.
func (t *Table) Newest(ctx context.Context) (mark watermark.Mark, _ error) {
	if t.cursor == nil {
		return mark, nil
	}
	f := t.cursor[0]
	for _, err := range t.read(ctx, func(p *pager) error {
		var cell any
		s := t.window(nil, nil)
		s.order = t.cursor
		query, args := t.orderedQuery(t.cursor, s)
		if err := p.conn.QueryRowContext(ctx, query+" DESC LIMIT 1", args...).Scan(&cell); err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		v, err := sqlscan.Value(cell, f.native.Kind)
		if err == nil {
			v, err = f.native.Fit(v)
		}
		mark = watermark.Of(v)
		return err
	}) {
		return watermark.Mark{}, err
	}
	return mark, nil
}

// Between yields the rows whose cursor is from one mark up to, and without, another:
// the window of a backfill.
func (t *Table) Between(ctx context.Context, from, until watermark.Mark) iter.Seq2[typemap.Row, error] {
	return t.read(ctx, func(p *pager) error {
		if t.cursor == nil || from.IsZero() || !from.Before(until) {
			return errors.New("a window needs a Cursor, and two marks in order")
		}
		low, lowErr := t.markValue(from)
		high, highErr := t.markValue(until)
		if err := errors.Join(lowErr, highErr); err != nil {
			return err
		}
		return p.scan(t.window(low, high))
	})
}

// keyPart is one value of a stored position, in the type that the driver gave it.
type keyPart struct {
	// Column may be empty in a position from a ledger of format 1.
	Column string `json:"column,omitzero"`

	Int   *int64     `json:"int,omitzero"`
	Uint  *uint64    `json:"uint,omitzero"`
	Bool  *bool      `json:"bool,omitzero"`
	Time  *time.Time `json:"time,omitzero"`
	Text  *string    `json:"text,omitzero"`
	Bytes *[]byte    `json:"bytes,omitzero"`
}

func encodePosition(position []any, key []field) (watermark.Mark, error) {
	parts := make([]keyPart, len(position))
	for i, cell := range position {
		switch v := cell.(type) {
		case int64:
			parts[i].Int = &v
		case uint64:
			parts[i].Uint = &v
		case bool:
			parts[i].Bool = &v
		case time.Time:
			if parts[i].Time = &v; v.Year() < 0 || v.Year() > 9999 { // JSON has no such year
				parts[i] = keyPart{Text: new(postgresTime(v))}
			}
		case string:
			parts[i].Text = &v
		case []byte:
			parts[i].Bytes = new(append([]byte{}, v...))
		default:
			return watermark.Mark{}, fmt.Errorf("a key of type %T cannot be stored", cell)
		}
		parts[i].Column = key[i].Name
	}
	text, err := json.Marshal(parts)
	return watermark.Token(string(text)), err
}

func postgresTime(t time.Time) string {
	rest := t.Format("-01-02 15:04:05.999999-07:00:00")
	if t.Year() < 1 {
		return fmt.Sprintf("%04d%s BC", 1-t.Year(), rest)
	}
	return fmt.Sprintf("%04d%s", t.Year(), rest)
}

func decodePosition(mark watermark.Mark, key []field) (position []any, _ error) {
	if mark.IsZero() {
		return nil, nil
	}
	var parts []keyPart
	err := json.Unmarshal([]byte(mark.Token()), &parts)
	var columns []string
	for _, p := range parts {
		columns = append(columns, p.Column)
		position = slices.Concat(position, present(p.Int), present(p.Uint), present(p.Bool), present(p.Time), present(p.Text), present(p.Bytes))
	}
	if err != nil || len(position) != len(parts) {
		return nil, fmt.Errorf("%s is not a position in its key", mark)
	}
	if !slices.EqualFunc(columns, key, func(name string, f field) bool { return name == f.Name || name == "" }) {
		return nil, fmt.Errorf("the read began in the order of the key %q, and would miss rows in another: give that as the Key until it has finished", columns)
	}
	return position, nil
}

func present[T any](value *T) []any {
	if value == nil {
		return nil
	}
	return []any{*value}
}
