package land

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/internal/engine/rowfeed"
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
	opts.Infer = cmp.Or(opts.Infer, new(Inference))
	columns, err := compileColumns(opts)
	if err != nil {
		return nil, err
	}
	table := pipeline.Table{Columns: columns, Settings: opts.settings()}
	table.Settings.Spec.Dialect = typemap.DuckDB
	table.Settings.Spec.Target.Table = "inferred" // bad rows are found under compiled options, which need a name
	batch := infer.NewBatch(table.Inference())
	defer batch.Close()
	surveyor := rowfeed.Surveyor[typemap.Row]{Batch: func() *infer.Batch { return batch }}
	if err := surveyor.ReadAll(ctx, rows); err != nil {
		return nil, err
	}
	reading, err := table.FirstColumns(ctx, batch)
	if err != nil {
		return nil, err
	}
	plan, err := columns.Rules.Plan(reading.Schema)
	if err != nil {
		return nil, err
	}
	return plan.Out, plan.Out.Validate()
}

func (i Inference) compile() (*infer.Options, error) {
	opts := infer.Options(i)
	if opts.Lists == typemap.JSON {
		opts.Lists = 0
	}
	if opts.MaxColumns < 0 {
		return nil, errors.New("inference: MaxColumns cannot be negative")
	}
	if opts.Lists != 0 && opts.Lists != typemap.Array && opts.Lists != typemap.Table {
		return nil, errors.New("inference: Lists is typemap.Array, Table or JSON")
	}
	return &opts, nil
}
