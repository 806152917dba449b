package land

import (
	"cmp"
	"errors"
	"log/slog"
	"maps"
	"slices"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
)

// compile checks a table's options, and gives them the pipeline's form.
func compile(warehouse Warehouse, text string, opts Options, earlier earlierFields) (*pipeline.Table, error) {
	if warehouse == nil {
		return nil, errors.New("no warehouse")
	}
	if opts.Freshness < 0 {
		return nil, errors.New("freshness cannot be negative")
	}
	name, err := merge.ParseName(text)
	if err == nil {
		name, err = warehouse.Resolve(name)
	}
	if err != nil {
		return nil, err
	}
	columns, err := compileColumns(opts)
	if err != nil {
		return nil, err
	}
	columns.OnceJSON = earlier.asJSON

	settings := opts.settings()
	settings.Spec.Dialect = warehouse.Dialect()
	settings.Spec.Target = name
	settings.Corrected = sqltext.Each(earlier.corrected, columns.Rules.Name)
	return pipeline.Compile(pipeline.Table{
		Warehouse: warehouse, Settings: settings, Columns: columns, Checks: slices.Clone(opts.Checks),
		Reporting: opts.reporting(), NewError: newError,
	})
}

func compileColumns(opts Options) (columns pipeline.Columns, err error) {
	columns.Declared = opts.Schema
	if columns.Rules, err = compileRules(opts); err != nil || opts.Infer == nil {
		return columns, err
	}
	columns.Infer, err = opts.Infer.compile()
	return columns, err
}

func (o Options) settings() call.Settings {
	return call.Settings{
		Spec: merge.Spec{
			Mode: o.Mode, Contract: o.Contract, Partition: o.Partition, Cluster: o.Cluster, StampLoadID: o.StampLoadID,
			Bookkeeping: o.Bookkeeping, Cursor: o.Cursor.Column, KeepNullCursors: o.Cursor.KeepNulls, Table: o.Table,
		},
		Cursor: o.Cursor, Checkpoint: call.Checkpoint(o.Checkpoint), Rejects: call.RejectBudget(o.Rejects), Redact: o.Redact,
		Staging: o.Staging, Budget: o.Budget, Retry: call.Retry(o.Retry),
	}
}

func (o Options) reporting() pipeline.Reporting {
	reporting := pipeline.Reporting{
		Pipeline: o.Pipeline, Env: o.Env, Labels: maps.Clone(o.Labels), Audit: o.Audit, Freshness: o.Freshness,
		Observe: o.Observe, Logger: cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
	}
	if o.Progress != nil {
		reporting.Progress = func(p pipeline.Progress) {
			o.Progress(Progress{Table: p.Table, LoadID: p.LoadID, Phase: Phase(p.Phase), Rows: p.Rows, Bytes: p.Bytes})
		}
	}
	return reporting
}

// request takes nil options too.
func (o *LoadOptions) request(way pipeline.Way) pipeline.Request {
	if o == nil {
		return pipeline.Request{Way: way}
	}
	request := pipeline.Request{Way: way, LoadID: o.LoadID, Labels: o.Labels, Note: o.Note, Resume: o.Resume, PerLoad: o.PerLoad}
	if o.Rejects != nil {
		request.Rejects = new(call.RejectBudget(*o.Rejects))
	}
	if o.Checkpoint != nil {
		request.Checkpoint = new(call.Checkpoint(*o.Checkpoint))
	}
	return request
}
