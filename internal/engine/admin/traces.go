package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"cloud.google.com/go/civil"

	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// memory is the traces of a table's erasures: those that are stored, and those that a change adds.
type memory struct {
	stored, added []erased.Trace
	tracer        erased.Tracer
}

func (m *memory) all() []erased.Trace { return slices.Concat(m.stored, m.added) }

func (m *memory) add(kind erased.Kind, columns []string, values typemap.Row, version erased.Version) {
	m.added = append(m.added, m.tracer.Trace(kind, columns, values, version))
}

// recall reads the stored traces, and adds those of the tombstones that format 2 kept for erased keys, before anything removes them.
func (d *draft) recall(ctx context.Context) (_ *memory, err error) {
	m := new(memory)
	if m.stored, err = d.Traces(ctx, d.head); err != nil {
		return nil, err
	}
	m.added, err = d.TracesOfTombstones(ctx, m.stored)
	m.tracer = erased.NewTracer(d.Conn.Tag.LoadID, m.all(), d.Reading())
	return m, err
}

// remember stores the added traces.
func (d *draft) remember(ctx context.Context, m *memory) error {
	if len(m.added) == 0 || d.trial {
		return nil
	}
	if err := d.CreateTraces(ctx); err != nil {
		return err
	}
	var rows []typemap.Row
	for _, trace := range m.added {
		rows = append(rows, trace.Encode(d.Conn.Started))
	}
	staging, err := d.stageRows(ctx, erased.Schema(), rows)
	d.changes = append(d.changes, d.Opts.Upkeep.Traces().InsertStaged(merge.StepApply, staging, int64(len(rows))))
	d.head.Erased = true
	return err
}

// keepErasures is for a change that may remove tombstones, or the ledger's old entries.
func (d *draft) keepErasures(ctx context.Context) error {
	m, err := d.recall(ctx)
	if err != nil {
		return err
	}
	return d.remember(ctx, m)
}

// recorded returns the table's definition, with what a replace or a side load does not say.
func (d *draft) recorded() tabledef.Definition {
	own := d.Opts.Shape.Definition
	if d.head.Definition == nil {
		return own
	}
	definition := d.head.Definition.After(own)
	definition.Cursor = cmp.Or(definition.Cursor, d.head.Definition.Cursor, *cmp.Or(d.head.Cursor, new(tabledef.Column)))
	return definition
}

// cursor returns the column by which rows are read in order, if the table has one. A trace holds its value, so it must not be the key.
func (e *erasure) cursor() typemap.Schema {
	name := e.recorded().Cursor.Name
	c := e.ColumnIn(e.Info, name)
	if !target.HasColumn(e.Info, name) || c.Type.Kind == typemap.String || e.identity.Index(name) >= 0 { // tokens have no order
		return nil
	}
	return typemap.Schema{c}
}

// version returns the columns that order the rows of a key, or nil.
func (e *erasure) version() typemap.Schema {
	if version := e.recorded().Version; len(version) > 0 {
		return e.columnsIn(e.Info, tabledef.Names(version))
	}
	return e.cursor()
}

// readVersions notes the newest version of each key among some rows of a described table.
func (e *erasure) readVersions(ctx context.Context, rows upkeep.Rows, info *driver.TableInfo) error {
	version := e.version()
	if len(version) == 0 {
		return nil
	}
	if _, unfit := e.Opts.Spec.Dialect.Compare(version, cmp.Or(info, new(driver.TableInfo)).Columns,
		typemap.Contract{OtherColumns: true, Widen: true}); unfit != nil {
		return nil
	}
	read := slices.Concat(e.identity, version)
	if e.recorded().KeepsVersions() && target.HasColumn(info, sqltext.LastRepeatColumn) { // a version that Track has not kept
		read = append(read, typemap.Column{Name: sqltext.LastRepeatColumn, Type: version[0].Type})
	}
	found, err := e.Conn.Query(ctx, rows.Select(read))
	for _, row := range found {
		key := e.keys.find(row[:len(e.identity)])
		if key == nil {
			continue
		}
		for values := range slices.Chunk(row[len(e.identity):], len(version)) {
			key.newest = key.newest.Newest(erased.Version{Columns: version.Names(), Values: values})
		}
	}
	return err
}

