package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/clock"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// table is the part of a Table that does not depend on its row type.
type table struct {
	warehouse Warehouse
	clock     driver.Clock
	opts      Options
	rules     *rules.Set
	// settings lack a schema, which compiled has.
	settings call.Settings
	compiled *call.Options
	// pending is true while the columns have yet to be inferred. Compiled then only stands in, to reach the ledger.
	pending bool
	earlier earlierFields

	// These are set for a named feed. Invalid is what is wrong with its name or scope.
	feed    string
	origin  *table
	invalid error
}

func newTable(warehouse Warehouse, text string, opts Options, earlier earlierFields) (*table, error) {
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
	opts.Labels, opts.Checks, opts.Logger = maps.Clone(opts.Labels), slices.Clone(opts.Checks), cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	t := &table{warehouse: warehouse, clock: clock.Of(warehouse), opts: opts, earlier: earlier, settings: call.Settings{
		Spec: merge.Spec{
			Dialect: warehouse.Dialect(), Target: name, Mode: opts.Mode, Contract: opts.Contract,
			Partition: opts.Partition, Cluster: opts.Cluster, StampLoadID: opts.StampLoadID, Bookkeeping: opts.Bookkeeping,
			Cursor: opts.Cursor.Column, KeepNullCursors: opts.Cursor.KeepNulls, Table: opts.Table,
		},
		Cursor: opts.Cursor, Checkpoint: call.Checkpoint(opts.Checkpoint), Rejects: call.RejectBudget(opts.Rejects), Redact: opts.Redact,
		Staging: opts.Staging, Budget: opts.Budget, Retry: call.Retry(opts.Retry), Infers: opts.Infer != nil,
	}}
	if t.rules, err = compileRules(opts); err != nil {
		return nil, err
	}
	t.settings.Corrected = sqltext.Each(earlier.corrected, t.rules.Name)
	if opts.Infer != nil {
		t.opts.Infer = new(*opts.Infer)
		return t, t.awaitColumns()
	}
	if t, err = t.withColumns(opts.Schema, opts.Checks); err != nil {
		return nil, err
	}
	return t, cmp.Or(t.compiled.Rules.CheckUsed(), t.checkRawRules())
}

// withColumns returns the table for incoming rows of a schema.
func (t *table) withColumns(incoming typemap.Schema, checks []merge.Check) (_ *table, err error) {
	other, s := *t, t.settings
	if s.Rules, err = t.rules.Plan(incoming); err != nil {
		return nil, err
	}
	// The columns that a rival has just added are judged by the ledger.
	s.Spec.Schema, s.Checks, s.Spec.Contract.OtherColumns = s.Rules.Out, checks, s.Spec.Contract.OtherColumns || s.Infers
	other.pending = false
	other.compiled, err = call.Compile(s)
	return &other, err
}

// checkRawRules refuses a rule that seems to mask a field of a payload.
func (t *table) checkRawRules() error {
	for _, field := range t.rules.Secrets() {
		declared := slices.ContainsFunc(t.opts.Schema, func(c typemap.Column) bool { return strings.EqualFold(t.rules.Name(c.Name), t.rules.Name(field)) })
		if t.compiled.Shape.Mode == "raw" && !declared {
			return fmt.Errorf("a raw table lands each payload untouched, so no rule can drop %q from it", field)
		}
	}
	return nil
}

// compile returns the options of one call. With an error they are the table's own.
func (t *table) compile(opts *LoadOptions) (*call.Options, error) {
	if opts == nil || opts.Rejects == nil && reflect.ValueOf(opts.PerLoad).IsZero() {
		return t.compiled, nil
	}
	settings := t.compiled.Settings
	if opts.Rejects != nil {
		settings.Rejects = call.RejectBudget(*opts.Rejects)
	}
	if settings = settings.ForLoad(opts.PerLoad); t.pending { // they are checked with the columns
		standIn := *t.compiled
		standIn.Settings = settings
		return &standIn, nil
	}
	compiled, err := call.Compile(settings)
	if err != nil {
		return t.compiled, err
	}
	return compiled, nil
}

// useColumns makes a call go on with other columns.
func (r *run) useColumns(ctx context.Context, incoming typemap.Schema, checks []merge.Check) error {
	if err := r.setColumns(incoming, checks); err != nil || r.conn.Session == nil {
		return err
	}
	return r.conn.Retry(ctx, func() error { return r.target.DescribeChildren(ctx) })
}

// setColumns is useColumns for a call that does not look at the tables.
func (r *run) setColumns(incoming typemap.Schema, checks []merge.Check) error {
	table, err := r.withColumns(incoming, checks)
	if err != nil {
		return err
	}
	opts, err := table.compile(r.loadOpts)
	if err != nil {
		return err
	}
	inSet := *opts
	inSet.Set = r.target.Opts.Set
	r.table, r.target = table, r.target.With(&inSet)
	return nil
}
