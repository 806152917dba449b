package ledger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// UndoneLoad is the parts of a load, in order, and the Seq of its undo.
type UndoneLoad struct {
	Parts    []Entry
	UndoneAt int64
}

// UndoneLoads returns each use of a load ID that an undo has ended.
func (v View) UndoneLoads() (loads []UndoneLoad) {
	var parts []Entry
	for _, e := range v.Entries {
		switch {
		case e.Kind == merge.KindLoad || e.Kind == merge.KindCheckpoint:
			parts = append(parts, e)
		case e.Kind == merge.KindUndo && parts != nil:
			loads = append(loads, UndoneLoad{Parts: parts, UndoneAt: e.Seq})
			parts = nil
		}
	}
	return loads
}

// WithoutUndone returns some entries as they would be had some undone loads never run. An entry between such a load and its undo
// found the marks where that had left them, which is past rows that the table lacks.
func (h Head) WithoutUndone(entries []Entry, undone []UndoneLoad) []Entry {
	entries = slices.Clone(entries)
	latestFirst := func(a, b UndoneLoad) int { return cmp.Compare(b.Parts[0].Seq, a.Parts[0].Seq) }
	for _, load := range slices.SortedFunc(slices.Values(undone), latestFirst) {
		spans := h.SpansOf(load.Parts)
		for i, e := range entries {
			if e.Seq < load.Parts[0].Seq || e.Seq > load.UndoneAt {
				continue
			}
			from, to := h.moveOf(e)
			for name, span := range spans {
				if _, reports := to[name]; !reports || !h.leaves(load.Parts, name, from[name]) {
					continue
				}
				if to[name] == from[name] {
					to[name] = span.From
				}
				from[name] = span.From
			}
			entries[i] = e.withMove(from, to)
		}
	}
	return entries
}

// leaves reports whether one of some parts has moved a mark to a place.
func (h Head) leaves(parts []Entry, name string, place watermark.Mark) bool {
	return slices.ContainsFunc(parts, func(part Entry) bool {
		from, to := h.moveOf(part)
		_, reports := to[name]
		return reports && to[name] == place && from[name] != place
	})
}

// withMove is the reverse of [Head.moveOf].
func (e Entry) withMove(from, to Position) Entry {
	e.Since, e.Watermark = from[Watermark].String(), to[Watermark].String()
	e.Moved = watermark.Moved{From: maps.Clone(from), To: maps.Clone(to)}
	delete(e.Moved.From, Watermark)
	delete(e.Moved.To, Watermark)
	return e
}
