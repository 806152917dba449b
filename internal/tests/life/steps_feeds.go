package life

import (
	"context"

	"github.com/landfall/landfall/land"
)

// feedChoices leave out changes of options and columns, which know nothing of feeds.
func (l *life) feedChoices() []choice {
	own := l.own()
	return []choice{
		{30, l.seldomUnscoped(l.sync)}, {2, l.unorderedSync}, {3, l.seldomUnscoped(l.file)}, {5, l.seldomUnscoped(l.resend)},
		{6, l.seldomUnscoped(l.stage)}, {20, l.seldomUnscoped(l.finishStaged)}, {4, l.seed}, {20, l.finishSeed}, {2, l.backfill}, {2, l.repair},
		{14, l.seldomUnscoped(l.snapshot)}, {3, l.seldomUnscoped(l.replaceBeside)},
		{14, l.undo}, {2, l.erase}, {4, l.setWatermark}, {3, l.gc}, {3, l.resetFeed}, {1, own.planning(own.reset)},
		{80, own.planning(own.adoptRestored)}, {8, own.planning(own.resetLost)}, {12, l.backUp}, {20, l.restore}, {3, l.wait},
	}
}

// planning gives a step to this feed, whichever was to have the turn.
func (l *life) planning(plan func() (step, bool)) func() (step, bool) {
	return func() (step, bool) {
		s, ok := plan()
		s.feed = l
		return s, ok
	}
}

// seldomUnscoped holds back most removals by a feed with no scope, which are refused or take the rows of all.
func (l *life) seldomUnscoped(plan func() (step, bool)) func() (step, bool) {
	return func() (step, bool) {
		s, ok := plan()
		return s, ok && (!l.kind.feeds || l.feed.scope != nil || !s.wholeTable() || l.oneIn(3))
	}
}

func (l *life) resetFeed() (step, bool) {
	return step{name: "reset a feed", method: adminMethod, options: l.deployed, admin: adminChange{
		run:   func(ctx context.Context, a land.Admin) (land.Change, error) { return a.Reset(ctx) },
		judge: func(*model, *call) verdict { return verdict{} },
		apply: (*model).resetFeed,
		// The ledger no longer knows the feed's scope, and so which loads it bore on.
		toOthers: func(*life, event) event { return event{mayBar: true, freesIDs: true} },
	}}, l.feed.named() && l.model.bound
}
