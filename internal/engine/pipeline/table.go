package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/clock"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Warehouse is what a load needs of a land.Warehouse.
type Warehouse interface {
	call.Connector
	Dialect() typemap.Dialect
}

// Table is a land.Table without its row type. Nothing changes it: a method that needs another returns a copy.
type Table struct {
	Warehouse Warehouse
	// Settings are the table's options without its columns and checks.
	Settings call.Settings
	Columns  Columns
	Checks   []merge.Check
	Reporting
	// NewError makes a land.Error.
	NewError func(Failure) error

	// The rest is filled in by [Compile].

	Clock driver.Clock
	// LacksFormat2 spares a second look at the ledger, once that has shown row hashes, and none of format 2. Such a table never gains those.
	LacksFormat2 *atomic.Bool
	// Options are Settings with the declared columns. They are columnless if the table infers.
	Options *call.Options
	// Feed is empty for the table's own.
	Feed string
	// unnamed is the table that this one is a copy of, or nil.
	unnamed *Table
	// invalid is what is wrong with the feed's name or scope.
	invalid error
}

// Columns says where a table's columns come from.
type Columns struct {
	Declared typemap.Schema
	Rules    *rules.Set
	// Infer is nil unless the rows show the columns that are not declared.
	Infer *infer.Options
	// OnceJSON names the declared columns that format 1 stored as JSON, and that stay JSON in such a table.
	OnceJSON []string
}

// Reporting says who is told of a table's calls. land.Options documents it.
type Reporting struct {
	Pipeline, Env string
	Labels        map[string]string
	Audit         bool
	// AuditFailures writes the audit record of a call that fails, even without Audit.
	AuditFailures bool
	Freshness     time.Duration
	Observe       func(context.Context, audit.Load)
	Logger        *slog.Logger
	Progress      func(Progress)
}

// Progress is land.Progress.
type Progress struct {
	Table, LoadID string
	Phase         call.Phase
	Rows, Bytes   int64
}

// Compile checks a table's options, and completes it.
func Compile(t Table) (_ *Table, err error) {
	t.Clock = clock.Of(t.Warehouse)
	t.LacksFormat2 = new(atomic.Bool)
	t.Settings.Infers = t.Columns.Infer != nil
	t.Settings.Reading = t.spellReading()
	if t.Options, err = t.ownOptions(); err != nil {
		return nil, err
	}
	if !t.Settings.Infers {
		if err := t.Options.Rules.CheckUsed(); err != nil {
			return nil, err
		}
	}
	return &t, refuse(Request{}, 0, &t, nil)
}

func (t *Table) spellReading() string {
	spelled := t.Columns.Rules.SpellNaming()
	if o, contract := t.Columns.Infer, t.Settings.Spec.Contract; o != nil {
		lists := map[typemap.Kind]string{typemap.Array: "arrays", typemap.Table: "tables"}[o.Lists]
		spelled = append(spelled, fmt.Sprintf("inferred with lists as %s, children %q, the contract %+v and MaxColumns %d, beside the columns %q",
			cmp.Or(lists, "JSON"), slices.Sorted(slices.Values(o.Children)), contract, o.MaxColumns,
			slices.Sorted(slices.Values(t.Columns.Declared.Names()))))
	}
	return strings.Join(spelled, "; ")
}

// Name returns the target's name.
func (t *Table) Name() merge.Name { return t.Settings.Spec.Target }

// optionsFor compiles the table's settings for incoming rows with some columns.
func (t *Table) optionsFor(incoming typemap.Schema, checks []merge.Check) (*call.Options, error) {
	plan, err := t.Columns.Rules.Plan(incoming)
	if err != nil {
		return nil, err
	}
	settings := t.Settings
	settings.Rules = plan
	settings.Checks = checks
	settings.Spec.Schema = plan.Out
	if settings.Infers {
		// The columns that a rival has just added are judged by the ledger.
		settings.Spec.Contract.OtherColumns = true
	}
	return call.Compile(settings)
}

// ownOptions compiles the declared columns. A table that infers has none until a call finds them.
func (t *Table) ownOptions() (*call.Options, error) {
	switch {
	case !t.Settings.Infers:
		return t.optionsFor(t.Columns.Declared, t.Checks)
	case t.Settings.Spec.Mode == nil:
		return nil, errors.New("no mode: choose one of package merge, such as merge.Upsert")
	}
	return call.CompileColumnless(t.Settings)
}

// Inference returns what inference starts from, for a table that does not exist yet.
func (t *Table) Inference() infer.Table {
	spec := t.Settings.Spec
	return infer.Table{
		Options: *t.Columns.Infer, Dialect: spec.Dialect, Contract: spec.Contract,
		Rules: t.Columns.Rules, Declared: t.Columns.Declared, Roles: infer.RolesOf(spec),
	}
}

func (t *Table) clone() *Table {
	other := *t
	other.unnamed = cmp.Or(t.unnamed, t)
	return &other
}

// WithFeed is land.Table.Feed.
func (t *Table) WithFeed(name string) *Table {
	feed := t.clone()
	feed.Feed = name
	feed.invalid = cmp.Or(t.invalid, feedid.CheckName(name))
	if t.Feed != "" {
		feed.invalid = fmt.Errorf("the feed %q cannot have feeds: call Feed on the table itself", t.Feed)
	}
	return feed
}

// WithScope is land.Table.Where.
func (t *Table) WithScope(column string, values []string) *Table {
	scope := map[string][]string{}
	maps.Copy(scope, t.Settings.Spec.Scope)
	_, twice := scope[column]
	scope[column] = slices.Clone(values)

	feed := t.clone()
	feed.Settings.Spec.Scope = scope
	switch {
	case feed.invalid != nil:
	case feed.Feed == "":
		feed.invalid = errors.New("only a named feed has a scope: call Feed before Where")
	case twice:
		feed.invalid = fmt.Errorf("scope: column %q is named twice", column)
	default:
		scoped, err := feed.ownOptions()
		if err != nil {
			feed.invalid = err
		} else {
			feed.Options = scoped
		}
	}
	return feed
}

// WithFailuresAudited is land.Table.AuditFailures.
func (t *Table) WithFailuresAudited() *Table {
	other := t.clone()
	other.AuditFailures = true
	return other
}

// SameFeed reports whether two values stand for one feed of one table, with one scope.
func (t *Table) SameFeed(other *Table) bool {
	return cmp.Or(t.unnamed, t) == cmp.Or(other.unnamed, other) && t.Feed == other.Feed &&
		maps.EqualFunc(t.Settings.Spec.Scope, other.Settings.Spec.Scope, slices.Equal)
}
