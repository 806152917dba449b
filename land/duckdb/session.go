package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"net/url"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/sql/sqlscan"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// session holds one connection, because temporary objects and transactions belong to one.
type session struct {
	conn  *sql.Conn
	store stage.Store
	tag   audit.Tag
	log   *audit.Log

	// views has each staging view, with its folder of parts if the store is not local.
	views map[string]string
}

func (s *session) Store() stage.Store { return s.store }

// record sends a statement under a comment that shows in DuckDB's query log.
func (s *session) record(step, query string, send func(tagged string) (rows int64, err error)) error {
	tagged := fmt.Sprintf("/* landfall load_id=%s attempt=%s step=%s */\n%s",
		url.QueryEscape(s.tag.LoadID), url.QueryEscape(s.tag.Attempt), url.QueryEscape(step), query)
	return s.log.Record(step, query, func(record *audit.Statement) (err error) {
		record.Cost.Known = true // nothing is billed
		record.Rows, err = send(tagged)
		return classify(err)
	})
}

func (s *session) exec(ctx context.Context, statement merge.Statement) error {
	return s.record(statement.Step, statement.SQL, func(tagged string) (int64, error) {
		result, err := s.conn.ExecContext(ctx, tagged)
		if err != nil {
			return 0, err
		}
		affected, err := result.RowsAffected()
		if err == nil && statement.Asserted && affected != statement.Affects {
			err = &driver.MismatchError{Step: statement.Step, Want: statement.Affects, Got: affected, Counted: true}
		}
		return affected, err
	})
}

func (s *session) Exec(ctx context.Context, statement merge.Statement) error {
	statement.Asserted = false
	return s.exec(ctx, statement)
}

func (s *session) Commit(ctx context.Context, statements []merge.Statement) error {
	// Ending a transaction is never interrupted, so that its outcome is known.
	uninterrupted := context.WithoutCancel(ctx)
	if _, err := s.conn.ExecContext(uninterrupted, "BEGIN"); err != nil {
		return fmt.Errorf("%w: %w", driver.ErrRolledBack, classify(err))
	}
	for _, statement := range statements {
		if err := s.exec(ctx, statement); err != nil {
			_, rollbackErr := s.conn.ExecContext(uninterrupted, "ROLLBACK")
			return fmt.Errorf("%w: %w", driver.ErrRolledBack, errors.Join(err, rollbackErr))
		}
	}
	return s.exec(uninterrupted, merge.Statement{Step: "commit", SQL: "COMMIT"})
}

func (s *session) Query(ctx context.Context, query merge.Query) iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) {
		stopped := false
		err := s.record(query.Step, query.SQL, func(tagged string) (int64, error) {
			rows, err := s.conn.QueryContext(ctx, tagged) //nolint:rowserrcheck // Each checks.
			if err != nil {
				return 0, err
			}
			return sqlscan.Each(rows, query.Columns, toValue, func(row typemap.Row) bool {
				stopped = !yield(row, nil)
				return !stopped
			})
		})
		if err != nil && !stopped {
			yield(nil, err)
		}
	}
}

func (s *session) Close(ctx context.Context) error {
	return errors.Join(s.dropStaging(ctx), s.conn.Close())
}
