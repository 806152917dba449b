package pipeline

import (
	"slices"
	"time"
)

// turn is a round in which a program gives each table of a Tx its rows, such as an order and then its
// payments. A part ends between turns where it can, so that such rows commit together.
type turn struct {
	// reached is true for the tables that have been given something in this turn, and last is the last of them.
	reached []bool
	last    int
	rows    int64
	// several is true once a second table has been given anything, and later once the first turn is over.
	several, later bool
	// endedWhole is true from the end of a turn that has reached every table until the next row.
	endedWhole bool

	// A run is what one table has been given since another was, or since the last cut.
	runRows    int64
	runStarted time.Time

	// active is true if anything has come since the timer last looked. QuietSince is when it last found that so.
	active     bool
	quietSince time.Time
}

func newTurn(tables int) turn { return turn{reached: make([]bool, tables), last: -1} }

func (t *turn) comesBackTo(table int) bool { return t.reached[table] && t.last != table }

func (t *turn) hasReachedAll() bool { return !slices.Contains(t.reached, false) }

// isUnfinished reports whether some rows may still wait for those that go with them.
// That is not so for a program that has shown that it fills only one table.
func (t *turn) isUnfinished() bool {
	return len(t.reached) > 1 && t.rows > 0 && (t.several || !t.later)
}

// note takes a table that is about to be given something.
func (t *turn) note(table int) {
	if t.last != table {
		t.several = t.several || t.last >= 0
		t.restartRun()
	}
	t.reached[table] = true
	t.last = table
	t.active = true
}

func (t *turn) count(rows int64) {
	t.rows += rows
	t.runRows += rows
	t.endedWhole = t.endedWhole && rows == 0
}

// end notes that the program has done with the turn, whether or not a part can end here.
func (t *turn) end() { t.endedWhole = t.endedWhole || t.hasReachedAll() }

func (t *turn) restart() {
	t.interrupt()
	clear(t.reached)
}

// interrupt is for a cut that may fall amid the turn. The table that began the turn will still begin the next.
func (t *turn) interrupt() {
	t.later = t.later || t.rows > 0
	t.rows = 0
}

func (t *turn) restartRun() {
	t.runRows = 0
	t.runStarted = time.Now()
}

// isQuiet is asked at each tick of the timer. Amid a turn, the program has a whole wait to come up with its other rows.
func (t *turn) isQuiet(wait time.Duration) bool {
	if t.active {
		t.active = false
		t.quietSince = time.Now()
		return false
	}
	return len(t.reached) == 1 || t.rows == 0 || time.Since(t.quietSince) >= wait
}
