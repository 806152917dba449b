package pipeline

import (
	"context"
	"fmt"
	"strings"

	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/internal/engine/intake"
)

// withTraces gives a job what has been erased from its table. A later erasure bars the job, so they are read once.
func (d *Destination) withTraces(ctx context.Context, job Job) (Job, error) {
	if job.hasTraces {
		return job, nil
	}
	t := d.Target
	err := t.Conn.Retry(ctx, func() (err error) {
		job.Traces, err = t.Traces(ctx, job.Head)
		if heedsTombstones := t.Opts.Layout.Incremental && !t.Opts.Spec.PerLoad.Repair; err != nil || heedsTombstones {
			return err
		}
		var kept []erased.Trace
		kept, err = t.TracesOfTombstones(ctx, job.Traces)
		job.Traces = append(job.Traces, kept...)
		return err
	})
	job.hasTraces = err == nil
	return job, err
}

// warningsOfErased say what became of the rows that had an erased key or value.
func warningsOfErased(rows intake.Erased) (warnings []string) {
	if rows.LeftOut > 0 {
		warnings = append(warnings, fmt.Sprintf("%d rows were left out and count as stale, "+
			"as their key or a value was erased and they are not known to be newer: erase them in the source too", rows.LeftOut))
	}
	if rows.Undated > 0 {
		warnings = append(warnings, fmt.Sprintf("an erased key or value came again in %d rows, which were taken, "+
			"as no version tells whether they are newer: if they are not, erase them in the source, and then here", rows.Undated))
	}
	return warnings
}

// warningsOfLacking is for a load whose rows cannot be compared with some erased ones, as after a reset and a new schema.
func warningsOfLacking(columns []string) []string {
	if columns == nil {
		return nil
	}
	return []string{fmt.Sprintf("rows were erased by the columns %s, which this load lacks, so it may bring them back: "+
		"add the columns, or undo those erasures", strings.Join(columns, "; "))}
}
