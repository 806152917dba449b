package ledger

import (
	"errors"
	"maps"
	"slices"

	"github.com/landfall/landfall/watermark"
)

// Span is what some entries did to one mark of a [Position].
type Span struct {
	// From is where the first to move it found it, and To where the last left it.
	From, To watermark.Mark
	// Earliest is before From if a later one was read from further back.
	Earliest watermark.Mark
	// Gapped is true if something else moved the mark between two of them.
	Gapped bool
}

// SpansOf takes entries in the order that they committed. Each has a span of the watermark, if only an empty one.
func (h Head) SpansOf(entries []Entry) map[string]Span {
	spans := map[string]Span{}
	for _, e := range entries {
		from, to := h.moveOf(e)
		for name, mark := range to {
			span, seen := spans[name]
			if !seen {
				span = Span{From: from[name], To: from[name], Earliest: from[name]}
			}
			if from[name].Before(span.Earliest) {
				span.Earliest = from[name]
			}
			span.Gapped = span.Gapped || span.To != from[name]
			span.To = mark
			spans[name] = span
		}
	}
	return spans
}

// Rewound returns the marks that checkpoints have moved, each where it was before them.
// A token or a named mark goes back only if it is still where the load's own parts left it.
func (v View) Rewound() Position {
	now := v.Head.Position()
	back, left := v.Head.unbrokenMove(v.Parts())
	maps.DeleteFunc(back, func(name string, mark watermark.Mark) bool { return now[name] != left[name] || now[name] == mark })
	if mark, moved := v.BeforeCheckpoints(); moved {
		back[Watermark] = mark
	}
	return back
}

// ErrWouldDouble refuses to set back the position of rows that have no identity.
var ErrWouldDouble = errors.New("the rows have no identity, so reading them again would double them")

// CheckRewind takes whether the table's loads recognise a row that it holds. One that has yet to infer its columns holds none.
func (h Head) CheckRewind(idempotent bool) error {
	if !idempotent && h.Bound() {
		return ErrWouldDouble
	}
	return nil
}

// unbrokenMove follows a token and the named marks back through some entries, for as long as each ends where the next begins.
func (h Head) unbrokenMove(entries []Entry) (start, end Position) {
	start, end = Position{}, Position{}
	for _, e := range slices.Backward(entries) {
		from, to := h.moveOf(e)
		for name, mark := range to {
			if name == Watermark && mark.Kind() != watermark.KindToken {
				continue
			}
			if _, seen := end[name]; !seen {
				start[name], end[name] = mark, mark
			}
			if start[name] == mark {
				start[name] = from[name]
			}
		}
	}
	return start, end
}

// moveOf takes a watermark that is in the terms of an earlier cursor for the start.
func (h Head) moveOf(e Entry) (from, to Position) {
	from, to = Position{}, Position{Watermark: {}}
	maps.Copy(from, e.Moved.From)
	maps.Copy(to, e.Moved.To)
	if e.Seq >= h.CursorChangedAt {
		from[Watermark], _ = watermark.Parse(e.Since) // both were written by Mark.String
		to[Watermark], _ = watermark.Parse(e.Watermark)
	}
	return from, to
}
