package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/rowfeed"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Inference finds a table's columns from its rows, which must come straight from package land/source. The whole
// batch decides each type, and no value is altered to fit one. Later batches start from the table's
// columns, and add to them or widen them as far as [Options.Contract] allows. A value that then does not fit is a bad row.
type Inference struct {
	// Flatten lands the members of an object in columns of their own, as ship__city, which rules call "ship.city".
	// By default, and for an object that is declared as json, it lands whole.
	Flatten bool
	// Lists is what a list lands as: [typemap.Array], [typemap.Table] for a child table, or by default JSON.
	Lists typemap.Kind
	// Children names lists that land as child tables, whatever Lists says.
	Children []string
	// MaxColumns fails a load that has more fields, as one does whose objects are keyed by ID. The default is 1,000.
	MaxColumns int
}

// InferSchema returns the columns that a first load of some rows would give a table in DuckDB, after the
// options' rules. To pin them, print them with [typemap.Schema.Text] or [typemap.Schema.GoStruct].
// The options need no Mode or Infer.
func InferSchema(ctx context.Context, rows iter.Seq2[typemap.Row, error], opts Options) (typemap.Schema, error) {
	set, err := compileRules(opts)
	if err != nil {
		return nil, err
	}
	opts.Infer = cmp.Or(opts.Infer, new(Inference))
	base, err := inferenceBase(opts, set, typemap.DuckDB)
	if err != nil {
		return nil, err
	}
	batch := infer.NewBatch(base)
	defer batch.Close()
	surveyor := rowfeed.Surveyor[typemap.Row]{Batch: func() *infer.Batch { return batch }}
	if err := surveyor.ReadAll(ctx, rows); err != nil {
		return nil, err
	}
	reading, err := batch.Resolve()
	if err != nil {
		return nil, err
	}
	plan, err := set.Plan(reading.Schema)
	if err != nil {
		return nil, err
	}
	return plan.Out, plan.Out.Validate()
}

func inferenceBase(opts Options, set *rules.Set, dialect typemap.Dialect) (infer.Table, error) {
	o := infer.Options(*opts.Infer)
	if o.Lists == typemap.JSON {
		o.Lists = 0
	}
	base := infer.Table{
		Options: o, Dialect: dialect, Contract: opts.Contract, Rules: set, Declared: opts.Schema,
		Roles: infer.RolesOf(merge.Spec{Mode: opts.Mode, Cursor: opts.Cursor.Column, Partition: opts.Partition}),
	}
	if o.MaxColumns < 0 {
		return base, errors.New("inference: MaxColumns cannot be negative")
	}
	if o.Lists != 0 && o.Lists != typemap.Array && o.Lists != typemap.Table {
		return base, errors.New("inference: Lists is typemap.Array, Table or JSON")
	}
	return base, nil
}

// awaitColumns gives a table options that serve until it has columns: they name its ledger, and say where a read starts.
func (t *table) awaitColumns() error {
	s, spec := t.settings, t.settings.Spec
	switch spec.Mode.(type) {
	case nil:
		return errors.New("no mode: choose one of package merge, such as merge.Upsert")
	case merge.Raw, *merge.Raw:
		return errors.New("a raw table lands each payload untouched, so it has no columns to infer")
	}
	if _, err := inferenceBase(t.opts, t.rules, spec.Dialect); err != nil {
		return err
	}
	spec.Table.PartitionExpiry = 0
	standIn, err := call.Compile(call.Settings{Rejects: s.Rejects, Budget: s.Budget, Retry: s.Retry, Spec: merge.Spec{
		Dialect: spec.Dialect, Target: spec.Target, Bookkeeping: spec.Bookkeeping, Table: spec.Table,
		Mode: merge.Append{}, Schema: rowfeed.Placeholder(), Contract: typemap.Contract{AddColumns: true, OtherColumns: true},
	}})
	if err == nil {
		standIn.Cursor, standIn.Checkpoint = s.Cursor, s.Checkpoint
		switch spec.Mode.(type) {
		case merge.Replace, *merge.Replace, merge.Overwrite, *merge.Overwrite:
			standIn.Layout.Incremental = false
		}
	}
	t.compiled, t.pending = standIn, true
	return err
}

func (r *run) newInferenceBatch() *infer.Batch {
	base, _ := inferenceBase(r.opts, r.rules, r.warehouse.Dialect()) // NewTable has checked it
	base.Stored, base.Unrecorded = r.target.StoredColumns(base.Roles)
	return infer.NewBatch(base)
}

// useStoredColumns gives a call the columns that the table has so far. Checks wait for those of the batch.
func (r *run) useStoredColumns(ctx context.Context) error {
	if err := r.conn.Retry(ctx, func() error { return r.target.Read(ctx) }); err != nil {
		return err
	}
	reading, err := r.newInferenceBatch().Resolve()
	if err == nil {
		err = r.useColumns(ctx, reading.Schema, nil)
	}
	if !r.pending {
		return err
	}
	// A batch may bring the columns that the options name.
	if r.whyPending = err; r.target.Info == nil {
		r.whyPending = fmt.Errorf("%w: the table has no columns until its first load infers them", ErrNotFound)
	}
	return nil
}

// survey is the first pass of a load that infers its columns.
type survey struct {
	*infer.Batch
	// start makes the intake.
	start func() error
}

// whenColumnsAreKnown runs start now, or if the columns are inferred, after the first pass.
func (l *loader) whenColumnsAreKnown(start func() error) error {
	if !l.settings.Infers {
		return start()
	}
	l.conn.Enter(l.ctx, call.PhaseStage)
	l.survey = &survey{Batch: l.newInferenceBatch(), start: start}
	return l.invalid
}

// inferColumns ends the first pass, if there is one, and makes the second.
func (l *loader) inferColumns() error {
	s := l.survey
	if s == nil {
		return nil
	}
	l.survey = nil
	defer s.Close()
	reading, err := s.Resolve()
	if errors.Is(err, infer.ErrNoColumns) {
		return l.endIfEmpty(s.Batch, reading)
	}
	if err != nil {
		return err
	}
	if err := l.useColumns(l.ctx, reading.Schema, l.opts.Checks); err != nil {
		return fmt.Errorf("with the inferred columns: %w; to change one, declare it or give it a rule, such as Rename or SnakeCase", err)
	}
	if err := s.start(); err != nil {
		return err
	}
	l.cautions, l.inferred, l.waiting = reading.Warnings, l.target.Opts.Spec.Schema, reading.Waiting()
	return l.rewindIfUnordered(rowfeed.SecondPass(l.feedConfig(), s.Batch, reading))
}

// endIfEmpty tells a batch with no rows from one whose rows show no column, and which must not pass for landed.
func (l *loader) endIfEmpty(batch *infer.Batch, reading *infer.Reading) error {
	err := rowfeed.CheckEmpty(l.ctx, batch, reading, nil)
	if err == nil && l.target.Opts.Set != nil {
		err = fmt.Errorf("%w: declare the columns of a table that may first be empty in a Tx", infer.ErrNoColumns)
	}
	l.empty = err == nil
	return err
}
