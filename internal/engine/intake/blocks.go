package intake

import (
	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Most rows are plain: they fit, delete nothing and end no part. Those go straight into the sink's block,
// and are counted many at a time. Any other row goes by [Intake.Add].

// A seed counts its partitions after every seedRun rows. From nearlyFull on, when so many could
// bring it to fullAtAnyRow, it does so at each row.
const (
	seedRun    = 256
	nearlyFull = 0.75
)

// maxPlainText keeps plain rows well under the limit on a row's size.
const maxPlainText = block.MaxRowBytes / 2

// Slot returns the block in whose slot the next row can be put, for [Intake.KeepSlot].
func (in *Intake) Slot() *block.Block { return in.part.filling }

// KeepSlot takes the row in the slot, and reports true, if it is plain.
func (in *Intake) KeepSlot() (kept bool, _ error) {
	b := in.part.filling
	text := b.TextBytes()
	if text > maxPlainText || in.plainUntil(b, b.Len, b.Len+1) == b.Len {
		return false, nil
	}
	b.Len++
	return true, in.took(1, b.Limit.Reached(b.Len, text))
}

// AddPlain takes the plain rows at the start of a run of a source's block, and returns how many they were.
// The block feeds the table's schema.
func (in *Intake) AddPlain(source *block.Block, from, to int) (taken int, _ error) {
	to = in.part.filling.Room(source, from, to)
	if source.TextBetween(from, to) > maxPlainText {
		return 0, nil
	}
	if to = in.plainUntil(source, from, to); to == from {
		return 0, nil
	}
	in.part.filling.Append(source, from, to)
	return to - from, in.took(to-from, in.part.filling.Full())
}

func (in *Intake) took(rows int, full bool) error {
	in.Read += int64(rows)
	if in.part.uncounted += rows; full || in.Seed != nil && in.part.uncounted >= seedRun {
		return in.countPlain()
	}
	return nil
}

// plainUntil returns where a run of plain rows ends. They must then be taken.
func (in *Intake) plainUntil(b *block.Block, from, to int) int {
	if in.ties != nil { // they need each row's hash at once
		return from
	}
	if in.Seed != nil {
		if in.part.stager.Fullness() >= nearlyFull {
			return from
		}
		to = min(to, from+seedRun-in.part.uncounted)
	}
	to = in.unerasedUntil(b, from, in.part.stager.PlainUntil(b, from, to))
	if in.cursor < 0 || !in.commitsInParts() {
		return to
	}
	passed := in.passedLimit()
	if limit := in.Checkpoint.Rows; limit > 0 && !passed {
		to = from + int(min(int64(to-from), limit-(in.Read-in.part.readBefore)))
	}
	for row := from; row < to; row++ {
		if !in.followsPlainly(watermark.Of(b.Vectors[in.cursor].Value(row)), passed) {
			return row
		}
	}
	return to
}

// followsPlainly reports whether a row's cursor needs no decision, and if so notes it.
func (in *Intake) followsPlainly(mark watermark.Mark, passedLimit bool) bool {
	switch {
	case mark.IsZero():
		return true
	case mark.Before(in.highest) || passedLimit && in.highest.Before(mark):
		return false
	}
	in.highest = in.highest.Advance(mark)
	return true
}

// countPlain brings the summary and the marks up to date, and sends off a full block.
func (in *Intake) countPlain() (err error) {
	b, rows := in.part.filling, in.part.uncounted
	if rows == 0 {
		return nil
	}
	in.part.uncounted = 0
	in.noteGoodKeys(b, rows)
	if in.cursor >= 0 {
		in.followCursors(&b.Vectors[in.cursor], b.Len-rows, b.Len)
	}
	if err := in.part.stager.CountPlain(b, b.Len-rows, in.ordinal(in.Read-int64(rows)+1)); err != nil {
		return err
	}
	in.part.filling, err = in.part.sink.Block()
	return err
}

// followCursors looks at each of some rows only if one of them is in the future.
func (in *Intake) followCursors(cursor *block.Vector, from, to int) {
	if mark := lastMark(cursor, from, to); in.isPresent(mark) {
		in.followCursor(mark)
		return
	}
	for row := from; row < to; row++ {
		in.followCursor(watermark.Of(cursor.Value(row)))
	}
}

// lastMark returns the highest mark of some rows, or of tokens the last.
func lastMark(cursor *block.Vector, from, to int) watermark.Mark {
	if cursor.Column.Type.Kind == typemap.String {
		for to > from+1 && cursor.Present[to-1] == 0 {
			to--
		}
		from = to - 1
	}
	_, highest := cursor.Extremes(from, to)
	return watermark.Of(highest)
}
