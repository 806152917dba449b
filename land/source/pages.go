package source

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// errStopped ends a read whose caller wants no more rows.
var errStopped = errors.New("stopped")

// Rows yields the rows whose cursor is at or after a mark, in cursor order, or for
// the zero mark all rows. Rows whose cursor is NULL or no valid time come in every
// read, so that the load can keep or reject them. Pass this method to a table's Sync.
func (t *Table) Rows(ctx context.Context, since watermark.Mark) iter.Seq2[typemap.Row, error] {
	return t.read(ctx, func(p *pager) error {
		switch {
		case t.cursor == nil && (t.naturalKey || t.inherited):
			return p.pass(selection{})
		case t.cursor == nil:
			return p.scan(t.orderBy(nil))
		}
		start, err := t.markValue(since)
		switch {
		case err != nil:
			return err
		case start == nil && (t.inOnePass() || !t.isIncremental()): // no key would merge a row that moved, and so came twice
			return p.pass(selection{order: t.cursor})
		}
		if err := p.scanStrays(); err != nil {
			return err
		}
		return p.scan(t.window(start, nil))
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

// MySQL shows a TIMESTAMP in the session's zone, gives up on a client that is busy with a load, and sorts
// text by its first max_sort_length bytes, though it compares all of it.
const (
	mySQLSession = "SET time_zone = '+00:00', character_set_connection = utf8mb4, character_set_results = utf8mb4, " +
		"net_write_timeout = 86400, max_sort_length = 65536"
	// longestMySQLKey stays within that, though one character can take 16 bytes to sort.
	longestMySQLKey = 4096
)

// pager is one read.
type pager struct {
	*Table
	ctx   context.Context
	conn  *sql.Conn
	out   handover.Output
	yield func(typemap.Row, error) bool
	// reports is true if the position is yielded after each page.
	reports bool
	// spare has blocks that have been sent.
	spare chan *block.Block
}

func (t *Table) read(ctx context.Context, scans func(*pager) error) iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) {
		conn, err := t.db.Conn(ctx)
		if err == nil {
			defer t.release(conn)
			if t.opts.Engine == MySQL {
				_, err = conn.ExecContext(ctx, mySQLSession)
			}
		}
		if err == nil {
			err = scans(&pager{Table: t, ctx: ctx, conn: conn, out: handover.OutputOf(yield), yield: yield, spare: make(chan *block.Block, min(t.opts.Connections, 4))})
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

// page is the rows of one query.
type page struct {
	rows *block.Block
	// last is the position of the last row. More is true if the selection has rows after it.
	last []any
	more bool
	// endsTie is true if the rows after it have another value in the order's first column.
	endsTie bool
	err     error
}

// scan yields a selection's rows in order. Pages are read ahead, whole, so that a slow load cannot time a query out.
func (p *pager) scan(s selection) error {
	if p.inOnePass() {
		return p.pass(s)
	}
	if err := p.refuseNullKeys(s); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(p.ctx)
	var readers sync.WaitGroup
	defer readers.Wait()
	defer cancel()

	plan := p.newRangePlan(s)
	readers.Go(func() { plan.lead(ctx, &readers) })
	for {
		r, err := receive(ctx, plan.ranges)
		for more := true; more && err == nil; {
			var next page
			if next, err = receive(ctx, r.pages); err == nil {
				more, err = next.more, p.send(next, next.more || r.until != nil)
			}
		}
		if err != nil || r.until == nil {
			return err
		}
		<-plan.ahead
	}
}

func receive[T any](ctx context.Context, from <-chan T) (value T, err error) {
	select {
	case value = <-from:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	return value, err
}

func (p *pager) send(next page, goesOn bool) error {
	if next.err != nil {
		return next.err
	}
	if p.opts.Engine == MySQL && goesOn && slices.ContainsFunc(next.last, isTooLongToSort) {
		return fmt.Errorf("the key %q has a value of over %d bytes, so paging could lose rows: name another Key, or none", p.Key(), longestMySQLKey)
	}
	if !p.out.Send(next.rows) {
		return errStopped
	}
	select {
	case p.spare <- next.rows:
	default:
	}
	if !p.reports || !goesOn || next.last == nil {
		return nil
	}
	mark, err := encodePosition(next.last, p.key)
	if err != nil || !p.yield(nil, watermark.Reached{Mark: mark}) {
		return cmp.Or(err, errStopped)
	}
	return nil
}

func isTooLongToSort(cell any) bool {
	text, _ := cell.(string)
	data, _ := cell.([]byte)
	return len(text)+len(data) > longestMySQLKey
}

func (p *pager) emptyBlock() *block.Block {
	select {
	case b := <-p.spare:
		b.Reset()
		return b
	default:
		return p.out.NewBlock(p.schema)
	}
}

// refuseNullKeys finds the rows that no comparison with a position would admit.
func (p *pager) refuseNullKeys(s selection) error {
	text, args := p.nullKeyQuery(s)
	if text == "" {
		return nil
	}
	if found, err := p.hasRow(text, args); !found {
		return err
	}
	return p.keyError()
}

func (p *pager) hasRow(query string, args []any) (bool, error) {
	err := p.conn.QueryRowContext(p.ctx, query, args...).Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

func (t *Table) keyError() error {
	return fmt.Errorf("the key %q is NULL or repeats, so paging could lose rows: name a unique Key", t.Key())
}
