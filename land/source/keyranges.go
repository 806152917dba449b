package source

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"

	"github.com/landfall/landfall/internal/sql/sqlscan"
)

// largePage is the text from which pages are read one after another, to bound memory.
const largePage = 8 << 20

// sessionQuery describes all that decides which rows of a table a connection sees. It gives no row for a view,
// or under row security, as either can depend on settings that the catalog does not list.
const sessionQuery = `SELECT concat_ws(' ', c.oid, current_database(), current_user, inet_server_addr(), inet_server_port(), pg_postmaster_start_time(),
	(SELECT string_agg(name || '=' || setting, ' ' ORDER BY name) FROM pg_settings WHERE source = 'session'))
	FROM pg_class AS c WHERE c.oid = to_regclass($1) AND c.relkind IN ('r', 'p') AND c.relpersistence <> 't' AND NOT row_security_active(c.oid)`

// session is empty if another connection cannot be known to see the same rows.
func (p *pager) session(ctx context.Context, conn *sql.Conn) (description string) {
	_ = conn.QueryRowContext(ctx, sessionQuery, p.from).Scan(&description) // a server that only speaks the protocol may refuse it
	return description
}

// rangePlan hands out a selection to its readers, a page's worth at a time.
type rangePlan struct {
	*pager
	// helpers are the readers beside the first. They join only on a connection with the first one's session.
	helpers      int
	firstSession string
	// ranges has those that were handed out, in order. The last has no end. Each takes a place in ahead until it is sent.
	ranges chan keyRange
	ahead  chan struct{}
	large  atomic.Bool

	mu    sync.Mutex
	rest  selection
	ended bool
}

// keyRange is a part of a selection, and its pages as they are read.
type keyRange struct {
	selection
	pages chan page
}

// newRangePlan shares out only a whole table in key order: in cursor order a changed row
// moves, and could move to a range that has been read.
func (p *pager) newRangePlan(s selection) *rangePlan {
	r := &rangePlan{pager: p, rest: s}
	connections := p.opts.Connections
	if pool := p.db.Stats().MaxOpenConnections; pool > 0 { // the program has other uses for it
		connections = min(connections, pool/2)
	}
	if connections > 1 && s.filter == nil && s.start == nil && isPgx(p.conn) {
		if r.firstSession = p.session(p.ctx, p.conn); r.firstSession != "" {
			r.helpers = connections - 1
		}
	}
	r.ranges, r.ahead = make(chan keyRange, r.helpers+2), make(chan struct{}, r.helpers+2)
	return r
}

// lead reads all that the helpers do not. They start once the table is seen to have many small pages.
func (r *rangePlan) lead(ctx context.Context, readers *sync.WaitGroup) {
	reader := &pageReader{pager: r.pager, conn: r.conn, binary: isPgx(r.conn)}
	for first := true; r.awaitPlace(ctx) && r.readRange(ctx, reader, r.helpers > 0 && !r.large.Load()); first = false {
		for i := 0; first && i < r.helpers; i++ {
			readers.Go(func() {
				for wanted := !r.large.Load(); wanted; {
					wanted = r.awaitPlace(ctx) && r.help(ctx)
				}
			})
		}
	}
}

// help reads ranges for as long as there is a place for them. It holds no connection while it
// waits, as the caller may need one before it takes more rows. It reports whether to come back.
func (r *rangePlan) help(ctx context.Context) bool {
	conn, err := r.db.Conn(ctx)
	if err == nil {
		defer r.release(conn)
	}
	if err != nil || r.session(ctx, conn) != r.firstSession {
		<-r.ahead
		return false
	}
	for reader := (&pageReader{pager: r.pager, conn: conn, binary: true}); r.readRange(ctx, reader, true) && !r.large.Load(); {
		select {
		case r.ahead <- struct{}{}:
		default:
			return true
		}
	}
	return false
}

func (r *rangePlan) awaitPlace(ctx context.Context) bool {
	select {
	case r.ahead <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// readRange reads the next page's worth, or else all the rest. It reports whether any is left.
func (r *rangePlan) readRange(ctx context.Context, reader *pageReader, split bool) bool {
	next, ok := r.take(ctx, reader.conn, split)
	for more := ok; more; {
		read := reader.read(ctx, next.selection)
		if read.err == nil && read.rows.TextBytes() > largePage {
			r.large.Store(true)
		}
		select {
		case next.pages <- read:
		case <-ctx.Done():
		}
		if read.err != nil || ctx.Err() != nil {
			return false
		}
		next.selection, more = next.past(read), read.more
	}
	return ok && next.until != nil
}

func (r *rangePlan) take(ctx context.Context, conn *sql.Conn, split bool) (_ keyRange, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return keyRange{}, false
	}
	next, err := keyRange{selection: r.rest, pages: make(chan page)}, error(nil)
	if split {
		next.pages = make(chan page, 1)
		next.until, err = r.pageEnd(ctx, conn)
	}
	if r.rest.after, r.ended = next.until, next.until == nil; err != nil {
		next.pages <- page{err: err}
	}
	r.ranges <- next // it has a place
	return next, err == nil
}

// pageEnd returns the position of the last row of the next page, or nil if no row follows that.
func (r *rangePlan) pageEnd(ctx context.Context, conn *sql.Conn) (position []any, _ error) {
	text, args := r.pageEndQuery(r.rest)
	rows, err := conn.QueryContext(ctx, text, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close() //nolint:errcheck // Err reports what matters.
	if cells := sqlscan.NewCells(len(r.rest.order)); rows.Next() {
		if err := cells.Scan(rows); err != nil {
			return nil, err
		}
		if rows.Next() {
			position = cells.Values
		}
	}
	if hasNull(position) {
		return nil, r.keyError()
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	return position, nil
}
