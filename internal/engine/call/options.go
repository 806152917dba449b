// Package call holds what one call of package land works with: its options, compiled
// once, and its connection to the warehouse.
package call

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Settings are a call's options as they were given. Package land documents them.
type Settings struct {
	Spec       merge.Spec
	Cursor     watermark.Cursor
	Checkpoint Checkpoint
	Rejects    RejectBudget
	Redact     func(*typemap.RowError)
	Checks     []merge.Check
	Staging    stage.Limits
	Budget     audit.Budget
	Retry      Retry
	// Corrected names the columns in which a table of format 1 may hold other values.
	Corrected []string
	// Rules gave Spec its schema. It is nil for a child table.
	Rules *rules.Plan
	// Infers is true if the columns of Rules were inferred.
	Infers bool
	// Reading spells the options that decide which column a field lands in, and which columns there are to infer.
	Reading string
	// Set is nil unless the call commits several tables: see [Options.InSet].
	Set []string
}

// Checkpoint converts from land.Checkpoint.
type Checkpoint struct {
	Rows  int64
	Every time.Duration
}

// IsZero reports whether a load commits only at its end.
func (c Checkpoint) IsZero() bool { return c == Checkpoint{} }

// RejectBudget converts from land.RejectBudget. Manifests store it.
type RejectBudget struct {
	Rows     int64   `json:"rows,omitzero"`
	Fraction float64 `json:"fraction,omitzero"`
}

// Options are settings that have been checked, and what follows from them. Nothing changes
// them: a method that needs others returns new ones.
type Options struct {
	Settings
	SQL           *loadsql.Builder
	Layout        loadsql.Layout
	Shape         ledger.Shape
	StagingSchema typemap.Schema
	Upkeep        upkeep.Target
	BatchChecks   loadsql.Checks
	// Children has the options of each of Layout.Children, for its DDL.
	Children []*Options
	// Columnless is true while the columns have yet to be inferred: see [CompileColumnless].
	Columnless bool
}

// Compile checks settings, each alone and all together.
func Compile(s Settings) (*Options, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	sql, err := loadsql.New(s.Spec)
	if err != nil {
		return nil, err
	}
	o, err := withBuilder(s, sql)
	return o, cmp.Or(err, o.checkCursor())
}

func withBuilder(s Settings, sql *loadsql.Builder) (o *Options, err error) {
	o = &Options{Settings: s, SQL: sql, Layout: sql.Layout(), StagingSchema: sql.StagingSchema(), Upkeep: upkeep.Of(s.Spec, sql)}
	o.Shape = ledger.Shape{
		Definition: o.Layout.Definition, Columns: tabledef.HashedColumns(nested.SchemaPaths(s.Spec.Schema)), Members: o.undeclaredMembers(),
		Scope: o.Layout.Scope,
	}
	o.recordColumns()
	for _, layout := range o.Layout.Children {
		// An update writes a list's rows anew, which would clear an undeclared column. Inference declares all that hold values.
		layout.Spec.Contract.OtherColumns = s.Infers
		child, err := Compile(Settings{Spec: layout.Spec})
		if err != nil {
			return o, err
		}
		o.Children, o.Shape.Children = append(o.Children, child), append(o.Shape.Children, layout.Recorded)
		maps.Copy(o.Shape.Members, child.Shape.Members)
	}
	o.BatchChecks, err = sql.Checks(s.Checks...)
	return o, err
}

// recordColumns completes the shape with what a ledger keeps of rules and of inference.
func (o *Options) recordColumns() {
	if o.Rules != nil {
		o.Shape.Rules = o.Rules.Meanings()
		maps.DeleteFunc(o.Shape.Rules, func(column, _ string) bool { return !o.Rules.Hashes(column) && !o.InIdentity(column) })
		for _, field := range o.Rules.Secrets() {
			switch column := strings.ToLower(o.Rules.Name(field)); {
			case field == "":
			case o.Rules.Drops(field):
				o.Shape.Rules[column] = ledger.Dropped
			case o.Infers && o.Shape.Rules[column] == "": // it has had no value, and so has no column yet
				o.Shape.Rules[column] = o.Rules.HashMeaning(field)
			}
		}
	}
	if o.Infers {
		for _, c := range o.Spec.Schema {
			o.Shape.Inferred = append(o.Shape.Inferred, tabledef.Column{Name: c.Name, Type: c.Type.String()})
		}
	}
}

