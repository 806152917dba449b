package bigquery

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"cloud.google.com/go/bigquery"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

const estimateStep = "estimate"

// Estimate implements [driver.Estimator] by a dry run, which is free. On a clustered
// table the figure is an upper bound.
func (s *session) Estimate(ctx context.Context, statement merge.Statement) (bytes int64, err error) {
	err = s.log.Record(estimateStep, statement.SQL, func(record *audit.Statement) error {
		record.Cost.Known = true
		q := s.client.Query(statement.SQL)
		j := s.newJob(estimateStep)
		q.JobIDConfig, q.Labels, q.DryRun, q.DisableQueryCache = j.config, j.labels, true, true
		return classify(s.call(ctx, func(ctx context.Context) (err error) {
			var dry *bigquery.Job
			if dry, err = q.Run(ctx); err != nil {
				return err
			}
			// A dry run leaves no job to ask about.
			status := dry.LastStatus()
			if status == nil || status.Statistics == nil {
				return errors.New("the dry run gave no statistics")
			}
			bytes = status.Statistics.TotalBytesProcessed
			return status.Err()
		}))
	})
	return bytes, err
}

// Costs implements [driver.CostHistory]. It needs bigquery.jobs.listAll. A query whose bytes
// a row access policy hides stays unknown.
func (s *session) Costs(ctx context.Context, ids []string, since time.Time) (map[string]audit.Cost, error) {
	sql, count := sqltext.Syntax{Dialect: typemap.BigQuery}, typemap.Type{Kind: typemap.Int64}
	var literals []string
	for _, id := range ids {
		literals = append(literals, sql.String(id))
	}
	query := merge.Query{Step: audit.Step, Columns: []typemap.Type{{Kind: typemap.String}, count, count, count}, SQL: fmt.Sprintf(
		`SELECT job_id, total_bytes_processed, total_bytes_billed, total_slot_ms
FROM %s.INFORMATION_SCHEMA.JOBS
WHERE creation_time >= %s AND state = 'DONE' AND job_id IN (%s)
  AND (total_bytes_billed IS NOT NULL OR error_result IS NOT NULL OR COALESCE(statement_type, '') NOT IN ('SELECT', 'UPDATE', 'DELETE', 'MERGE', 'SCRIPT'))`,
		sql.Path(s.opts.Project, "region-"+strings.ToLower(s.opts.Location)), sql.Literal(typemap.TimestampValue(since)), strings.Join(literals, ", "))}
	costs := map[string]audit.Cost{}
	for row, err := range s.Query(ctx, query) {
		if err != nil {
			return nil, err
		}
		costs[row[0].Text()] = audit.Cost{
			Known: true, BytesScanned: row[1].Int64(), BytesBilled: row[2].Int64(), SlotTime: time.Duration(row[3].Int64()) * time.Millisecond,
		}
	}
	return costs, nil
}
