package merge

import (
	"errors"
	"fmt"

	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/internal/sql/sqltext"
)

// ErrMayUndoDelete reports a row whose key the target lacks, and which is no newer than a delete whose tombstone retention has removed.
var ErrMayUndoDelete = errors.New("the batch could bring back deleted rows")

// mayUndoDelete is true for such a row among those that a condition picks. It is empty if there can be none.
func (u upserter) mayUndoDelete(s scope, absent string) string {
	if s.ExpiredDeletes.IsNull() {
		return ""
	}
	old := u.ref(staged, u.version[0]) + " <= " + u.sql.Literal(s.ExpiredDeletes)
	return sqltext.And(absent, sqltext.When(u.flag != nil, "NOT "+u.isDelete(staged)), old)
}

func errMayUndoDelete(rows int64) error {
	return fmt.Errorf("%w: the table lacks %d of its keys, whose rows are as old as deletes that retention has forgotten; "+
		"leave those out, or if the source still has them, %s", ErrMayUndoDelete, rows, wayout.SendRepair)
}
