package intake

import (
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// An append by row hash keeps as many identical rows as one batch holds. A stream can commit between two
// of them, and the second would then pass for the first, read again. So the later part also gets a copy of each earlier one.

// maxTies bounds the memory for the rows that share a cursor. Past it, a part ends only where the cursor grows.
const maxTies = 100_000

// ties are the rows at the highest cursor so far.
type ties struct {
	// hash is the place of the row hash in a staged row. Those of the older rules follow it.
	hash, older int

	at        watermark.Mark
	seen      map[string]tie
	untracked bool
	// closed is true if an earlier part has rows at this cursor that seen does not know.
	closed bool
}

// tie counts identical rows, and names the last part that had one.
type tie struct{ rows, part int64 }

// newTies takes the highest cursor of the earlier parts, whose rows were hashed in another way, or zero.
func newTies(staged typemap.Schema, rules int, earlier watermark.Mark) *ties {
	return &ties{hash: staged.Index(sqltext.RowHashColumn), older: max(rules-1, 0), seen: map[string]tie{}, at: earlier, closed: !earlier.IsZero()}
}

// closeIfUntracked is called as a part starts. Like checkOpen, it does nothing for a nil receiver.
func (t *ties) closeIfUntracked() {
	if t != nil && t.untracked {
		t.closed = true
	}
}

// checkOpen refuses a row that could pass for one of an earlier part. A new read has all the rows at its cursor in one batch.
func (t *ties) checkOpen(mark watermark.Mark) error {
	if t == nil || !t.closed || t.at != mark {
		return nil
	}
	return ledger.Conflict(fmt.Sprintf("the table's columns changed amid the rows whose cursor is %s, which have no key to tell them apart: "+
		"call again, to read them all from the watermark; if this comes again, give the Append a Key, or call with an empty LoadOptions.Checkpoint", mark))
}

// add returns how many identical rows the earlier parts had, unless this part has been told already.
func (t *ties) add(mark watermark.Mark, row typemap.Row, part int64) (earlier int64) {
	if t.at != mark {
		t.at = mark
		t.untracked, t.closed = false, false
		if len(t.seen) > 0 {
			t.seen = map[string]tie{}
		}
	}
	hash := row[t.hash].Text()
	alike, known := t.seen[hash]
	// Under an older rule, rows that differ can be alike.
	hasOlder := slices.ContainsFunc(row[t.hash+1:][:t.older], func(v typemap.Value) bool { return !v.IsNull() })
	if t.untracked = t.untracked || hasOlder || len(t.seen) >= maxTies; known || !t.untracked {
		t.seen[hash] = tie{rows: alike.rows + 1, part: part}
	}
	if alike.part == part {
		return 0
	}
	return alike.rows
}

// repeatShaped stages copies of the last row. They have its position and ID too, so it does not matter which of them lands.
func (in *Intake) repeatShaped(copies int64) error {
	for range copies {
		if err := in.part.filling.Add(in.shaped); err != nil {
			return err
		}
		if err := in.countShaped(); err != nil {
			return err
		}
		in.part.repeated++
	}
	return nil
}
