package life

import (
	"cmp"
	"fmt"

	"github.com/landfall/landfall/merge"
)

// choice is a kind of step. Its plan reports false if the step makes no sense now.
type choice struct {
	weight int
	plan   func() (step, bool)
}

func (l *life) choices() []choice {
	if l.kind.feeds {
		return l.feedChoices()
	}
	return []choice{
		{16, l.sync}, {2, l.unorderedSync}, {4, l.file}, {6, l.resend}, {5, l.stage}, {14, l.finishStaged},
		{5, l.seed}, {20, l.finishSeed}, {3, l.backfill}, {2, l.wrongBackfill}, {3, l.repair}, {4, l.snapshot}, {3, l.replaceBeside},
		{3, l.newSchema}, {1, l.oldSchema}, {1, l.failedCheck}, {4, l.otherOptions}, {1, l.otherMode},
		{9, l.undo}, {3, l.erase}, {2, l.setWatermark}, {3, l.gc}, {2, l.reset}, {1, l.adopt}, {4, l.redefine}, {1, l.redefineBadly},
		{6, l.loadJournal}, {20, l.undoTogether},
		{40, l.adoptRestored}, {15, l.resetLost},
		{7, l.backUp}, {14, l.restore}, {1, l.dropTarget}, {1, l.dropRejects}, {3, l.wait},
	}
}

// planRound picks one step, or up to three that overlap, and their faults.
func (s *shared) planRound() (steps []step) {
	sizes := []int{1, 1, 1, 2, 2, 3}
	if s.kind.feeds {
		sizes = []int{1, 2, 2, 3}
	}
	for range pick(s.random, sizes...) {
		l := s.own()
		if s.kind.feeds {
			l = pick(s.random, s.feeds...)
		}
		next := l.planStep()
		if s.oneIn(4) {
			next.fault = l.newFault()
		}
		switch {
		case next.alone && steps == nil:
			return []step{next}
		case !next.alone && !mixesBookkeeping(append(steps, next)):
			steps = append(steps, next)
		}
	}
	return steps
}

// mixesBookkeeping reports whether a reset would overlap a call with other bookkeeping.
// The docs do not say where a table's bookkeeping is between a reset and the next load.
func mixesBookkeeping(steps []step) bool {
	return count(steps, func(s step) bool { return s.name == "reset" }) > 0 &&
		count(steps, func(s step) bool { return s.options.bookkeeping != steps[0].options.bookkeeping }) > 0
}

func (l *life) planStep() step {
	choices, total := append(l.choices(), l.shardChoices()...), 0
	for _, c := range choices {
		total += c.weight
	}
	for {
		i, n := 0, l.random.IntN(total)
		for ; n >= choices[i].weight; i++ {
			n -= choices[i].weight
		}
		if s, ok := choices[i].plan(); ok {
			s.feed, s.together = cmp.Or(s.feed, l), s.together || l.joinsJournal(s)
			if s.id == newID {
				s.id = fmt.Sprint("load-", len(l.loadIDs)+1)
				l.loadIDs = append(l.loadIDs, s.id)
			}
			return s
		}
	}
}

// newID stands for the next load ID, until a step is chosen. The last sync keeps it.
const newID = "new"

// oldID returns an ID that was used, and most often a recent one.
func (l *life) oldID() (string, bool) {
	n := len(l.loadIDs)
	if n == 0 {
		return "", false
	}
	return l.loadIDs[max(l.random.IntN(n), l.random.IntN(n))], true
}

func (l *life) load(name string, read reader) step {
	return step{name: name, method: syncMethod, options: l.deployed, id: newID, read: read}
}

// sync is the table's ordinary load.
func (l *life) sync() (step, bool) {
	switch l.kind.mode {
	case replaceMode:
		return l.load("replace", l.readState), true
	case overwriteMode:
		wanted := []int64{l.random.Int64N(days), l.random.Int64N(days)}
		s := l.load("overwrite", l.readDays(wanted))
		if l.oneIn(2) {
			for _, day := range wanted {
				s.perLoad.Partitions = append(s.perLoad.Partitions, startOfDay(day))
			}
		}
		return s, true
	}
	s := l.load("sync", l.readChanges)
	if l.oneIn(3) {
		s.name, s.options.checkpoints = "sync with checkpoints", true
	}
	return s, true
}

func (l *life) unorderedSync() (step, bool) {
	s := l.load("unordered sync", l.readUnordered)
	s.options.checkpoints = true
	return s, l.kind.cursor && !l.kind.orderMatters()
}

func (l *life) file() (step, bool) {
	s := l.load("load a file", l.readFile())
	s.method = loadMethod
	return s, true
}

func (l *life) resend() (s step, ok bool) {
	s, _ = pick(l.random, l.sync, l.sync, l.file)()
	s.name = "resend an old ID"
	s.id, ok = l.oldID()
	return s, ok
}

// anyLoad picks among the loads that give their rows different meanings.
func (l *life) anyLoad() (step, bool) {
	return pick(l.random, l.sync, l.sync, l.sync, l.snapshot, l.backfill, l.repair, l.replaceBeside)()
}

