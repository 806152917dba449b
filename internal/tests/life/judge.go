package life

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

func (c *call) judge(m *model, p part) (v verdict) {
	if c.method == adminMethod {
		v = c.admin.judge(m, c)
	} else {
		v = m.judgeLoad(c, p)
	}
	if m.kind.paired && c.id != "" {
		m.judgeSet(c, &v)
	}
	return v
}

// tookEffect is told of each transaction with a ledger entry, as it commits. The model must allow it.
func (l *life) tookEffect(c *call, p part) {
	l.logf("   %s commits %+v", c, p)
	x := c.extraction
	switch {
	case c.ended && !c.dead() && !errors.Is(c.err, land.ErrOutcomeUnknown):
		l.failf("a transaction of %s took effect after the call had returned", c)
	case c.committed || c.method != adminMethod && (x == nil || c.method == stageMethod || c.inShards()):
		l.failf("%s had nothing to commit", c)
	case p.unordered && !p.last:
		l.change(func(m *model) event { return m.rewind(x, l.watermarkReader(c.options.definition)) }, l.spreadWatermark)
	case len(c.judge(l.model, p).required) > 0:
		l.failf("%s committed, but must end in %v", c, c.judge(l.model, p).required)
	case c.method == adminMethod:
		l.change(c.admin.apply, c.admin.toOthers)
		c.committed, c.after = true, l.model.clone()
	case x.late != nil && p.last && x.committed > 0 && x.rows[x.committed-1].tick > x.late.tick && !x.rows[x.committed-1].bad:
		l.failf("%s committed a row from before its checkpoint", c)
	case x.by.perLoad.Snapshot != nil && !l.kind.cursor && l.overlapsSyncedFeed():
		l.failf("%s committed, and so another feed reads its source again", c)
	default:
		if x.plan != nil {
			l.judgeCopies(c)
		}
		l.change(func(m *model) event {
			e := m.commitLoad(x, p, l.clock.Now())
			m.recordSet(x)
			if c.method == seedMethod && p.last && m.loads[seedID].inexact { // it may have finished an earlier seed, which a backup held a part of
				m.watermark = l.watermarkReader(c.options.definition).atMost(m.watermark)
			}
			return e
		}, func(other *life, _ event) event { return other.model.besideLoad(l.feed, x) })
		c.committed, c.after = p.last, l.model.clone()
	}
}

// judgeEnd checks that what a call returned is true, and that the docs allow it.
func (l *life) judgeEnd(c *call, result land.Result) ending {
	switch {
	case c.dead(), c.struck && errors.Is(c.err, land.ErrOutcomeUnknown):
		return crashed
	case c.err != nil && c.committed:
		l.failf("%s committed, but returned an error: %v", c, c.err)
	case c.struck && errors.Is(c.err, errInjected):
		return crashed
	case c.err != nil && c.method == shardMethod:
		if v := l.judgeWorker(c); !v.allows(c.err) {
			l.failf("%s was refused, but the docs allow only %v: %v", c, v.allowed, c.err)
		}
		return refused
	case c.err != nil:
		l.judgeMissing(c)
		if !l.wasEver(c, func(m *model) bool { v := c.judge(m, c.progress()); return v.allows(c.err) }) {
			l.failf("%s was refused, but the docs allow only %v: %v", c, c.judge(l.model, c.progress()).allowed, c.err)
		}
		return refused
	case c.method == splitMethod:
		l.judgeSplit(c)
	case c.method == shardMethod:
		l.judgeStaged(c, result)
	case c.committed && c.method != adminMethod:
		if known := c.after.loads[c.id]; !l.countsAgree(known, result.Counts) {
			l.failf("%s counted %+v, but the model %+v", c, result.Counts, known.counts)
		}
	case c.committed:
		l.judgeNotes(c)
	case result.Replayed():
		l.judgeReplay(c, result.Counts)
	case result.Outcome == audit.Staged && c.method == stageMethod:
		l.untouched[c.id] = count(l.round, func(other *call) bool { return other.id == c.id }) == 1
	default:
		l.failf("%s reported success, but committed nothing", c)
	}
	return ran
}

// judgeNotes checks that an undo names the loads that are to be sent again.
func (l *life) judgeNotes(c *call) {
	named := regexp.MustCompile(`load-\d+`).FindAllString(strings.Join(c.change.Notes, " "), -1)
	before := l.past[len(c.after.events)-1]
	for _, id := range l.loadIDs {
		if c.after.loads[id].state == reopened && before.loads[id].state != reopened && !slices.Contains(named, id) {
			l.failf("%s does not name %s, which shared rows with it: %q", c, id, c.change.Notes)
		}
	}
}

func (l *life) judgeReplay(c *call, counts merge.Counts) {
	if !l.wasEver(c, func(m *model) bool {
		known := m.loads[c.id]
		seedIsStored := c.method == seedMethod && count(m.rows.rows, func(s stored) bool { return s.loadID == seedID }) > 0 && !m.kind.hasIdentity()
		return !m.lost() && m.replaysAs(c) && (known.state == finished && l.countsAgree(known, counts) || known.state == unspecified || known.state == free && seedIsStored)
	}) {
		l.failf("%s was a replay of %+v, but the model has %+v", c, counts, l.model.loads[c.id])
	}
}

// countsAgree checks that each row read is in one count, and those counts that the model keeps.
func (l *life) countsAgree(known load, got merge.Counts) bool {
	want := known.counts
	addsUp := got.Read == got.Inserted+got.Updated+got.Deleted+got.Duplicate+got.Stale+got.Rejected
	return addsUp && (known.inexact || got.Read == want.Read && got.Rejected == want.Rejected && (!l.kind.appends() || got.Inserted == want.Inserted))
}