// readSoFar returns the watermark as a version. A row that is not past it was in the source before the erasure.
func (e *erasure) readSoFar() erased.Version {
	cursor, mark := e.cursor(), e.head.Mark
	if cursor == nil || mark.IsZero() || e.head.Feeds != nil || e.head.AdmitCursor(e.recorded().Cursor) != nil {
		return erased.Version{}
	}
	v := typemap.Int64Value(mark.Int())
	switch kind := cursor[0].Type.Kind; {
	case kind == typemap.Date:
		v = typemap.DateValue(civil.DateOf(mark.Time()))
	case kind == typemap.DateTime:
		v = typemap.DateTimeValue(civil.DateTimeOf(mark.Time()))
	case mark.Kind() == watermark.KindTime:
		v = typemap.TimestampValue(mark.Time())
	}
	return erased.Version{Columns: cursor.Names(), Values: typemap.Row{v}}
}

// trace adds the erasure's keys and values to the memory.
func (e *erasure) trace(m *memory) {
	readSoFar := e.readSoFar()
	kind := erased.Key
	if len(e.sql.Key()) == 0 || e.recorded().Appends() && e.version() == nil {
		kind = erased.Row
	}
	for _, key := range e.keys.list {
		version := key.newest
		if version.Values == nil && kind == erased.Key {
			version = readSoFar
		}
		m.add(kind, e.identity.Names(), key.values, version)
		if kind == erased.Row && readSoFar.Values != nil { // a new rule on any column changes a row's hash, which leaves only the value
			readSoFar = readSoFar.Newest(key.newest)
		}
	}
	for _, column := range e.search.columns() {
		if len(e.identity) == 1 && e.identity.Index(column.Name) == 0 {
			continue
		}
		for _, v := range column.Values {
			m.add(erased.Value, []string{column.Name}, typemap.Row{v}, readSoFar)
		}
	}
}

// undoErasure forgets the erasure with the call's load ID, and reports whether there is one.
func (d *draft) undoErasure(ctx context.Context) (found bool, _ error) {
	if d.Ledger.Parts() != nil {
		return false, nil
	}
	id := d.Conn.Tag.LoadID
	traces, err := d.Traces(ctx, d.head)
	if !slices.ContainsFunc(traces, func(trace erased.Trace) bool { return trace.Erasure == id }) {
		return false, err
	}
	d.head.Erased = slices.ContainsFunc(traces, func(trace erased.Trace) bool { return trace.Erasure != id })
	d.bar()
	d.note("The erasure is forgotten, so its rows can land again. They stay removed until then: backfill them, under a new load ID.")
	return true, cmp.Or(d.CheckPlace(ctx), d.edit(ctx, d.Opts.Upkeep.TracesOf(id)))
}

// checkErasedColumns refuses options under which the rows of an erasure could not be recognised.
func (d *draft) checkErasedColumns(traces []erased.Trace) error {
	changed, err := d.CheckErasedRules(traces)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrPreflight, err)
	}
	for _, column := range changed {
		if slices.Contains(d.respelledColumns(d.Table), column) {
			d.cannotSearch("Erased keys are still known, but not the erased values of %s under its new rule: repeat those erasures.", column)
		}
	}
	lacking := erased.NewSieve(traces, d.Opts.StagingSchema, d.head.PresentName).Lacking()
	if lacking == nil {
		return nil
	}
	var ids []string
	for _, trace := range traces {
		lacks := slices.Contains(lacking, strings.Join(trace.Columns, ", ")) || slices.Contains(lacking, strings.Join(trace.VersionColumns, ", "))
		if lacks && !slices.Contains(ids, trace.Erasure) {
			ids = append(ids, trace.Erasure)
		}
	}
	return fmt.Errorf("%w: erased rows are recognised by the columns %s, and would come back without them: "+
		"keep those in the schema, or undo the erasures %s", ErrPreflight, strings.Join(lacking, "; "), listLoads(ids))
}

// moveTraces brings along those of a ledger that is retired.
func (d *draft) moveTraces(ctx context.Context, from *target.Table) error {
	has, err := from.HasTraces(ctx)
	if !has || d.trial {
		return err
	}
	if err := d.CreateTraces(ctx); err != nil {
		return err
	}
	d.head.Erased = true
	return d.moveRows(ctx, d.Opts.Layout.Traces, from.Opts.Layout.Traces, erased.Schema())
}
