package merge

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
)

// ErrEmpty reports a batch without rows that would have emptied its target.
var ErrEmpty = errors.New("the batch has no rows, and would empty the target")

var errNoSummary = errors.New("what a replace or overwrite removes depends on the batch's rows: load with package land, or in a Replace set AllowEmpty")

// Replace makes the target hold just the batch. It deletes and inserts in one
// transaction, so readers see the old rows or the new, and the table keeps its
// grants, comments and policies.
type Replace struct {
	// AllowEmpty lets a batch without rows empty the target.
	AllowEmpty bool
}

type replacer struct {
	*Builder
	allowEmpty bool
}

func (m Replace) configure(b *Builder) (strategy, error) {
	return replacer{Builder: b, allowEmpty: m.AllowEmpty}, b.checkReplacing()
}

// checkReplacing is for the modes that remove stored rows to make room for the batch.
func (b *Builder) checkReplacing() error {
	if b.cursor != nil {
		return errors.New("a replace or overwrite takes no cursor: it would remove the rows that an incremental read leaves out")
	}
	return b.refusePartial()
}

func (replacer) describe() traits { return traits{idempotent: true} }

func (replacer) define() tabledef.Definition { return tabledef.Definition{Mode: "replace"} }

func (r replacer) checkBatch(s *summary.Summary) error {
	switch {
	case r.allowEmpty:
	case s == nil:
		return errNoSummary
	case s.IsEmpty():
		return fmt.Errorf("%w: set AllowEmpty if that is meant", ErrEmpty)
	}
	return nil
}

func (replacer) classify(scope) string { return "" }

func (r replacer) removals(s scope) removals {
	return removals{rows: r.fromTarget(s, nil) + "\nWHERE " + cmp.Or(sqltext.And(r.partitionFilter(nil), r.inScope()), "TRUE")}
}

func (r replacer) apply(s scope, t *tally) []Statement { return r.deleteAndInsert(s, t, r.removals(s)) }

func (b *Builder) deleteAndInsert(s scope, t *tally, removed removals) (statements []Statement) {
	if removed.rows != "" {
		statements = t.assert(StepRemove, "DELETE "+removed.rows, func(t *tally) int64 { return t.removed })
	}
	return append(statements, t.assert(StepApply, b.insertStaged(s, b.fromStaging(s)), (*tally).changed)...)
}
