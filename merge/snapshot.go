package merge

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/internal/sql/sqltext"
)

// ErrTooManyDeletes reports a [Snapshot] that lacks more of the target's rows than it may.
var ErrTooManyDeletes = errors.New("the snapshot would delete too many rows")

// Snapshot deletes the stored keys that a batch lacks, or with a SoftDelete column marks
// them. They count as Removed, and any later load can bring a key back at any version.
type Snapshot struct {
	// MaxShare is the most that it may delete, from 0 to 1 of the target's live rows.
	// The default is a tenth.
	MaxShare float64 `json:"max_share"`
}

func (s *Snapshot) checkShare(removed, live int64) error {
	if limit := cmp.Or(s.MaxShare, 0.1); removed > 0 && float64(removed)/float64(live) > limit {
		return fmt.Errorf("%w: %d of %d is over the share %g; check the source, or %s", ErrTooManyDeletes, removed, live, limit, wayout.RaiseShare)
	}
	return nil
}

// liveRows is the condition for the rows that a snapshot could delete.
func (u upserter) liveRows() string {
	return cmp.Or(sqltext.And(u.partitionFilter(nil), u.inScope(), sqltext.When(u.soft(), "NOT "+u.isDelete(stored))), "TRUE")
}

// absentFromBatch is liveRows less the batch's keys. An empty batch has no staging table.
func (u upserter) absentFromBatch(s scope) string {
	absent := "NOT EXISTS (SELECT 1 " + u.fromStaging(s) + " WHERE " + u.equal(stored, u.key) + ")"
	return sqltext.And(u.liveRows(), sqltext.When(!s.Summary.IsEmpty(), absent))
}

func (u upserter) removals(s scope) removals {
	if u.spec.PerLoad.Snapshot == nil {
		return removals{}
	}
	from := u.fromTarget(s, nil) + "\nWHERE "
	return removals{rows: from + u.absentFromBatch(s), live: from + u.liveRows(), marks: sqltext.When(u.writesMarks(), "FROM "+sqltext.Subquery(u.keysToMark(s), staged))}
}

func (u upserter) removeAbsent(s scope, t *tally) []Statement {
	if u.spec.PerLoad.Snapshot == nil {
		return nil
	}
	sql := "DELETE FROM " + u.target() + " AS " + stored
	if u.soft() {
		sql = "UPDATE " + u.target() + " AS " + stored + "\nSET " + sqltext.List(u.ident(u.flag[0])+" = TRUE", u.restamp(s))
	}
	return t.assert(StepRemove, sql+"\nWHERE "+u.absentFromBatch(s), func(t *tally) int64 { return t.removed })
}
