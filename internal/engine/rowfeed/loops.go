package rowfeed

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/engine/intake"
)

// Loops tells a table's loads which fields are missing from the sources that loops read for it. A struct has every column,
// and a row knows nothing of the other records, so neither can carry all that itself. What is here can only keep a load from clearing a value.
type Loops struct {
	mu     sync.Mutex
	latest atomic.Pointer[loopsState]
	// format2 goes the other way. It tells the loops the [handover.Table.Format2] of the table's last load.
	format2   atomic.Bool
	openLoads atomic.Int64
}

func (l *Loops) noteFormat2(format2 bool) {
	if l != nil {
		l.format2.Store(format2)
	}
}

// loopsState is replaced, and never changed.
type loopsState struct {
	open map[*loop]fields
	// ended counts the loops that have ended with a missing field. By column, lastMissing has the number of the last that lacked it,
	// and lastRenamed of the last that never had it beside some ignored field.
	ended                    int
	lastMissing, lastRenamed map[int]int
	lastMembers              map[block.Member]int
	// lastIgnoring is the number of the last that ignored a field.
	lastIgnoring int
}

// fields is what a source has shown so far, as in [block.Block].
type fields struct {
	missing []int
	members []block.Member
	// displaced is the block's Lacking if its source has ignored a field.
	displaced []int
	// lacking and ignores are those of the rows that come next.
	lacking []int
	ignores bool
	// ignored is of all the blocks so far, as the loop may still hold rows of earlier ones.
	ignored block.IgnoredFields
}

func (f fields) equal(other fields) bool {
	return slices.Equal(f.missing, other.missing) && slices.Equal(f.members, other.members) && slices.Equal(f.displaced, other.displaced) &&
		slices.Equal(f.lacking, other.lacking) && f.ignores == other.ignores && f.ignored.Equal(other.ignored)
}

func (l *Loops) state() loopsState {
	if l == nil || l.latest.Load() == nil {
		return loopsState{}
	}
	return *l.latest.Load()
}

// BeginLoad returns a number for [Config.LoopsBefore]. Follow it with [Loops.EndLoad].
func (l *Loops) BeginLoad() int {
	l.openLoads.Add(1)
	return l.state().ended
}

// EndLoad says that a load reads no more rows.
func (l *Loops) EndLoad() { l.openLoads.Add(-1) }

func (l *Loops) update(change func(*loopsState)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := l.state()
	next := loopsState{open: map[*loop]fields{}, ended: before.ended, lastMissing: map[int]int{}, lastRenamed: map[int]int{}}
	next.lastMembers, next.lastIgnoring = map[block.Member]int{}, before.lastIgnoring
	maps.Copy(next.lastMembers, before.lastMembers)
	maps.Copy(next.open, before.open)
	maps.Copy(next.lastMissing, before.lastMissing)
	maps.Copy(next.lastRenamed, before.lastRenamed)
	change(&next)
	l.latest.Store(&next)
}

// loop is one reading of a source, by anything but a load.
type loop struct {
	all     *Loops
	ignored block.IgnoredFields
	shown   fields
}

// hidden returns the places of the columns whose fields are missing, and whose NULLs do not show that.
// A row shows some by itself, and a struct none.
func (l *loop) hidden(areStructs bool) (columns []int) {
	if areStructs {
		columns = slices.Concat(l.shown.missing, l.shown.displaced)
	}
	for _, member := range l.shown.members {
		columns = append(columns, member.Column)
	}
	return append(columns, l.shown.ignored.Displaced()...)
}

// gives is told of each run of a block's rows, before them.
func (l *loop) gives(rows *block.Block, run block.Lack) {
	// The loop may still hold rows of earlier runs, so what those were missing stays.
	now := fields{missing: union(l.shown.missing, rows.Missing), members: union(l.shown.members, rows.MissingMembers)}
	if rows.Ignores {
		now.ignores = true
		now.displaced = slices.Clone(rows.Lacking)
	}
	if rows.ByRow != nil {
		now.lacking = slices.Clone(run.Columns)
		l.ignored.Add(rows.Ignored())
		now.ignores = run.Ignores
	}
	now.ignored = l.ignored.Clone()
	now.ignores = now.ignores || now.ignored.Displaced() != nil
	now.ignores = now.ignores || l.shown.ignores && len(now.missing) > 0
	if !now.equal(l.shown) {
		l.shown = now
		l.all.update(func(s *loopsState) { s.open[l] = now })
	}
}

