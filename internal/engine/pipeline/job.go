package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Job is one table's share of a call: all that is needed to stage its rows with no warehouse.
// Nothing changes it. A table that infers its columns gets a new one for each cut.
type Job struct {
	intake.Config
	// From is the head that the read begins from.
	From ledger.Origin
	// Since is where the source is told to start.
	Since watermark.Mark
	// FilesAttempt names the files of the first part.
	FilesAttempt string
	// Plan is the split's, if the job is a shard.
	Plan *intake.Staged
	// continues is true if an earlier try of the load has committed some parts.
	continues bool
	// startsSeed is true until it is known whether an earlier seed has left rows in the table.
	startsSeed bool
	// hasTraces is true once the traces of erasures have been read.
	hasTraces bool
}

// jobs gives each table its job, from the heads as last read.
func (all Destinations) jobs(ctx context.Context) ([]Job, error) {
	request := all[0].request
	shared := request.checkpointOfAny(all.tables())

	jobs := make([]Job, len(all))
	err := all.each(func(i int, d *Destination) (err error) {
		job := d.newJob()
		job.FilesAttempt = all[0].Conn.Tag.Attempt
		job.Checkpoint = cmp.Or(request.checkpointOf(d.Table), shared)
		job.EndsAnywhere = job.Checkpoint.Every > 0 || len(all) > 1 && !shared.IsZero()
		if request.Way == WaySeed {
			job, err = d.asSeed(ctx, job)
		}
		if err == nil && !d.Table.Settings.Infers {
			job, err = d.admit(ctx, job)
		}
		jobs[i] = job
		return err
	})
	return jobs, err
}

// newJob returns a job that has yet to be admitted.
func (d *Destination) newJob() Job {
	parts := d.Target.Ledger.Parts()
	job := Job{Since: d.startOfRead(), From: d.Target.Ledger.Head.Origin(), continues: parts != nil}
	job.Config = intake.Config{
		Opts: d.Target.Opts, Head: d.Target.Ledger.Head, Tag: d.Conn.Tag, Started: d.Conn.Started, Now: d.Table.Clock.Now,
		Earlier: ledger.Total(parts), FromWatermark: d.request.Way.tellsSourceTheWatermark(), Note: d.request.Note,
	}
	if !job.continues {
		job.MinRows = job.Opts.RowsRequired(d.Table.Checks)
	}
	if c := d.request.Correction; c != nil {
		job.Corrects = c.idsByLoad()
	}
	return job
}

// startOfRead returns the mark that a source is given.
func (d *Destination) startOfRead() watermark.Mark {
	opts, head := d.Target.Opts, d.Target.Head()
	switch {
	case opts.Spec.PerLoad.Snapshot != nil:
		return watermark.Mark{}
	case !opts.Layout.Incremental && head.ReadsFromStart(opts.Shape.Definition): // it needs more than the changes
		return opts.Cursor.Since(watermark.Mark{})
	}
	return opts.Cursor.Since(head.Mark)
}

