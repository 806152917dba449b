package snowflake

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

const (
	stepCommit = "commit"

	// The block's answer is one of these words, then the ID of each statement that ran.
	answerCommitted = "committed"
	answerMismatch  = "mismatch"
)

// Commit sends the transaction as one block. That takes one request, and a
// client that dies cannot leave the target locked.
func (s *session) Commit(ctx context.Context, statements []merge.Statement) error {
	var answer []string
	err := s.run(ctx, request{step: stepCommit, sql: commitBlock(statements), read: func(rows *sql.Rows, record *audit.Statement) error {
		var text string
		if rows.Next() {
			if err := rows.Scan(&text); err != nil {
				return err
			}
		}
		if answer = strings.Fields(text); len(answer) < 2 || len(answer) > len(statements)+1 {
			return fmt.Errorf("the commit answered %q", text)
		}
		s.recordChildren(record, statements, answer[1:])
		return nil
	}})
	switch {
	case refused(err):
		return fmt.Errorf("%w: %w", driver.ErrRolledBack, err)
	case err != nil:
		return err
	case answer[0] == answerMismatch:
		last := statements[len(answer)-2]
		return &driver.MismatchError{Step: last.Step, Want: last.Affects}
	}
	return nil
}

func commitBlock(statements []merge.Statement) string {
	var declarations, body strings.Builder
	var ids string
	for i, statement := range statements {
		fmt.Fprintf(&declarations, "id_%d VARCHAR;\n", i)
		fmt.Fprintf(&body, "%s;\naffected := SQLROWCOUNT;\nid_%d := SQLID;\n", statement.SQL, i)
		ids += fmt.Sprintf(" || ' ' || id_%d", i)
		if statement.Asserted {
			fmt.Fprintf(&body, "IF (affected IS DISTINCT FROM %d) THEN ROLLBACK; RETURN '%s'%s; END IF;\n", statement.Affects, answerMismatch, ids)
		}
	}
	// A failed statement leaves its transaction open, hence the handler.
	return fmt.Sprintf(`DECLARE
affected INTEGER;
%sBEGIN
BEGIN TRANSACTION;
%sCOMMIT;
RETURN '%s'%s;
EXCEPTION WHEN OTHER THEN ROLLBACK; RAISE;
END;`, declarations.String(), body.String(), answerCommitted, ids)
}

// recordChildren needs s.mu held, as it is while a result is read.
func (s *session) recordChildren(block *audit.Statement, statements []merge.Statement, ids []string) {
	for i, id := range ids {
		s.log.Add(audit.Statement{Step: statements[i].Step, ID: id, Parent: block.ID, SQL: statements[i].SQL, Started: block.Started, Rows: statements[i].Affects})
	}
	if last := len(s.unpriced) - 1; last >= 0 && s.unpriced[last].id == block.ID {
		s.unpriced[last].children, s.unpriced[last].whole = ids, true
	}
}
