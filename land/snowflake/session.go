package snowflake

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"

	"github.com/snowflakedb/gosnowflake/v2"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/internal/sql/sqlscan"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

const maxTagLength = 2000

// session pins one connection, because a temporary table belongs to one.
type session struct {
	*Warehouse
	tag audit.Tag
	log *audit.Log

	mu   sync.Mutex
	conn *sql.Conn // nil before the first statement, and after a failure
	// These belong to conn, and go with it.
	temporary []temporaryTable
	unpriced  []family
}

func (w *Warehouse) newSession(tag audit.Tag, log *audit.Log) (*session, error) {
	s := &session{Warehouse: w, tag: tag, log: log}
	if length := len(s.queryTag(strings.Repeat("x", 20))); length > maxTagLength {
		return nil, fmt.Errorf("snowflake: the labels make a query tag of %d characters, and the limit is %d", length, maxTagLength)
	}
	return s, nil
}

func (s *session) queryTag(step string) string {
	text, _ := json.Marshal(struct { // strings cannot fail
		audit.Tag
		Step string `json:"step"`
	}{s.tag, step})
	return string(text)
}

func (s *session) Store() stage.Store {
	if s.opts.Store != nil {
		return s.opts.Store
	}
	return internalStage{s}
}

// request is a statement, and what to do with its result.
type request struct {
	step, sql string
	// read may be nil. It fills in what the result tells of the record.
	read func(*sql.Rows, *audit.Statement) error
}

// send runs a request on a connection, and records it.
func (s *session) send(ctx context.Context, conn *sql.Conn, r request, answered func(*audit.Statement)) error {
	return s.log.Record(r.step, r.sql, func(record *audit.Statement) error {
		// The driver closes the channel after one use. A file transfer can send a second
		// request under the same context, so it gets none.
		ctx, id := gosnowflake.WithQueryTag(ctx, s.queryTag(r.step)), make(chan string, 1)
		if r.step != stepPut && r.step != stepGet {
			ctx = gosnowflake.WithQueryIDChan(ctx, id)
		}
		rows, err := conn.QueryContext(ctx, r.sql)
		select {
		case record.ID = <-id:
		default:
		}
		answered(record)
		if err != nil {
			return classifyRequest(err)
		}
		if r.read != nil {
			err = r.read(rows, record)
		}
		return classify(errors.Join(err, rows.Err(), rows.Close()))
	})
}

// run runs a request on the pinned connection.
func (s *session) run(ctx context.Context, r request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.pin(ctx); err != nil {
		return err
	}
	err := s.send(ctx, s.conn, r, func(record *audit.Statement) {
		if record.ID != "" {
			s.unpriced = append(s.unpriced, family{id: record.ID, whole: r.step != stepCommit})
		}
		record.Cost.Known = r.step == stepPut || r.step == stepGet
	})
	if spoils(err) {
		s.discard()
	}
	return err
}

// spoils reports whether an error leaves a connection in an unknown state: its statement
// may still be running. The driver would put it back in the pool, open transaction and all.
func spoils(err error) bool { return err != nil && !refused(err) }

func (s *session) pin(ctx context.Context) (err error) {
	if s.conn != nil {
		return nil
	}
	if s.conn, err = s.db.Conn(ctx); err != nil {
		return classify(fmt.Errorf("snowflake: log in: %w", err))
	}
	if s.opts.DB != nil {
		if err = s.send(ctx, s.conn, request{step: "connect", sql: s.opts.alterSession()}, free); err != nil {
			s.discard()
		}
	}
	return err
}

// free marks a statement that runs without a warehouse.
func free(record *audit.Statement) { record.Cost.Known = true }

// discard logs out, which rolls back a transaction and drops temporary tables.
func (s *session) discard() {
	discard(s.conn)
	s.conn, s.temporary, s.unpriced = nil, nil, nil
}

func discard(conn *sql.Conn) {
	_ = conn.Raw(func(any) error { return sqldriver.ErrBadConn }) // returns that same error
}

// runBeside runs a stage command on a connection of its own, so that uploads
// overlap. In a bounded pool that could wait for ever, so there they take turns.
func (s *session) runBeside(ctx context.Context, r request) error {
	// In the user's pool only the pinned connection has our settings, and a row cap would cut a listing.
	if s.db.Stats().MaxOpenConnections > 0 || s.opts.DB != nil && r.step == stepList {
		return s.run(ctx, r)
	}
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return classify(fmt.Errorf("snowflake: log in: %w", err))
	}
	if err = s.send(ctx, conn, r, free); spoils(err) {
		discard(conn)
		return err
	}
	return errors.Join(err, conn.Close())
}

func (s *session) Exec(ctx context.Context, statement merge.Statement) error {
	err := s.run(ctx, request{step: statement.Step, sql: statement.SQL})
	if statement.Step == merge.StepCreate && causeOf(err).Number == codeAlreadyExists {
		// IF NOT EXISTS may not cover a table that another session is creating just now.
		return fmt.Errorf("%w: %w", driver.ErrTransient, err)
	}
	return err
}

func (s *session) Query(ctx context.Context, query merge.Query) iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) {
		stopped := false
		err := s.run(ctx, request{step: query.Step, sql: query.SQL, read: func(rows *sql.Rows, record *audit.Statement) (err error) {
			record.Rows, err = sqlscan.Each(rows, query.Columns, toValue, func(row typemap.Row) bool {
				stopped = !yield(row, nil)
				return !stopped
			})
			return err
		}})
		if err != nil && !stopped {
			yield(nil, err)
		}
	}
}

// fields is a row of a command's result, by lower-case column name. Which
// columns a command returns depends on what it found.
type fields map[string]string

func readFields(into *[]fields) func(*sql.Rows, *audit.Statement) error {
	return func(rows *sql.Rows, _ *audit.Statement) error {
		names, err := rows.Columns()
		cells := sqlscan.NewCells(len(names))
		for *into = nil; err == nil && rows.Next(); {
			err = cells.Scan(rows)
			row := fields{}
			for i, value := range cells.Values {
				if value != nil {
					row[strings.ToLower(names[i])] = fmt.Sprint(value)
				}
			}
			*into = append(*into, row)
		}
		return err
	}
}

// value returns the answer to a query for one value.
func (s *session) value(ctx context.Context, step, sql string, kind typemap.Kind) (typemap.Value, error) {
	rows, err := rowset.Collect(s.Query(ctx, merge.Query{Step: step, SQL: sql, Columns: []typemap.Type{{Kind: kind}}}))
	if err != nil {
		return typemap.Value{}, err
	}
	if len(rows) != 1 {
		return typemap.Value{}, fmt.Errorf("a query for one value gave %d rows", len(rows))
	}
	return rows[0][0], nil
}
