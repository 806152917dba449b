package bigquery

import (
	"context"
	"errors"
	"slices"
	"strings"

	"cloud.google.com/go/bigquery"
	"google.golang.org/api/iterator"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
)

// ExecScript implements [driver.ScriptRunner].
func (s *session) ExecScript(ctx context.Context, statements []merge.Statement) error {
	if len(statements) == 0 {
		return nil
	}
	texts := sqltext.Each(statements, func(s merge.Statement) string { return s.SQL })
	script := merge.Statement{Step: statements[0].Step, SQL: strings.Join(texts, ";\n") + ";"}
	return pastRacingCreates(script.SQL, len(statements), func() error {
		_, err := s.runScript(ctx, script, statements)
		return err
	})
}

// pastRacingCreates runs DDL again if another job made one of its tables between the test
// for IF NOT EXISTS and the creation. That can happen once for each statement.
func pastRacingCreates(sql string, statements int, run func() error) error {
	err := run()
	for ; statements > 0 && failureOf(err).reason == "duplicate" && strings.Contains(sql, "IF NOT EXISTS"); statements-- {
		err = run()
	}
	return err
}

// scriptRun is what became of a script.
type scriptRun struct {
	// children are the statements that began, in order.
	children []audit.Statement
	// refused is true if it is known to have stopped at a statement that did nothing.
	refused bool
}

// runScript also records each statement's own figures. A script reports every failure of a
// statement as a bad query, so the error is that statement's own where it can be had.
func (s *session) runScript(ctx context.Context, script merge.Statement, statements []merge.Statement) (scriptRun, error) {
	j, err := s.runSQL(ctx, script)
	ran := scriptRun{refused: j.refused}
	for _, child := range j.children {
		record := childRecord(j, child, script.Step, statements)
		s.log.Add(record)
		ran.children = append(ran.children, record)
		if status := child.LastStatus(); err != nil && status != nil && status.Err() != nil && failureOf(status.Err()).reason != failureOf(err).reason {
			ran.refused = ran.refused && refusal(status.Err())
			err = errors.Join(s.explain(ctx, record.Step, classify(status.Err())), err)
		}
	}
	return ran, err
}

// listChildren fails only by losing detail, and the certainty that the script was refused.
func (s *session) listChildren(ctx context.Context, parent *job) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.opts.CallTimeout)
	defer cancel()
	list := parent.handle.Children(ctx)
	child, err := list.Next()
	for ; err == nil; child, err = list.Next() {
		parent.children = append(parent.children, child)
	}
	slices.Reverse(parent.children)
	parent.refused = parent.refused && errors.Is(err, iterator.Done)
}

func hasHiddenCost(child *bigquery.Job) bool {
	status := child.LastStatus()
	_, cost := figures(status)
	return status != nil && status.Statistics != nil && !cost.Known
}

func childRecord(parent *job, child *bigquery.Job, step string, statements []merge.Statement) audit.Statement {
	record := audit.Statement{Step: step, ID: child.ID(), Parent: parent.config.JobID}
	config, _ := child.Config() // without it, the record only lacks its SQL
	if query, ok := config.(*bigquery.QueryConfig); ok {
		record.SQL = query.Q
	}
	if i := slices.IndexFunc(statements, func(s merge.Statement) bool { return strings.Contains(record.SQL, s.SQL) }); i >= 0 {
		record.Step = statements[i].Step
	}
	status := child.LastStatus()
	if status == nil {
		return record
	}
	if record.Rows, record.Cost = figures(status); status.Statistics != nil {
		record.Started, record.Duration = status.Statistics.StartTime.UTC(), max(0, status.Statistics.EndTime.Sub(status.Statistics.StartTime))
	}
	if status.Err() != nil {
		record.Error = status.Err().Error()
	}
	return record
}