// union changes neither list.
func union[T comparable](known, more []T) []T {
	for _, item := range more {
		if !slices.Contains(known, item) {
			known = append(slices.Clip(known), item)
		}
	}
	return known
}

// end leaves word for the loads that are reading, as the loop may still hold some rows.
func (l *loop) end() {
	if _, isOpen := l.all.state().open[l]; !isOpen {
		return
	}
	l.all.update(func(s *loopsState) {
		delete(s.open, l)
		s.ended++
		if l.shown.ignores {
			s.lastIgnoring = s.ended
		}
		for _, i := range slices.Concat(l.shown.missing, l.shown.displaced) {
			s.lastMissing[i] = s.ended
		}
		for _, i := range l.shown.ignored.Displaced() {
			s.lastRenamed[i] = s.ended
		}
		for _, member := range l.shown.members {
			s.lastMembers[member] = s.ended
		}
	})
}

// loopsSeen is what a feeder knows of its table's loops.
type loopsSeen struct {
	last *loopsState
	// renamed has the columns whose fields an ended loop may have had under another name.
	renamed []int
	// members has those that any of them was missing.
	members []block.Member
	// lack is that of the open loops, or of those that have just ended.
	lack intake.Lack
}

// noteLoops is called before each row or struct that comes singly. A row shows by itself which fields its own record lacked.
func (f *Feeder[T]) noteLoops() {
	state := f.Loops.latest.Load()
	if state == f.loops.last {
		return
	}
	f.loops = loopsSeen{last: state, renamed: endedAfter(f.LoopsBefore, state.lastRenamed)}
	f.loops.members = slices.Concat(f.membersInBlock, endedAfter(f.LoopsBefore, state.lastMembers))
	missing := slices.Concat(f.missingInBlock, f.loops.renamed, endedAfter(f.LoopsBefore, state.lastMissing))
	var ignored []block.IgnoredFields
	f.loops.lack = intake.Lack{Columns: slices.Clone(f.lackInBlock.Columns), Ignores: f.lackInBlock.Ignores}
	if state.lastIgnoring > f.LoopsBefore { // the loop may still hold that source's rows
		f.loops.lack.Ignores = true
		if len(state.open) == 0 {
			f.loops.lack.Columns = f.Intake.Lack().Columns
		}
	}
	for _, shown := range state.open {
		missing = append(missing, shown.missing...)
		f.loops.members = append(f.loops.members, shown.members...)
		f.loops.lack.Columns = append(f.loops.lack.Columns, shown.lacking...)
		f.loops.lack.Ignores = f.loops.lack.Ignores || shown.ignores
		ignored = append(ignored, shown.ignored) // a loop may be another load's, so its records vouch for no other's
	}
	f.Intake.NoteIgnoredInLoops(ignored)
	if f.currentRow != nil {
		return
	}
	f.Intake.NoteMissing(missing, f.loops.members)
	if len(state.open) > 0 || f.loops.lack.Ignores {
		f.Intake.NoteLack(f.loops.lack)
	}
}

// noteLoopsOfBadRow is called before each error, as the last bad row may be the only one with a field that is ignored.
func (f *Feeder[T]) noteLoopsOfBadRow() {
	if f.Loops == nil || rules.BadRow(f.yielded) == nil {
		return
	}
	f.noteLoops()
	if f.currentRow != nil && f.loops.lack.Ignores {
		f.Intake.NoteMissing(f.loops.renamed, f.loops.members)
		f.Intake.NoteLack(intake.Lack{Columns: f.Intake.Lack().Columns, Ignores: true})
	}
}

// endedAfter takes the number of a loop for each of some fields, and returns those whose loop came after another.
func endedAfter[F comparable](before int, loops map[F]int) (fields []F) {
	for field, loop := range loops {
		if loop > before {
			fields = append(fields, field)
		}
	}
	return fields
}
