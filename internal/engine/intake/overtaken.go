package intake

import (
	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

// Doubts lists the keys of corrected rows that the table may have moved on from since their rejects. Each list is
// sorted, and spelled as a reject's row_key.
type Doubts struct {
	// Rewritten keys may have taken a later row, and Removed ones may have been deleted.
	Rewritten []string `json:"rewritten,omitzero"`
	Removed   []string `json:"removed,omitzero"`
}

// maxBadKeys bounds the memory of [badKeys].
const maxBadKeys = 10_000

// badKeys watches for a good row that follows a bad one of its key. A correction of that bad row must not
// overwrite it, and may be made in another mode than the load's.
type badKeys struct {
	keys map[string]bool
	// hasUnknown is true once a bad row has had no valid key, so that any good row could be of its key.
	hasUnknown bool
	// overtaken is true once such a row has come, or may have.
	overtaken bool
}

func (in *Intake) watchesKeys() bool { return in.badKeys.keys != nil && !in.badKeys.overtaken }

// noteBadKey takes a bad row's values, before any redaction.
func (in *Intake) noteBadKey(row typemap.Row) {
	key := in.Opts.Upkeep.KeyText(row)
	if in.Opts.Layout.Appends || in.badKeys.overtaken {
		return
	}
	if in.badKeys.keys == nil {
		in.badKeys.keys = map[string]bool{}
	}
	in.badKeys.keys[key.Text()] = true
	in.badKeys.hasUnknown = in.badKeys.hasUnknown || key.IsNull()
	in.badKeys.overtaken = len(in.badKeys.keys) > maxBadKeys
}

// noteGoodKeys takes the last rows of a block.
func (in *Intake) noteGoodKeys(b *block.Block, rows int) {
	if !in.watchesKeys() {
		return
	}
	var columns []int
	for _, c := range in.Opts.Layout.Key {
		columns = append(columns, in.Opts.Spec.Schema.Index(c.Name))
	}
	values := make(typemap.Row, len(in.Opts.Spec.Schema))
	for row := b.Len - rows; row < b.Len && !in.badKeys.overtaken; row++ {
		for _, column := range columns {
			values[column] = b.Vectors[column].Value(row)
		}
		in.badKeys.overtaken = in.badKeys.hasUnknown || in.badKeys.keys[in.Opts.Upkeep.KeyText(values).Text()]
	}
}

// overtakes is [Notes.Overtakes]. The bad keys of an earlier try are not known.
func (in *Intake) overtakes() bool {
	return in.badKeys.overtaken || in.Earlier.Rejected > 0 && !in.Opts.Layout.Appends
}
