package land

import (
	"context"
	"errors"
	"slices"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

// DryRun does all of [Table.Sync] but its commit, and returns that commit with its
// counts and estimate. It stages and classifies the rows, which is billed, and changes
// no table. If a table must first be created or altered, it returns only the SQL.
func (t *Table[T]) DryRun(ctx context.Context, extract Extract[T], opts *LoadOptions) (plan Plan, err error) {
	b := t.newBatch(ctx, opts)
	a := b.attempt
	a.dryRun, a.opts.Budget = true, audit.Budget{}
	result, err := b.start(false).run(extract, func(b *Batch[T]) (Result, error) {
		if b.open() {
			if b.err = a.finishStaging(merge.KindLoad); b.err == nil {
				plan, b.err = a.rehearse(ctx)
			}
		}
		return b.end(b.err)
	})
	return plan, errors.Join(err, result.Cleanup)
}

func (a *attempt) rehearse(ctx context.Context) (Plan, error) {
	p, err := a.proposeLoad()
	if err != nil {
		return Plan{}, err
	}
	if slices.ContainsFunc(a.pending, func(s merge.Statement) bool { return s.Step == merge.StepCreate }) || a.missingBookkeeping(p.head) != nil {
		return a.preview()
	}
	if p, err = a.prepareLoad(ctx); err != nil {
		return Plan{}, err
	}
	plan := Plan{Statements: a.statements(&p), Counts: &p.entry.Counts}
	if _, estimates := a.session.(driver.Estimator); !estimates { // or an empty batch would seem to have an estimate
		return plan, nil
	}
	pruned, _, _ := a.surveyed.Result() // prepareLoad saw no error
	var e Estimate
	if e.Bytes, err = a.estimateAll(ctx, pruned); err == nil {
		e.Unpruned, err = a.estimateAll(ctx, a.surveyed.Unpruned())
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return plan, nil
	}
	plan.Estimate = &e
	return plan, err
}

func (a *attempt) estimateAll(ctx context.Context, statements []merge.Statement) (total int64, _ error) {
	for _, statement := range statements {
		bytes, err := a.estimate(ctx, statement)
		if err != nil {
			return 0, err
		}
		total += bytes
	}
	return total, nil
}
