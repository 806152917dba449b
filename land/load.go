package land

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// land takes the staged rows into the target.
func (a *attempt) land(ctx context.Context) error { return a.commit(ctx, a.prepareLoad) }

func (a *attempt) prepareLoad(ctx context.Context) (proposal, error) {
	p, err := a.proposeLoad()
	if err == nil {
		err = a.exec(ctx, a.missingBookkeeping(p.head)...)
	}
	if err == nil {
		err = a.fill(ctx, &a.rows, a.sql.StagingName(a.tag.Attempt))
	}
	if err == nil && a.notes.Rejected > 0 {
		err = a.fill(ctx, &a.rejects, a.sql.StagingName(a.tag.Attempt+"_r"))
	}
	if err != nil {
		return p, err
	}

	a.enter(ctx, PhaseClassify)
	if p.changes, p.entry.Counts, err = a.survey(ctx, a.batch(*a.rows.table, p.head)); err != nil {
		return p, err
	}
	if n := a.notes.Rejected; n > 0 {
		p.changes = append(p.changes, a.upkeep.Rejects().InsertStaged(merge.StepRejects, *a.rejects.table, n))
		p.entry.Counts = p.entry.Counts.Plus(merge.Counts{Read: n, Rejected: n})
	}
	return p, a.runChecks(ctx, p.entry)
}

// proposeLoad returns the head after this load, or why the load cannot follow
// those that committed while it was being extracted.
func (a *attempt) proposeLoad() (proposal, error) {
	p, from, reached := a.propose(a.notes.Kind), a.notes.From, a.notes.Watermark
	switch {
	case a.head.Loads < from.Loads || a.mark.Before(from.Mark):
		return p, fmt.Errorf("%w: the watermark was set back since the extraction began, so rows before it could be missing: extract again", ErrConflict)
	case from.Seq < max(a.head.Barrier, a.undoneAt):
		return p, fmt.Errorf("%w: these rows were read before a reset, undo, erasure or snapshot, and could reverse it: extract again", ErrConflict)
	case a.notes.Seed != nil && a.head.Seed != from.Seed:
		return p, fmt.Errorf("%w: another seed has moved on: call again", ErrConflict)
	case a.head.Seed.Open && !a.notes.PerLoad.Backfill:
		return p, errSeeding
	case a.head.Loads != from.Loads && !a.layout.Commutes:
		return p, fmt.Errorf("%w, and these rows could overwrite newer ones: extract again", ErrConflict)
	case a.mark != from.Mark && !reached.IsZero() && !a.layout.Idempotent:
		return p, fmt.Errorf("%w from the same watermark, and these rows could be doubled: extract again", ErrConflict)
	case !a.mark.IsZero() && !reached.IsZero() && a.mark.Kind() != reached.Kind():
		return p, fmt.Errorf("the stored watermark is %s, but this load's cursor gives %s marks", a.mark, reached.Kind())
	}
	p.head.Loads++
	p.head.Identity = cmp.Or(p.head.Identity, a.identity)
	if a.notes.PerLoad.Snapshot != nil {
		p.head.Barrier = p.head.Seq
	}
	if a.notes.Seed != nil {
		p.head.Seed = *a.notes.Seed
	}
	if a.layout.Idempotent { // an undo may then go back to where the read began
		p.entry.Since = from.Mark.String()
	}
	p.head.Tombstones = p.head.Tombstones || a.sql.Buries(a.notes.Summary)
	p.head.Rejects = p.head.Rejects || a.notes.Rejected > 0
	// Two tokens cannot be compared, but a rival's is as true as ours.
	if a.mark == from.Mark || reached.Kind() != watermark.KindToken {
		p.head.Watermark = a.mark.Advance(reached).String()
	}
	return p, nil
}

// missingBookkeeping creates the tables that the next head is the first to need.
func (a *attempt) missingBookkeeping(next merge.Head) (statements []merge.Statement) {
	if next.Tombstones && !a.head.Tombstones {
		statements = a.sql.CreateTombstones()
	}
	if next.Rejects && !a.head.Rejects {
		statements = append(statements, a.upkeep.Rejects().Create()...)
	}
	return statements
}

func (a *attempt) batch(staging merge.Name, next merge.Head) merge.Batch {
	return merge.Batch{
		Staging: staging, LoadID: a.tag.LoadID, Now: a.clock.Now(),
		Summary: a.notes.Summary, Tombstones: next.Tombstones, Expiry: a.expiry,
	}
}

func (a *attempt) survey(ctx context.Context, batch merge.Batch) ([]merge.Statement, merge.Counts, error) {
	survey, err := a.sql.Survey(batch)
	for err == nil {
		query, asks := survey.Next()
		if !asks {
			a.surveyed = survey
			return survey.Result()
		}
		var rows []typemap.Row
		if rows, err = a.scan(ctx, query); err == nil {
			err = survey.Answer(rows)
		}
	}
	return nil, merge.Counts{}, err
}

// runChecks judges counts only at a load's end, where they are whole.
func (a *attempt) runChecks(ctx context.Context, entry merge.Entry) error {
	var answer typemap.Row
	if query, asks := a.checks.Query(*a.rows.table); asks && a.rows.manifest.Rows > 0 {
		rows, err := a.scan(ctx, query)
		if err != nil {
			return err
		}
		answer = slices.Concat(rows...)
	}
	var whole *merge.Counts
	if entry.Kind == merge.KindLoad {
		whole = new(a.committed().Plus(entry.Counts))
	}
	a.violations = a.checks.Violations(answer, whole)
	if failed := slices.DeleteFunc(slices.Clone(a.violations), func(v merge.Violation) bool { return v.Warn }); len(failed) > 0 {
		return &CheckError{Violations: failed}
	}
	return nil
}
