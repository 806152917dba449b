package life

import (
	"testing"
	"time"
)

// A short life has the features that the long one lacks, and a model of its own: rules and masks, erasure by value, checks,
// corrections, inference, signals and named marks, streams, and a Tx in parts. Its calls take turns. One overlaps
// another only by running inside that one's source, so nothing turns on timing.

const (
	shortSteps = 14
	// freshness is shorter than a wait.
	freshness = 3 * 24 * time.Hour
)

type shortLife struct {
	*bench
	kind    shortKind
	source  *topic
	model   *shortModel
	secrets *secrets
	backup  *shortBackup
	loads   int
}

// RunShort runs one short life, and fails t with its seed and steps if the table departs from the model.
func RunShort(t *testing.T, config Config) {
	t.Helper()
	s := &shortLife{bench: newBench(t, config, 3)}
	s.kind = chooseShortKind(config.Seed, s.random)
	s.source, s.model, s.secrets = newTopic(s.kind, s.random), newShortModel(s.kind), newSecrets(s.name.Table)
	s.addNeighbours(itemsSuffix)

	for range shortSteps {
		s.source.grow()
		s.step(s.chooseStep())
	}
	s.finish()
	s.removeNeighbours()
	for _, suffix := range append(s.secrets.tableSuffixes(), "") {
		s.drop(s.beside(suffix))
	}
	s.removeFiles()
	s.report(s.kind)
}

// step runs a step, and then checks all that must hold after any.
func (s *shortLife) step(run func()) {
	if s.failure != "" {
		return
	}
	s.logf("--")
	run()
	s.compare()
}

// shortChoice is a kind of step. It is chosen only if it makes sense now.
type shortChoice struct {
	weight   int
	possible bool
	run      func()
}

func (s *shortLife) choices() []shortChoice {
	k, m := s.kind, s.model
	healthy := m.bound && m.target == intact
	hasNews := len(s.source.polls(m.position)) > 0
	return []shortChoice{
		{12, true, s.sync},
		{5, healthy && k.mode != replaceMode, s.syncBesideRival},
		{4, k.mode != replaceMode && m.target == intact && hasNews, s.syncUntilSourceFails},
		{2, healthy && len(m.replayable()) > 0, s.resend},
		{6, m.target == intact, s.checkedLoad},
		{40, k.inferred && !m.exists && m.target == intact, s.faultyFirstLoad},
		{3, healthy && hasNews, s.loadWithoutMask},
		{9, healthy && len(m.rows) > 1, s.erase},
		{6, healthy && len(m.barred) > 0, s.replayErased},
		{12, healthy && len(m.open()) > 0, s.correct},
		{9, healthy && k.mode == appendMode && len(m.loads) > 0, s.undoLast},
		{3, healthy && k.hasIdentity() && len(m.position) > 0, s.moveMarkBack},
		{4, healthy, s.wait},
		{7, healthy && m.waited, s.expire},
		{14, healthy && len(m.rows) > 0 && s.backup == nil, s.backUp},
		{10, healthy && s.backup != nil, s.restore},
		{50, m.target == restored, s.adopt},
		{2, healthy, s.dropTarget},
		{2, healthy && k.hasIdentity(), s.reset},
		{50, m.target == dropped, s.reset},
	}
}

func (s *shortLife) chooseStep() func() {
	var weighted []func()
	for _, c := range where(s.choices(), func(c shortChoice) bool { return c.possible }) {
		for range c.weight {
			weighted = append(weighted, c.run)
		}
	}
	return pick(s.random, weighted...)
}

// finish mends the table as the runbook says, and syncs it. It must then hold all that the source does.
func (s *shortLife) finish() {
	if s.model.target == restored {
		s.step(s.adopt)
	}
	if s.model.target == dropped {
		s.step(s.reset)
	}
	s.step(func() { s.tryLoad(s.newLoad("last sync"), fault{}) })
	if len(s.model.open()) > 0 {
		s.step(s.correct)
	}
	for _, e := range s.source.messages {
		if !e.bad && !s.model.holds(e) {
			s.failf("after the last sync, the table lacks %s", e)
		}
	}
}