// admit returns a job with the destination's present columns, or why the table cannot take its rows.
func (d *Destination) admit(ctx context.Context, job Job) (_ Job, err error) {
	t := d.Target
	job.Opts = t.Opts
	if d.request.Way == WayPlan || t.Opts.Columnless {
		return job, nil
	}
	if job.Seed == nil && !job.Checkpoint.IsZero() && t.Opts.CursorKind() == typemap.String { // it may have been inferred
		return job, errStringCursor
	}
	if job.Head, err = load.Admit(t); err != nil {
		return job, err
	}
	if err := d.request.Correction.checkHead(t.Ledger.Head, t.Opts.Layout.Commutes); err != nil {
		return job, err
	}
	if err := d.checkCorrectedIdentity(); err != nil {
		return job, err
	}
	if job.Head.Seed.Open && !t.Opts.Spec.PerLoad.Backfill {
		return job, ledger.ErrSeeding
	}
	if job.Seed != nil {
		if err := cmp.Or(job.Head.AdmitSeed(t.Opts.Layout.Idempotent), job.checkHandOver(job.Seed.HandOver)); err != nil {
			return job, err
		}
	}
	if job.Opts, err = t.Opts.Given(tabledef.Stored{Hashes: job.Head.Hashes}); err != nil {
		return job, err
	}
	job.From = job.Head.Origin()
	if job, err = d.withTraces(ctx, job); err != nil {
		return job, err
	}
	if _, err := t.CheckErasedRules(job.Traces); err != nil {
		return job, err
	}

	if startsAgain := !job.FromWatermark || job.Seed == nil && t.Opts.Spec.PerLoad.Backfill; startsAgain {
		if err := job.checkRestart(); err != nil {
			return job, err
		}
		job.Earlier.Read = 0 // those rows are read again
	}
	job.RereadsRejects = load.RereadsRejects(t) && job.Corrects == nil // or a row that is still bad would pass for a duplicate
	if job.startsSeed && t.Opts.Layout.Hashed {
		earlier, err := load.HasSeedRows(ctx, t)
		if err != nil {
			return job, err
		}
		job.Seed = &intake.Seed{HandOver: job.Seed.HandOver, First: !earlier}
	}
	job.startsSeed = false
	return job, nil
}

// checkRestart refuses a source that starts again, where the rows that an earlier try committed would not be recognised.
func (job Job) checkRestart() error {
	if job.Opts.Layout.Idempotent || !job.continues {
		return nil
	}
	return ledger.Conflict("an earlier try of this load committed some of its rows, which have no identity and would be doubled: " +
		"go on from the watermark with Sync, or undo the load and send it again")
}

// checkHandOver refuses the watermark that a seed or a split would leave, if no sync could go on from it.
func (job Job) checkHandOver(mark watermark.Mark) error {
	cursor := job.Opts.Cursor
	cursor.Start = mark
	if cursor.Validate(job.Opts.Spec.Schema) != nil {
		return fmt.Errorf("HandOver gave %s, which does not suit the cursor column %q", mark, cursor.Column)
	}
	return nil
}

// asSeed makes a job go on from where an unfinished seed stopped, or else asks for its hand-over.
func (d *Destination) asSeed(ctx context.Context, job Job) (Job, error) {
	var seed intake.Seed
	var positionErr, handOverErr error
	stored := d.Target.Ledger.Head.Seed
	switch {
	case stored.Open:
		seed.Position, positionErr = d.readPosition(stored.Position)
		seed.HandOver, handOverErr = watermark.Parse(stored.HandOver)
		seed.First = stored.First && stored.Position != ""
	case d.request.HandOver != nil:
		seed.HandOver, handOverErr = d.request.HandOver(ctx)
	}
	job.Seed = &seed
	job.Since = seed.Position
	job.startsSeed = !stored.Open
	return job, errors.Join(positionErr, handOverErr)
}

// findForgottenSeed looks for a seed that the table holds and its ledger has forgotten. Such a seed counts as committed.
func (d *Destination) findForgottenSeed(ctx context.Context) error {
	holds, err := load.HoldsSeed(ctx, d.Target)
	if !holds || err != nil {
		return err
	}
	view, id := &d.Target.Ledger.View, d.Conn.Tag.LoadID
	if view.Head.Floor > 0 || view.Head.Loads == 0 {
		return fmt.Errorf("the table holds the rows of an earlier seed, which have no identity and would be doubled: "+
			"delete those whose _load_id is %q", id)
	}
	// Retention took its entry, and its counts with it.
	view.Entries = append(view.Entries, ledger.Entry{Entry: merge.Entry{Seq: view.Head.Seq, Kind: merge.KindLoad, LoadID: id}})
	return nil
}

// offlineJobs are those of a plan, for tables that do not exist yet. They give the same SQL each time.
func (all Destinations) offlineJobs(ctx context.Context) ([]Job, error) {
	err := all.each(func(_ int, d *Destination) error {
		d.Conn.Phase = call.PhaseStage
		d.Conn.Tag.Attempt = "attempt"
		return d.invalid
	})
	if err != nil {
		return nil, err
	}
	return all.jobs(ctx)
}
