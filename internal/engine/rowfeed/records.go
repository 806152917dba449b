package rowfeed

import (
	"context"
	"iter"

	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/typemap"
)

// Records is [Bind] for a table that infers its columns, which are not known until the last row has been seen.
// The rows carry their fields' names, even if their source has a schema of its own.
func Records(rows iter.Seq2[typemap.Row, error]) iter.Seq2[typemap.Row, error] {
	if rows == nil {
		return nil
	}
	return func(yield func(typemap.Row, error) bool) {
		if handover.LoadOf(yield) != nil {
			rows(yield)
			return
		}
		between := handover.Load{Context: context.Background(), Table: handover.Table{WantsRecords: true}, TakeRow: yield}
		between.TakeBlock = handover.OutputOf(yield).Send
		rows(between.Yield)
	}
}
