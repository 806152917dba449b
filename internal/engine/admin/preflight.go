package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/stage"
)

// ErrPreflight is land.ErrPreflight.
var ErrPreflight = errors.New("the preflight failed")

// Problem converts to land.Problem.
type Problem struct {
	Topic, Detail string
	Warning       bool
}

// examination gathers problems.
type examination struct {
	*target.Table
	problems []Problem
	fault    error
}

func (e *examination) note(applies bool, topic string, warning bool, format string, args ...any) {
	if applies {
		e.problems = append(e.problems, Problem{Topic: topic, Detail: fmt.Sprintf(format, args...), Warning: warning})
	}
}

// may reports whether a try worked. A refusal is a problem, and a transient error is not.
func (e *examination) may(ctx context.Context, what string, err error) bool {
	if call.IsTransient(err) || ctx.Err() != nil {
		e.fault = cmp.Or(e.fault, err)
	}
	e.note(err != nil, "permissions", false, "cannot %s: %v", what, err)
	return err == nil
}

// Preflight reads a table, and reports what would trouble its loads.
func Preflight(ctx context.Context, t *target.Table) ([]Problem, error) {
	e := examination{Table: t}
	readLedger := e.may(ctx, "read the ledger", t.Ledger.Read(ctx))
	e.examineStore(ctx)
	if !e.may(ctx, "describe the table", t.Describe(ctx)) {
		return e.problems, e.fault
	}
	lost := t.CheckBound()
	if lost == nil && readLedger && t.Ledger.Head.Bound() {
		if err := t.CheckRows(ctx); errors.Is(err, target.ErrLost) {
			lost = err
		} else {
			e.may(ctx, "read the table", err)
		}
	}
	e.note(lost != nil, "ledger", false, "%v", lost)
	if readLedger {
		changed, err := ChangedDefinition(ctx, t)
		e.may(ctx, "look for another ledger", err)
		e.note(changed != nil, "ledger", false, "%v", changed)
	}
	e.examineTarget(ctx)
	return e.problems, e.fault
}

// ChangedDefinition returns the difference for which a table that has been read would refuse its loads, or nil.
func ChangedDefinition(ctx context.Context, t *target.Table) (*tabledef.DefinitionError, error) {
	err := t.CheckPlace(ctx)
	if err == nil {
		_, err = t.Head().Admit(t.Opts.Shape)
	}
	if changed, ok := errors.AsType[*tabledef.DefinitionError](err); ok {
		return changed, nil
	}
	return nil, err
}

func (e *examination) examineStore(ctx context.Context) {
	_, err := stage.Expired(ctx, e.Conn.Session.Store(), e.Conn.Tag.Table, e.Conn.Started)
	e.may(ctx, "list the staged files", err)
}

func (e *examination) examineTarget(ctx context.Context) {
	probes := e.Opts.Upkeep.Probes()
	if e.Info != nil && e.examineSchema() {
		e.examineKeys(ctx)
		e.examineChildren(ctx)
	} else {
		probes = probes[:1] // the others need the table and its columns
	}
	for _, probe := range probes {
		if _, err := e.Conn.Estimate(ctx, probe); !errors.Is(err, errors.ErrUnsupported) {
			e.may(ctx, probe.Step, err)
		}
	}
}

// undeclared names the target's columns that the schema lacks.
func undeclared(t *target.Table) (names []string) {
	for _, c := range t.Opts.Upkeep.Unmanaged(t.Info.Columns) {
		names = append(names, c.Name)
	}
	return names
}

// examineSchema reports whether the table can take the schema.
func (e *examination) examineSchema() bool {
	sql, incremental, partition := e.Opts.Upkeep, e.Opts.Layout.Incremental, e.Info.Partition
	for _, c := range sql.Unmanaged(e.Info.Columns) {
		e.note(c.Required, "schema", true, "column %s is NOT NULL and not in the schema: inserts fail unless it has a default", c.Name)
		e.note(!incremental, "schema", true, "column %s is not in the schema: replaced rows lose its values", c.Name)
		e.note(!c.Required && incremental && !e.Opts.Spec.Contract.OtherColumns && !slices.Contains(e.Ledger.Head.Unmanaged, c.Name),
			"schema", true, "column %s is not in the schema: once the table is adopted, loads leave it alone", c.Name)
	}
	e.note(sql.Unrecognised(e.Info.Columns), "keys", false, "the stored rows have no identity, so a sync would double those that it reads again: give the Append a Key")
	advice := sql.PruningAdvice(partition)
	e.note(advice != "", "pruning", !partition.RequireFilter || strings.EqualFold(partition.Column, e.Opts.Spec.Partition.Column), "%s", advice)

	_, err := e.Alterations(undeclared(e.Table))
	e.note(err != nil, "schema", false, "%v", err)
	return err == nil
}

func (e *examination) examineKeys(ctx context.Context) {
	if null, repeated, err := countBadKeys(ctx, e.Table); e.may(ctx, "read the table", err) {
		e.note(null > 0, "keys", true, "%d rows have a NULL in their key: no load can update them", null)
		e.note(repeated > 0, "keys", false, "%d keys are in more than one row: remove the extra rows", repeated)
	}
}

func (e *examination) examineChildren(ctx context.Context) {
	faults, err := e.ChildFaults(ctx)
	e.may(ctx, "read the child tables", err)
	for _, fault := range faults {
		e.note(true, "keys", false, "%s", fault)
	}
}

func countBadKeys(ctx context.Context, t *target.Table) (null, repeated int64, _ error) {
	query, keyed := t.Opts.Upkeep.BadKeys()
	if !keyed {
		return 0, 0, nil
	}
	answer, err := t.Conn.Query(ctx, query)
	if err != nil {
		return 0, 0, err
	}
	return answer[0][0].Int64(), answer[0][1].Int64(), nil
}
