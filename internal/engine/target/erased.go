package target

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// HasTraces reports whether there is a table with traces of erasures in it, whatever the ledger says.
func (t *Table) HasTraces(ctx context.Context) (bool, error) {
	info, err := t.describeOwned(ctx, t.Opts.Layout.Traces, erased.Schema().Names()...)
	if info == nil {
		return false, err
	}
	rows, err := t.Conn.Value(ctx, t.Opts.Upkeep.All(t.Opts.Layout.Traces).Count())
	return rows.Int64() > 0, err
}

// lookForTraces is for a new ledger, as an erasure must outlast the one that recorded it.
func (t *Table) lookForTraces(ctx context.Context) (err error) {
	if head := t.Ledger.Head; !head.Bound() && !head.Erased && head.Floor == 0 {
		t.foundTraces, err = t.HasTraces(ctx)
	}
	return err
}

// CreateTraces makes sure of that table.
func (t *Table) CreateTraces(ctx context.Context) error {
	info, err := t.Conn.Describe(ctx, t.Opts.Layout.Traces)
	switch {
	case err != nil:
		return err
	case info == nil:
		return t.Conn.Exec(ctx, t.Opts.Upkeep.Traces().Create()...)
	case !hasColumns(info, erased.Schema().Names()...):
		return notOurs(t.Opts.Layout.Traces, "table of erased keys")
	}
	return nil
}

// CheckTraces makes sure that the table of erased keys is there, if the ledger has one in use.
func (t *Table) CheckTraces(ctx context.Context) error {
	if !t.Ledger.Head.Erased {
		return nil
	}
	if found, err := t.HasTraces(ctx); found || err != nil {
		return err
	}
	return t.errTracesDropped()
}

func (t *Table) errTracesDropped() error {
	return fmt.Errorf("%w, whose table of erased keys %s was dropped or emptied: restore that, or adopt the target to go on without it",
		ErrLost, t.Opts.Layout.Traces)
}

// Traces reads what a head says has been erased. It sends nothing if that is nothing.
func (t *Table) Traces(ctx context.Context, head ledger.Head) (traces []erased.Trace, _ error) {
	if !head.Erased {
		return nil, nil
	}
	name := t.Opts.Layout.Traces
	for row, err := range t.Conn.Session.Query(ctx, t.Opts.Upkeep.SelectTraces()) {
		if errors.Is(err, driver.ErrNotFound) {
			return nil, t.errTracesDropped()
		}
		if err != nil {
			return nil, err
		}
		trace, err := erased.Decode(row)
		if err != nil {
			return nil, fmt.Errorf("the table of erased keys %s is damaged: %w", name, err)
		}
		traces = append(traces, trace)
	}
	if traces != nil {
		return traces, nil
	}
	if again, err := t.lookIn(ctx, t.Place()); err != nil || !again.Head.Erased { // the erasure has just been undone
		return nil, err
	}
	return nil, t.errTracesDropped()
}

// TracesOfTombstones returns those of the erasures that kept a tombstone for each key, as format 2 could,
// and that some traces do not cover yet. Such a tombstone is known by its time, which is just before the erasure's entry.
func (t *Table) TracesOfTombstones(ctx context.Context, known []erased.Trace) (traces []erased.Trace, _ error) {
	head := t.Ledger.Head
	if !head.Tombstones || head.RemovedAt == 0 || head.Definition == nil || head.Definition.Mode != "upsert" {
		return nil, nil
	}
	entries, err := t.Ledger.Select(ctx, t.Ledger.SQL.Recent(string(merge.KindErase), math.MaxInt32))
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		covered := e.Traced || slices.ContainsFunc(known, func(trace erased.Trace) bool { return trace.Erasure == e.LoadID })
		if covered {
			continue
		}
		after, err := t.startOf(ctx, e)
		if err != nil {
			return nil, err
		}
		tracer := erased.NewTracer(e.LoadID, slices.Concat(known, traces), erased.Reading{Rules: head.Rules, Texts: ledger.HashTextsOf(head.Masks)})
		own, err := t.traceTombstones(ctx, tracer, after, e.Committed)
		if err != nil {
			return nil, err
		}
		traces = append(traces, own...)
	}
	return traces, nil
}

// startOf returns a time before an entry's work began, and after that of the entries before it had ended.
func (t *Table) startOf(ctx context.Context, e ledger.Entry) (time.Time, error) {
	const lookBack = 10 // a few transactions leave no entry
	earlier, err := t.Ledger.Select(ctx, t.Ledger.SQL.Between(e.Seq-lookBack, e.Seq-1))
	start := e.Committed.Add(-time.Hour) // retention may have taken them all
	for _, other := range earlier {
		if other.Committed.After(start) {
			start = other.Committed
		}
	}
	return start, err
}

func (t *Table) traceTombstones(ctx context.Context, tracer erased.Tracer, after, until time.Time) (traces []erased.Trace, _ error) {
	opts, err := t.Given(t.Ledger.Head)
	if err != nil {
		return nil, err
	}
	info, err := t.OwnedTombstones(ctx, opts.Layout.Tombstones)
	if info == nil {
		return nil, err
	}
	var key, version typemap.Schema
	for _, c := range t.Ledger.Head.Definition.Key {
		key = append(key, t.ColumnIn(info, c.Name))
	}
	for _, c := range t.Ledger.Head.Definition.Version {
		version = append(version, t.ColumnIn(info, c.Name))
	}
	buried := opts.Upkeep.AllRows(opts.Layout.Tombstones).BuriedBetween(after, until)
	rows, err := t.Conn.Query(ctx, buried.Select(slices.Concat(key, version)))
	for _, row := range rows {
		newest := erased.Version{Columns: version.Names(), Values: row[len(key):]}
		traces = append(traces, tracer.Trace(erased.Key, key.Names(), row[:len(key)], newest))
	}
	return traces, call.UnlessNotFound(err)
}

// ColumnIn returns a column as the options declare it, or else as a described table has it. Failing both it has no type.
func (t *Table) ColumnIn(info *driver.TableInfo, name string) typemap.Column {
	declared := t.Opts.SQL.TargetSchema()
	if i := declared.Index(name); i >= 0 {
		return typemap.Column{Name: declared[i].Name, Type: declared[i].Type}
	}
	return describedColumn(info, name)
}

// Column returns one of the child's as its table has it.
func (c Child) Column(name string) typemap.Column { return describedColumn(c.Info, name) }

func describedColumn(info *driver.TableInfo, name string) typemap.Column {
	if i := slices.IndexFunc(columnNames(info), named(name)); i >= 0 {
		return typemap.Column{Name: info.Columns[i].Name, Type: info.Columns[i].Type}
	}
	return typemap.Column{Name: name}
}
