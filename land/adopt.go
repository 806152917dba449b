package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// ErrPreflight reports a table that cannot be adopted as it is.
var ErrPreflight = errors.New("the preflight failed")

// Problem is something that [Admin.Preflight] found.
type Problem struct {
	// Topic is "permissions", "schema", "keys", "pruning" or "ledger".
	Topic  string `json:"topic"`
	Detail string `json:"detail"`
	// Warning is true if loads can work in spite of it.
	Warning bool `json:"warning"`
}

// Preflight reports what would trouble loads into the table. It changes nothing, but
// reads the whole of the key columns. Rights are tried by dry runs, and the store by
// listing it, so a missing right to write files is not seen.
func (m Admin) Preflight(ctx context.Context) (problems []Problem, err error) {
	a := m.target.newLook()
	if err = a.connect(ctx); err == nil {
		err = a.retry(ctx, mayPass, func() (err error) {
			problems, _, err = a.preflight(ctx, true)
			return err
		})
	}
	return problems, a.wrap(errors.Join(err, a.disconnect(ctx)))
}

// examination gathers problems.
type examination struct {
	*attempt
	problems []Problem
	fault    error
}

func (e *examination) note(applies bool, topic string, warning bool, format string, args ...any) {
	if applies {
		e.problems = append(e.problems, Problem{Topic: topic, Detail: fmt.Sprintf(format, args...), Warning: warning})
	}
}

// may reports whether a try worked. A refusal is a problem, and a passing fault is not.
func (e *examination) may(ctx context.Context, what string, err error) bool {
	if errors.Is(err, ErrTransient) || ctx.Err() != nil {
		e.fault = cmp.Or(e.fault, err)
	}
	e.note(err != nil, "permissions", false, "cannot %s: %v", what, err)
	return err == nil
}

func (a *attempt) preflight(ctx context.Context, readLedger bool) ([]Problem, *driver.TableInfo, error) {
	e := examination{attempt: a}
	if readLedger {
		e.may(ctx, "read the ledger", a.readLedger(ctx))
	}
	_, err := stage.Expired(ctx, a.session.Store(), a.tag.Table, a.started)
	e.may(ctx, "list the staged files", err)
	info, err := a.describeTarget(ctx)
	if !e.may(ctx, "describe the table", err) {
		return e.problems, nil, e.fault
	}
	lost := a.checkBound(info)
	e.note(lost != nil && a.kind != merge.KindAdopt, "ledger", false, "%v", lost)
	probes := a.upkeep.Probes()
	if info != nil && e.examineSchema(*info) {
		e.examineKeys(ctx)
	} else {
		probes = probes[:1] // the others need the table and its columns
	}
	for _, probe := range probes {
		if _, err := a.estimate(ctx, probe); !errors.Is(err, errors.ErrUnsupported) {
			e.may(ctx, probe.Step, err)
		}
	}
	return e.problems, info, e.fault
}

// examineSchema reports whether the table can take the schema.
func (e *examination) examineSchema(info driver.TableInfo) bool {
	others := e.upkeep.Unmanaged(info.Columns)
	for _, c := range others {
		e.note(c.Required, "schema", true, "column %s is NOT NULL and not in the schema: inserts fail unless it has a default", c.Name)
		e.note(!e.layout.Incremental, "schema", true, "column %s is not in the schema: replaced rows lose its values", c.Name)
		e.note(!c.Required && e.layout.Incremental && !e.opts.Contract.OtherColumns && !slices.Contains(e.head.Unmanaged, c.Name),
			"schema", true, "column %s is not in the schema: once the table is adopted, loads leave it alone", c.Name)
	}
	e.note(e.upkeep.Unrecognised(info.Columns), "keys", false, "the stored rows have no identity, so a sync would double those that it reads again: give the Append a Key")
	advice := e.upkeep.PruningAdvice(info.Partition)
	e.note(advice != "", "pruning", !info.Partition.RequireFilter || strings.EqualFold(info.Partition.Column, e.opts.Partition.Column), "%s", advice)

	_, err := e.sql.Alter(slices.DeleteFunc(slices.Clone(info.Columns), func(c typemap.StoredColumn) bool { return slices.Contains(others, c) }))
	e.note(err != nil, "schema", false, "%v", err)
	return err == nil
}

func (e *examination) examineKeys(ctx context.Context) {
	query, keyed := e.upkeep.BadKeys()
	if !keyed {
		return
	}
	if answer, err := e.query(ctx, query); e.may(ctx, "read the table", err) {
		null, repeated := answer[0][0].Int64(), answer[0][1].Int64()
		e.note(null > 0, "keys", true, "%d rows have a NULL in their key: no load can update them", null)
		e.note(repeated > 0, "keys", false, "%d keys are in more than one row: remove the extra rows", repeated)
	}
}

// Adopt takes over an existing table, if [Admin.Preflight] finds only warnings. The
// watermark becomes the table's highest cursor, unless it is lower. The table keeps its rows,
// its grants and the columns that the schema lacks. Adopting a restored table mends
// [ErrTargetLost].
func (m Admin) Adopt(ctx context.Context) (Change, error) {
	return m.amend(ctx, merge.KindAdopt, "", func(d *amendment) error {
		problems, info, err := d.preflight(ctx, false)
		if err != nil {
			return err
		}
		var blocking []string
		for _, p := range problems {
			if p.Warning {
				d.Notes = append(d.Notes, p.Detail)
			} else {
				blocking = append(blocking, p.Detail)
			}
		}
		switch {
		case blocking != nil:
			return fmt.Errorf("%w: %s", ErrPreflight, strings.Join(blocking, "; "))
		case info == nil:
			return fmt.Errorf("%w: there is no table to adopt; the first load creates it", ErrNotFound)
		case d.rehearsal:
			err = d.inspectTarget(ctx) // for the DDL, which comes before the commit
		}
		head := &d.next.head
		head.Identity, head.Unmanaged = info.Identity, nil
		for _, c := range d.upkeep.Unmanaged(info.Columns) {
			head.Unmanaged = append(head.Unmanaged, c.Name)
		}
		if err != nil || head.Seed.Open {
			return err
		}
		return d.seedWatermark(ctx)
	})
}

func (d *amendment) seedWatermark(ctx context.Context) error {
	query, ordered := d.upkeep.NewestCursor()
	if !ordered {
		return nil
	}
	answer, err := d.query(ctx, query)
	if err != nil {
		return err
	}
	// A restored table may end before the stored watermark. One that ends after it has a gap.
	if newest := watermark.Of(answer[0][0]); d.mark.IsZero() || newest.Before(d.mark) {
		d.After = newest
		d.bar()
	}
	if d.After.Time().After(d.started.Add(24 * time.Hour)) {
		return fmt.Errorf("%w: the table's highest cursor, %s, is in the future, so syncs would pass over all rows until then: correct that row", ErrPreflight, d.After)
	}
	return nil
}