func (l *life) stage() (step, bool) {
	s, ok := l.anyLoad()
	s.name, s.method, s.options.checkpoints = "stage", stageMethod, false
	return s, ok
}

// finishStaged commits files that a call left, under the options that were deployed since or under others.
func (l *life) finishStaged() (step, bool) {
	s, ok := l.anyLoad()
	ids := where(l.loadIDs, func(id string) bool { return l.untouched[id] })
	if id, used := l.oldID(); used && l.oneIn(5) {
		ids = []string{id}
	}
	if !ok || len(ids) == 0 {
		return s, false
	}
	s.name, s.id, s.resume = "resume", pick(l.random, ids...), true
	if l.oneIn(2) {
		s = step{name: "load staged", method: loadStagedMethod, id: s.id, options: l.deployed}
	}
	if l.oneIn(6) && s.options.mode == l.kind.mode {
		s.options.definition = l.otherDefinition()
	}
	return s, true
}

func (l *life) seed() (step, bool) {
	s := step{name: "seed", method: seedMethod, options: l.deployed, id: seedID, read: l.readRanges}
	s.options.checkpoints = true
	return s, l.kind.syncs() && (l.model.watermark == 0 || l.model.loads[seedID].state != free)
}

func (l *life) finishSeed() (step, bool) {
	s, _ := l.seed()
	s.options.budget.Rows, s.options.budget.Fraction = 0, 1
	return s, l.model.seeding
}

func (l *life) window(name string, wrong bool) step {
	s := l.load(name, l.readWindow(wrong))
	s.method, s.perLoad.Backfill = loadMethod, true
	return s
}

func (l *life) backfill() (step, bool) { return l.window("backfill", false), l.kind.syncs() }

func (l *life) wrongBackfill() (step, bool) {
	return l.window("backfill of wrong values", true), l.kind.syncs() && !l.kind.partial
}

func (l *life) repair() (step, bool) {
	s := l.window("repair", false)
	s.perLoad.Repair = true
	return s, l.kind.versioned && !l.kind.partial
}

func (l *life) snapshot() (step, bool) {
	s := l.load("snapshot", l.readSnapshot(l.steps%3 > 0))
	s.perLoad.Snapshot = &merge.Snapshot{MaxShare: 1}
	return s, l.kind.mode == upsertMode
}

func (l *life) replaceBeside() (step, bool) {
	s := l.load("replace beside upserts", l.readState)
	s.options = s.options.replacing()
	return s, l.kind.mode == upsertMode && !l.kind.children
}

func (l *life) newSchema() (step, bool) {
	s, _ := l.sync()
	s.name, s.options.columns = "add or widen a column", s.options.with(pick(l.random, columns{added: true}, columns{widened: true}))
	return s, s.options.columns != l.deployed.columns
}

func (l *life) oldSchema() (step, bool) {
	s, _ := l.sync()
	s.name, s.options.columns = "sync with the old schema", columns{}
	return s, s.options.columns != l.deployed.columns
}

func (l *life) failedCheck() (step, bool) {
	s, _ := l.newSchema()
	s.name, s.options.failingCheck, s.options.checkpoints = "fail a check", true, false
	return s, true
}

// otherDefinition changes one option of the deployed definition, if it has any that can change.
func (l *life) otherDefinition() definition {
	d := l.deployed.definition
	other := func(now string, all ...string) string {
		return pick(l.random, where(all, func(name string) bool { return name != now })...)
	}
	switch n := l.random.IntN(4); {
	case l.kind.feeds:
	case l.kind.children && (n == 0 || n == 2 && l.kind.appends() && l.kind.keyed): // a child table has its parent's identity
	case n == 0 && d.key != "":
		d.key = other(d.key, "id", "code")
	case n == 1 && d.version != "" && d.mode != historyMode: // a history's intervals are in its version's terms
		d.version = other(d.version, "v", "seq", "at")
	case n == 2 && d.cursor != "":
		d.cursor = other(d.cursor, "v", "seq", "at")
	case n == 3 && l.OtherSchema != "" && l.healthy():
		d.bookkeeping = other(d.bookkeeping, "", l.OtherSchema)
	}
	return d
}

// healthy reports whether the table has been loaded, and is as its ledger describes it.
func (l *life) healthy() bool { return l.model.defined() && !l.model.lost() }

func (l *life) otherOptions() (step, bool) {
	s, _ := l.sync()
	s.name, s.options.definition = "sync with changed options", l.otherDefinition()
	return s, s.options.definition != l.deployed.definition
}

// otherMode loads in a mode that would damage the table, and so must be refused.
func (l *life) otherMode() (step, bool) {
	s, _ := l.file()
	s.name, s.alone = "load in another mode", true
	switch o, k := &s.options, l.kind; {
	case k.mode == appendMode && k.hasIdentity() && !k.children:
		o.key, o.cursor, o.lookback = "", "", 0
	case k.mode == historyMode:
		o.mode = upsertMode
	case k.versioned:
		o.version = ""
	default:
		return s, false
	}
	return s, l.healthy()
}
