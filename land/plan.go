package land

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Plan is the SQL of a load, in order.
type Plan struct {
	Statements []merge.Statement
}

// String returns the statements as a script to read.
func (p Plan) String() string {
	var b strings.Builder
	for _, s := range p.Statements {
		fmt.Fprintf(&b, "-- %s\n%s;\n\n", s.Step, s.SQL)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// Plan checks rows as a load would, and returns the SQL of a first load of
// them, without touching the warehouse or its store. A real load leaves out
// what it does not need, fills in its counts, and widens the partition filter if
// it finds keys elsewhere.
func (t *Table[T]) Plan(rows iter.Seq2[T, error], opts *LoadOptions) (Plan, error) {
	a := t.target.newAttempt(opts)
	a.phase = PhaseStage
	schema, dialect := a.sql.StagingSchema(), a.warehouse.Dialect()
	in := t.target.newIntake(func(row typemap.Row) error {
		for i := range schema {
			if _, err := schema[i].Fit(row[i], dialect); err != nil {
				return err
			}
		}
		return nil
	}, func() {})
	if err := feed(in, &rowEncoder[T]{encoder: t.encoder}, rows); err != nil {
		return Plan{}, a.wrap(err)
	}
	a.notes = notes{Watermark: cmp.Or(in.reported, in.highest), Summary: in.stager.Summary()}
	plan, err := a.plan(in.read)
	return plan, a.wrap(err)
}

func (a *attempt) plan(read int64) (Plan, error) {
	next, err := a.nextHead()
	if err != nil {
		return Plan{}, err
	}
	preview, err := a.sql.Preview(merge.Batch{
		Staging: a.sql.StagingName("attempt"), LoadID: a.tag.LoadID, Now: a.started, Summary: a.notes.Summary,
	})
	if err != nil {
		return Plan{}, err
	}
	ledger := a.sql.Ledger()
	statements := []merge.Statement{{Step: merge.StepLedger, SQL: ledger.Read(a.tag.LoadID).SQL}}
	statements = append(append(statements, a.sql.Create()...), ledger.Create(a.started)...)
	if next.Tombstones {
		statements = append(statements, a.sql.CreateTombstones()...)
	}
	var changes []merge.Statement
	for _, s := range preview {
		if s.Step == merge.StepClassify || s.Step == merge.StepLocate {
			statements = append(statements, s)
		} else {
			changes = append(changes, s)
		}
	}
	entry := merge.Entry{
		Seq: next.Seq, LoadID: a.tag.LoadID, Attempt: "attempt",
		Committed: a.started, Watermark: next.Watermark, Counts: merge.Counts{Read: read},
	}
	return Plan{Statements: append(statements, a.transaction(next, changes, entry)...)}, nil
}
