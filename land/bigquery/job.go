package bigquery

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"cloud.google.com/go/bigquery"
	"github.com/cenkalti/backoff/v5"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/merge"
)

// callTries bounds the repeats of one call about a job. The core bounds new jobs.
const callTries = 3

// job is one job on its way through BigQuery.
type job struct {
	config bigquery.JobIDConfig
	labels map[string]string
	handle *bigquery.Job // nil until BigQuery is known to have the job
	// refused is true if BigQuery turned the job or one of its statements down.
	refused bool
}

// submit sends a job under the given ID and labels.
type submit func(context.Context, *job) (*bigquery.Job, error)

// newJob derives the ID from the load, the attempt and a counter. Sending it
// again can only meet this same job, and the next try of a failed job has a new ID.
func (s *session) newJob(step string) *job {
	s.jobs++
	load := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", s.tag.Table, s.tag.LoadID, s.tag.Attempt))
	labels := maps.Clone(s.labels)
	labels[stepLabel] = Label(step)
	return &job{labels: labels, config: bigquery.JobIDConfig{
		JobID: fmt.Sprintf("landfall_%x_%d", load[:16], s.jobs), ProjectID: s.opts.Project, Location: s.opts.Location,
	}}
}

// run runs a job to its end, and records it.
func (s *session) run(ctx context.Context, statement merge.Statement, send submit) (*job, error) {
	j := s.newJob(statement.Step)
	return j, s.log.Record(statement.Step, statement.SQL, func(record *audit.Statement) error {
		record.ID = j.config.JobID
		if err := ctx.Err(); err != nil {
			j.refused, record.Cost.Known = true, true
			return err
		}
		err := s.start(ctx, j, send)
		if err == nil {
			err = s.await(ctx, j)
		}
		if err != nil && !j.refused {
			s.abandon(ctx, j)
		}
		if !j.done() {
			record.Cost.Known = j.refused
			return err
		}
		status := j.handle.LastStatus()
		record.Rows, record.Cost = figures(status)
		j.refused = refusal(status.Err())
		if status.Err() == nil {
			return nil
		}
		return errors.Join(err, classify(status.Err()))
	})
}

func (j *job) done() bool {
	return j.handle != nil && j.handle.LastStatus() != nil && j.handle.LastStatus().Done()
}

// call makes an API call that is safe to repeat.
func (s *session) call(ctx context.Context, do func(context.Context) error) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		ctx, cancel := context.WithTimeout(ctx, s.opts.CallTimeout)
		defer cancel()
		err := do(ctx)
		if err != nil && !passes(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(waits(100*time.Millisecond)), backoff.WithMaxTries(callTries))
	return err
}

func waits(first time.Duration) *backoff.ExponentialBackOff {
	b := backoff.NewExponentialBackOff()
	b.InitialInterval, b.MaxInterval = first, 2*time.Second
	return b
}

// start submits the job. "Duplicate" means that an earlier request got through
// and its reply was lost, so that job is adopted.
func (s *session) start(ctx context.Context, j *job, send submit) error {
	err := s.call(ctx, func(ctx context.Context) (err error) {
		j.handle, err = send(ctx, j)
		return err
	})
	if failureOf(err).code == http.StatusConflict {
		return classifyFault(s.fetch(ctx, j))
	}
	j.refused = refusal(err)
	return classify(err)
}

func (s *session) fetch(ctx context.Context, j *job) error {
	return s.call(ctx, func(ctx context.Context) (err error) {
		j.handle, err = s.client.JobFromProject(ctx, j.config.ProjectID, j.config.JobID, j.config.Location)
		return err
	})
}

// await polls the job's status. Job.Wait would poll a job that has failed on a
// rate limit until the context ends.
func (s *session) await(ctx context.Context, j *job) error {
	pauses := waits(20 * time.Millisecond)
	for pause := time.Duration(0); !j.done(); pause = pauses.NextBackOff() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		err := s.call(ctx, func(ctx context.Context) error {
			_, err := j.handle.Status(ctx)
			return err
		})
		if err != nil {
			return classifyFault(err)
		}
	}
	return nil
}

// abandon cancels a job that nobody will wait for, and tries to see how it ends:
// it may still succeed, and it may still be billed.
func (s *session) abandon(ctx context.Context, j *job) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.opts.CallTimeout)
	defer cancel()
	if j.handle == nil && s.fetch(ctx, j) != nil {
		return
	}
	if j.done() || j.handle.Cancel(ctx) == nil {
		_ = s.await(ctx, j) // the caller looks at the job, not at this error
	}
}

func figures(status *bigquery.JobStatus) (rows int64, cost audit.Cost) {
	if status == nil || status.Statistics == nil {
		return 0, cost
	}
	cost = audit.Cost{Known: true, BytesScanned: status.Statistics.TotalBytesProcessed, SlotTime: status.Statistics.TotalSlotDuration}
	switch details := status.Statistics.Details.(type) {
	case *bigquery.QueryStatistics:
		rows, cost.BytesBilled = details.NumDMLAffectedRows, details.TotalBytesBilled
	case *bigquery.LoadStatistics:
		rows = details.OutputRows
	}
	return rows, cost
}
