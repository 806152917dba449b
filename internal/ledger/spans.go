package ledger

import (
	"maps"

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
