package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// Position is how far a feed has read its source, however the source shows it. It has the marks that
// [watermark.Moved] names, and the [Watermark]. A mark that it lacks is zero.
type Position map[string]watermark.Mark

// Watermark is the name of the mark that a cursor column or a [watermark.Reached] moves. No other mark can have it.
const Watermark = ""

// CheckMark refuses a named mark that could not be stored and read back.
func CheckMark(name string, mark watermark.Mark) error {
	const maxNameBytes = 300
	if name == Watermark || len(name) > maxNameBytes || !utf8.ValidString(name) {
		return fmt.Errorf("the mark %.60q needs a name of 1 to %d bytes of UTF-8", name, maxNameBytes)
	}
	_, err := mark.MarshalText()
	return err
}

// SpellMark names one mark of a position in a message.
func SpellMark(name string) string {
	if name == Watermark {
		return "the watermark"
	}
	return fmt.Sprintf("the mark %q", name)
}

// Position returns that of the feed that the head is seen from.
func (h Head) Position() Position {
	position := Position{}
	maps.Copy(position, h.Marks)
	if !h.Mark.IsZero() {
		position[Watermark] = h.Mark
	}
	return position
}

// IsZero reports whether the next read is a first one.
func (p Position) IsZero() bool { return len(p) == 0 }

// Names lists the marks in order.
func (p Position) Names() []string { return slices.Sorted(maps.Keys(p)) }

// Start returns the position that takes each of these marks back to zero.
func (p Position) Start() Position {
	start := Position{}
	for name := range p {
		start[name] = watermark.Mark{}
	}
	return start
}

// FollowsColumn reports whether a cursor column gives the watermark.
func (h Head) FollowsColumn() bool { return h.Cursor != nil && h.Cursor.Name != "" }

// SetPosition moves some marks by hand, and stops the feed's loads whose extraction has begun.
func (h *Head) SetPosition(to Position) {
	if len(to) > 0 {
		h.bar()
		h.Place(to)
	}
}

// SetWatermark is [Head.SetPosition] for the watermark alone.
func (h *Head) SetWatermark(mark watermark.Mark) { h.SetPosition(Position{Watermark: mark}) }

// Place puts some marks where they are given, in either direction.
func (h *Head) Place(to Position) {
	before, position := h.Mark, h.Position()
	maps.Copy(position, to)
	h.Mark = position[Watermark]
	maps.DeleteFunc(position, func(name string, mark watermark.Mark) bool { return name == Watermark || mark.IsZero() })
	h.Marks = nil
	if len(position) > 0 {
		h.Marks = position
	}
	if _, given := to[Watermark]; !given {
		return
	}
	if h.Mark.Before(before) {
		h.AddLead(before)
	}
	if h.BeforeCheckpoints != nil && !h.BeforeCheckpoints.Before(h.Mark) {
		h.BeforeCheckpoints = nil
	}
}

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

// to returns the marks that the rows move, and where to.
func (m Move) to() Position {
	to := Position{}
	maps.Copy(to, m.Moved.To)
	if !m.Reached.IsZero() {
		to[Watermark] = m.Reached
	}
	return to
}

// checkMove refuses rows that were read in other terms, or from other named marks, than the stored ones.
func (h Head) checkMove(load Load) error {
	if !h.Mark.IsZero() && !load.Reached.IsZero() && h.Mark.Kind() != load.Reached.Kind() {
		was, now := fmt.Sprintf("one of %s marks, now at %s,", h.Mark.Kind(), h.Mark), fmt.Sprintf("one of %s marks", load.Reached.Kind())
		return tabledef.Changed("Cursor", was, now)
	}
	if h.PositionUnknown && !load.Idempotent && !load.to().IsZero() {
		return errors.New("the table was adopted with rows that its ledger lacks. They have no identity, so a sync could double them: " +
			"set the watermark or the marks to where they end")
	}
	if h.startsOver(load) {
		return h.checkWholeRead(load)
	}
	for _, name := range Position(load.Moved.To).Names() {
		if mark, from := h.Marks[name], load.Moved.From[name]; mark != from {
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
	if h.startsOver(load) {
		h.moveToBatch(load)
		return
	}
	h.advance(load)
}

func (h *Head) advance(load Load) {
	h.Place(load.Moved.To)
	switch {
	case load.Reached.IsZero():
		return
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
