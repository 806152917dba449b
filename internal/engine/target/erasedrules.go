package target

import (
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/sql/sqltext"
)

// A trace digests a value as it landed, so under another rule, such as a new hash key, or as another kind, it matches nothing.

// Reading returns that of the call's options. It is empty for a table that has no columns yet.
func (t *Table) Reading() erased.Reading {
	plan := t.Opts.Rules
	if plan == nil {
		return erased.Reading{}
	}
	return erased.Reading{Rules: plan.Meanings(), Texts: plan.ColumnTexts(t.Continuing(plan.Set))}
}

// CheckErasedRules refuses rules under which erased rows would not be recognised. It lets the rule
// of a searched column change if the erasure's rows are still known by their keys, and returns those columns.
func (t *Table) CheckErasedRules(traces []erased.Trace) (changed []string, _ error) {
	if len(traces) == 0 {
		return nil, nil
	}
	hasKeys := map[string]bool{}
	for _, trace := range traces {
		if trace.Kind == erased.Key || trace.Kind == erased.Row && trace.Columns[0] != sqltext.RowHashColumn {
			hasKeys[trace.Erasure] = true
		}
	}
	reading := t.Reading()
	var columns, erasures []string
	for _, trace := range traces {
		switch column := t.columnWithNewRule(trace, reading); {
		case column == "", trace.Kind == erased.RejectedVersion:
		case trace.Kind == erased.Value && hasKeys[trace.Erasure]:
			changed = append(changed, column)
		default:
			columns = append(columns, column)
			erasures = append(erasures, trace.Erasure)
		}
	}
	if erasures != nil {
		return nil, fmt.Errorf("erased rows are recognised by the columns %q under the rules and kinds of type that those then had, and would come back: "+
			"keep those, or undo the erasures %q and repeat them after a load under the new ones", distinct(columns), distinct(erasures))
	}
	return distinct(changed), nil
}

// columnWithNewRule returns, in lower case, one of a trace's columns whose values now land in another form, or nothing.
func (t *Table) columnWithNewRule(trace erased.Trace, reading erased.Reading) string {
	schema := t.Opts.Spec.Schema
	for i, column := range trace.Columns {
		if schema.Index(column) < 0 {
			column = t.Ledger.Head.PresentName(column)
		}
		column = strings.ToLower(column)
		was, now := trace.Rules[i], reading.Rules[column]
		isSame := was == now && rules.SameText(trace.Texts[i], reading.Texts[column], t.Opts.Infers && !rules.IsHash(now))
		// Outside a row's identity, loads are free to parse a column each in its own way.
		matters := trace.Kind != erased.Value || t.Opts.InIdentity(column) || rules.IsHash(was) || rules.IsHash(now)
		if !isSame && matters && schema.Index(column) >= 0 {
			return column
		}
	}
	return ""
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }
