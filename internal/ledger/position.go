package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// Position is how far a feed has read its source, however the source shows it.
type Position struct {
	// Watermark comes from a cursor column, or from a [watermark.Reached].
	Watermark watermark.Mark
	// Named are the marks that a [watermark.Moved] moves.
	Named map[string]watermark.Mark
}

// Position returns that of the feed that the head is seen from.
func (h Head) Position() Position { return Position{Watermark: h.Mark, Named: h.Marks} }

// IsZero reports whether the next read is a first one.
func (p Position) IsZero() bool { return p.Watermark.IsZero() && len(p.Named) == 0 }

// Move is how far the rows of one commit take a [Position].
type Move struct {
	// Reached is the new watermark, or zero if that stays.
	Reached watermark.Mark
	// Highest is the rows' highest cursor, if that is known to be past Reached.
	Highest watermark.Mark
	// Moved has the named marks.
	Moved watermark.Moved
	// Seed is set for a part of a seed, and is the head's after it.
	Seed *SeedState
}

func (m Move) movesWatermark() bool {
	return !m.Reached.IsZero() || m.Seed != nil && m.Seed.HandOver != ""
}

// checkMove refuses rows that were read in other terms, or from other named marks, than the stored ones.
func (h Head) checkMove(load Load) error {
	stored := h.Position()
	if mark := stored.Watermark; !mark.IsZero() && !load.Reached.IsZero() && mark.Kind() != load.Reached.Kind() {
		return tabledef.Changed("Cursor", fmt.Sprintf("one of %s marks, now at %s,", mark.Kind(), mark), fmt.Sprintf("one of %s marks", load.Reached.Kind()))
	}
	for _, name := range slices.Sorted(maps.Keys(load.Moved.To)) {
		if mark, from := stored.Named[name], load.Moved.From[name]; mark != from {
			return fmt.Errorf("%w: the mark %q is at %s, and these rows were read from %s: read again from the stored marks",
				ErrConflict, name, cmp.Or(mark.String(), "the start"), cmp.Or(from.String(), "the start"))
		}
	}
	return nil
}

// move is the one way in which a load changes the position.
func (h *Head) move(load Load) {
	if load.Seed != nil {
		h.Seed = *load.Seed
	}
	if !load.Reached.IsZero() {
		h.advance(load)
	}
	h.moveMarks(load.Moved.To)
}

func (h *Head) advance(load Load) {
	switch {
	case load.Kind == merge.KindLoad:
		h.BeforeCheckpoints = nil
	case h.BeforeCheckpoints == nil || load.From.Mark.Before(*h.BeforeCheckpoints):
		h.BeforeCheckpoints = &load.From.Mark
	}
	// Tokens have no order. If another load has stored one since this one began, either
	// is a safe place to go on from, so the stored one stays.
	if h.Mark == load.From.Mark || load.Reached.Kind() != watermark.KindToken {
		h.Mark = h.Mark.Advance(load.Reached)
	}
}
