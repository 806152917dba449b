package bigquery

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cloud.google.com/go/bigquery"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

const commitStep = "commit"

// Commit sends the transaction as one script, and so one job. The script has no
// exception handler: an error rolls the transaction back and fails the job.
func (s *session) Commit(ctx context.Context, statements []merge.Statement) error {
	var script strings.Builder
	script.WriteString("BEGIN TRANSACTION;\n")
	for i, statement := range statements {
		script.WriteString(statement.SQL + ";\n")
		if statement.Asserted {
			fmt.Fprintf(&script, "ASSERT @@row_count = %d AS '%s';\n", statement.Affects, mismatchText(i))
		}
	}
	script.WriteString("COMMIT TRANSACTION;")

	j, err := s.runSQL(ctx, merge.Statement{Step: commitStep, SQL: script.String()})
	if j.done() {
		s.recordChildren(ctx, j, statements)
	}
	if err == nil || !j.refused {
		return err
	}
	for i, statement := range statements {
		if strings.Contains(failureOf(err).message, mismatchText(i)) {
			return &driver.MismatchError{Step: statement.Step, Want: statement.Affects}
		}
	}
	return fmt.Errorf("%w: %w", driver.ErrRolledBack, err)
}

func mismatchText(index int) string {
	return fmt.Sprintf("landfall: statement %d affected another number of rows", index+1)
}

// recordChildren adds each statement's own figures. The script's record has the
// totals, so failing to list them loses only detail.
func (s *session) recordChildren(ctx context.Context, parent *job, statements []merge.Statement) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.opts.CallTimeout)
	defer cancel()
	var records []audit.Statement
	children := parent.handle.Children(ctx)
	for child, err := children.Next(); err == nil; child, err = children.Next() {
		records = append(records, childRecord(parent, child, statements))
	}
	for _, record := range slices.Backward(records) { // BigQuery lists the newest first
		s.log.Add(record)
	}
}

func childRecord(parent *job, child *bigquery.Job, statements []merge.Statement) audit.Statement {
	record := audit.Statement{Step: commitStep, ID: child.ID(), Parent: parent.config.JobID}
	config, _ := child.Config() // without it, the record only lacks its SQL
	if query, ok := config.(*bigquery.QueryConfig); ok {
		record.SQL = query.Q
	}
	if i := slices.IndexFunc(statements, func(s merge.Statement) bool { return strings.Contains(record.SQL, s.SQL) }); i >= 0 {
		record.Step = statements[i].Step
	}
	status := child.LastStatus()
	record.Rows, record.Cost = figures(status)
	if record.Cost.Known {
		record.Started, record.Duration = status.Statistics.StartTime.UTC(), max(0, status.Statistics.EndTime.Sub(status.Statistics.StartTime))
	}
	if status != nil && status.Err() != nil {
		record.Error = status.Err().Error()
	}
	return record
}
