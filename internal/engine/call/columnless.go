package call

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// CompileColumnless returns options for a table whose columns have yet to be inferred. They reach its ledger and say
// where a read starts. No row is staged under them, and no table but the ledger is made.
func CompileColumnless(s Settings) (*Options, error) {
	spec := s.Spec
	spec.Table.PartitionExpiry = 0
	standIns := StandInColumns()
	for _, column := range slices.Sorted(maps.Keys(spec.Scope)) {
		standIns = append(standIns, typemap.Column{Name: column, Type: typemap.Type{Kind: typemap.String}})
	}
	var mode merge.Mode = merge.Append{}
	if replace, ok := byValue(spec.Mode).(merge.Replace); ok { // which may refuse a batch with no rows
		mode = replace
	}
	o, err := Compile(Settings{Rejects: s.Rejects, Budget: s.Budget, Retry: s.Retry, Checkpoint: s.Checkpoint, Spec: merge.Spec{
		Dialect: spec.Dialect, Target: spec.Target, Bookkeeping: spec.Bookkeeping, Table: spec.Table, Scope: spec.Scope,
		Mode: mode, Schema: standIns, Contract: typemap.Contract{AddColumns: true, OtherColumns: true},
	}})
	if err != nil {
		return nil, err
	}
	o.Columnless = true
	o.Spec.Mode, o.Spec.Cursor = spec.Mode, spec.Cursor // for the settings of each load
	o.Cursor = s.Cursor
	o.Shape.Cursor.Name = strings.ToLower(s.Cursor.Column)
	ofMode, err := layoutOfMode(spec)
	o.Layout.Incremental, o.Layout.Idempotent = ofMode.Incremental, ofMode.Idempotent
	o.Shape.Mode = ofMode.Definition.Mode
	return o, err
}

// layoutOfMode returns that of a spec's kind of mode, over columns that stand in for its own. It refuses per-load options that the mode would.
func layoutOfMode(spec merge.Spec) (loadsql.Layout, error) {
	schema, _ := typemap.ParseSchema("id:int64,at:timestamp")
	like := merge.Spec{Dialect: spec.Dialect, Target: spec.Target, Schema: schema, PerLoad: spec.PerLoad}
	if spec.Cursor != "" {
		like.Cursor = "at"
	}
	key := []string{"id"}
	switch mode := byValue(spec.Mode).(type) {
	case merge.Upsert:
		like.Mode = merge.Upsert{Key: key}
	case merge.History:
		like.Mode = merge.History{Key: key, Version: "at"}
	case merge.Overwrite:
		like.Mode, like.Partition = mode, merge.ByDay("at")
	case merge.Replace:
		like.Mode = mode
	case merge.Append:
		like.Mode = merge.Append{}
		if len(mode.Key) > 0 {
			like.Mode = merge.Append{Key: key}
		}
	default:
		like.Mode = merge.Append{}
	}
	sql, err := loadsql.New(like)
	if err != nil {
		return loadsql.Layout{}, err
	}
	return sql.Layout(), nil
}

// ViolatedByNoRows returns which of some checks a load with no rows fails. Those that name a column have no row to judge.
// A query that could fail for want of rows cannot be run without columns, and must not pass for that.
func (o *Options) ViolatedByNoRows(checks []merge.Check) (violations []merge.Violation) {
	for _, check := range checks {
		compiled, err := o.SQL.Checks(check)
		if err != nil {
			continue
		}
		violations = append(violations, compiled.Violations(nil, new(merge.Counts))...)
		if _, couldFail := compiled.QueryOfNoRows(); couldFail {
			name := check.Name + " (it cannot run until the table has a row, or declared columns)"
			violations = append(violations, merge.Violation{Check: name, Count: 1, Warn: check.Warn})
		}
	}
	return violations
}

// RowsRequired returns how many good rows a load needs in order to pass some checks.
func (o *Options) RowsRequired(checks []merge.Check) (rows int64) {
	for _, shortfall := range o.ViolatedByCounts(checks, merge.Counts{}) {
		if !shortfall.Warn {
			rows = max(rows, shortfall.Count)
		}
	}
	return rows
}

// ViolatedByCounts judges those of some checks that need only a load's counts.
func (o *Options) ViolatedByCounts(checks []merge.Check, counts merge.Counts) (violations []merge.Violation) {
	for _, check := range checks {
		if compiled, err := o.SQL.Checks(check); err == nil {
			violations = append(violations, compiled.Violations(nil, &counts)...)
		}
	}
	return violations
}

// InPlace returns the options with the bookkeeping in another schema.
func (o *Options) InPlace(schema string) (*Options, error) {
	settings := o.Settings
	settings.Spec.Bookkeeping = schema
	if o.Columnless {
		return CompileColumnless(settings)
	}
	return Compile(settings)
}

// With returns the options of the same table under the settings of one load.
func (o *Options) With(s Settings) (*Options, error) {
	if !o.Columnless {
		return Compile(s)
	}
	other := *o
	other.Settings = s
	_, err := layoutOfMode(s.Spec)
	return &other, cmp.Or(s.validateLimits(), err)
}

// byValue takes a mode, or a pointer to one.
func byValue(mode merge.Mode) merge.Mode {
	if pointer := reflect.ValueOf(mode); pointer.Kind() == reflect.Pointer && !pointer.IsNil() {
		mode, _ = pointer.Elem().Interface().(merge.Mode)
	}
	return mode
}

// StandInColumns serve where none has been inferred. Package merge needs a column to give any name or statement, and a source to give a row.
func StandInColumns() typemap.Schema {
	return typemap.Schema{{Name: "not_yet_inferred", Type: typemap.Type{Kind: typemap.String}}}
}