// InIdentity reports whether a column's value helps to recognise a stored row.
func (o *Options) InIdentity(column string) bool {
	return o.Layout.Hashed || o.Layout.Unique.Index(column) >= 0
}

// undeclaredMembers returns the types of the arrays and structs, where the table itself does not keep them.
func (o *Options) undeclaredMembers() map[string]string {
	members := map[string]string{}
	for _, c := range o.SQL.TargetSchema() {
		if c.Type.Kind.Nested() && !(sqltext.Syntax{Dialect: o.Spec.Dialect}).DeclaresMembers() {
			members[tabledef.ColumnKey(o.Spec.Target.Table, c.Name)] = c.Type.String()
		}
	}
	return members
}

func (s Settings) validateLimits() error {
	switch {
	case s.Retry.Tries < 0 || s.Retry.FirstWait < 0 || s.Retry.MaxWait < 0:
		return errors.New("retry: tries and waits cannot be negative")
	case s.Budget.StatementBytes < 0 || s.Budget.LoadBytes < 0:
		return errors.New("a budget cannot be negative")
	case s.Checkpoint.Rows < 0 || s.Checkpoint.Every < 0:
		return errors.New("checkpoint: a limit cannot be negative")
	case s.Rejects.Rows < 0:
		return errors.New("rejects: Rows cannot be negative")
	case !(0 <= s.Rejects.Fraction && s.Rejects.Fraction <= 1):
		return errors.New("rejects: Fraction runs from 0 to 1")
	}
	return nil
}

func (s Settings) validate() error {
	if err := s.validateLimits(); err != nil {
		return err
	}
	for column := range s.Spec.Scope {
		if s.Rules != nil && s.Rules.Hashes(column) {
			return fmt.Errorf("scope: column %q is hashed, and the ledger would hold the scope's values", column)
		}
	}
	return s.Cursor.Validate(s.Spec.Schema)
}

func (o *Options) checkCursor() error {
	var option string
	switch c := o.Cursor; {
	case o.Layout.Idempotent:
		return nil
	case c.Lookback > 0:
		option = "Lookback"
	case c.LookbackInt > 0:
		option = "LookbackInt"
	default:
		return nil
	}
	return fmt.Errorf("cursor: %s reads rows again, and an Append or Raw with no row identity would double them: name a Cursor.Column, or give the Append a Key", option)
}

// CursorKind returns the kind of the cursor column, or 0 if there is none.
func (o *Options) CursorKind() typemap.Kind {
	if i := o.Spec.Schema.Index(o.Cursor.Column); i >= 0 {
		return o.Spec.Schema[i].Type.Kind
	}
	return 0
}

// ForLoad returns the settings of one load.
func (s Settings) ForLoad(load merge.PerLoad) Settings {
	load.Partitions = slices.Clone(load.Partitions)
	if load.Snapshot != nil {
		load.Snapshot = new(*load.Snapshot)
		s.Rejects = RejectBudget{} // the key of a rejected row would be deleted
	}
	s.Spec.PerLoad = load
	return s
}

// Given returns the options for a table with some stored state.
func (o *Options) Given(stored tabledef.Stored) (*Options, error) {
	sql, err := o.SQL.Given(stored)
	if err != nil || sql == o.SQL {
		return o, err
	}
	return withBuilder(o.Settings, sql)
}

// RemovesRows reports whether a load takes away stored rows for not being in its batch.
func (o *Options) RemovesRows() bool { return !o.Layout.Incremental || o.Spec.PerLoad.Snapshot != nil }
