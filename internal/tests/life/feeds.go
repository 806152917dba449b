package life

import (
	"fmt"
	"slices"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
)

// Each feed has a source with a range of keys, and so a region, of its own. Its model holds only those rows, and hears
// of another feed's change only as far as the docs let that bear on it. So any other effect fails the life.

// keysPerFeed is the size of a feed's range.
const keysPerFeed = 1000

// feed is one of the table's writers. The zero feed is the table's own.
type feed struct {
	name     string
	firstKey int64
	// scope lists the regions that it owns, if it has a scope.
	scope []string
}

func regionOf(key int64) string { return fmt.Sprint("r", key/keysPerFeed) }

// chooseFeeds returns the table's own feed, and two or three others if its kind has them.
func (s *shared) chooseFeeds() []feed {
	feeds := []feed{{}}
	if !s.kind.feeds {
		return feeds
	}
	// One name starts with another, and a pattern would take "_" for any letter.
	for i, name := range []string{"e_", "e_u", "eu"}[:2+s.random.IntN(2)] {
		f := feed{name: name, firstKey: int64(i+1) * keysPerFeed}
		if !s.kind.syncs() || !s.oneIn(4) {
			f.scope = []string{regionOf(f.firstKey)}
		}
		if f.scope != nil && s.oneIn(3) {
			f.scope = append(f.scope, "shared") // no row is there, but two scopes that have it overlap
		}
		feeds = append(feeds, f)
	}
	return feeds
}

func (f feed) named() bool { return f.name != "" }

func (f feed) overlaps(other feed) bool {
	return f.scope == nil || other.scope == nil || slices.ContainsFunc(f.scope, func(region string) bool { return slices.Contains(other.scope, region) })
}

func (l *life) overlapsSyncedFeed() bool {
	return slices.ContainsFunc(l.feeds, func(other *life) bool {
		return other != l && other.feed.overlaps(l.feed) && other.model.watermark != 0
	})
}

// storedID is a load ID as rows and rejects have it.
func (f feed) storedID(id string) string {
	if !f.named() {
		return id
	}
	return "landfall.feed/" + f.name + "/" + id
}

// open returns the table as the feed sees it.
func (l *life) open(warehouse land.Warehouse, o options) (*land.Table[typemap.Row], error) {
	table, err := land.NewTable[typemap.Row](warehouse, l.name.String(), l.kind.landOptions(o))
	if err != nil || !l.feed.named() {
		return table, err
	}
	if table = table.Feed(l.feed.name); l.feed.scope != nil {
		table = table.Where("region", l.feed.scope...)
	}
	return table, nil
}

// own returns the life of the table's own feed.
func (s *shared) own() *life { return s.feeds[0] }

// spread is what one feed's change, which is given as its event, means to another.
type spread func(other *life, e event) event

// changeAll applies a change of the whole table to each feed.
func (s *shared) changeAll(apply func(*life) event) {
	s.own().change(func(*model) event { return apply(s.own()) }, func(other *life, _ event) event { return apply(other) })
}

// change keeps the models' states for the calls that are running, and then changes them. All feeds
// get an event, so that they count changes alike.
func (l *life) change(apply func(*model) event, toOthers spread) {
	e := l.record(apply)
	for _, other := range l.feeds {
		if other != l {
			other.record(func(m *model) event {
				seen := toOthers(other, e)
				m.bound, m.recorded = l.model.bound, l.model.recorded
				m.wasSynced = l.model.wasSynced
				return seen
			})
		}
	}
}

func (l *life) record(apply func(*model) event) event {
	before := l.model.clone()
	e := apply(l.model)
	e.movedWatermark = l.model.watermark != before.watermark
	l.model.wasSynced = l.model.wasSynced || l.model.watermark != 0
	l.past, l.model.events = append(l.past, before), append(l.model.events, e)
	return e
}

// spreadWatermark is for a change of one feed's watermark. That of the table itself may stop the loads of all.
func (l *life) spreadWatermark(_ *life, e event) event {
	return event{mayBar: !l.feed.named() && (e.bars || e.mayBar)}
}

// statuses gives the status of each feed, the table's own first. One that the ledger does not know has no watermark.
func (s *shared) statuses(d definition) []land.Status {
	all := []land.Status{s.own().status(d)}
	if !s.kind.feeds {
		return all
	}
	var known []land.Status
	s.own().observe(d, func(a land.Admin) (err error) {
		known, err = a.Feeds(s.t.Context())
		return err
	})
	for _, l := range s.feeds[1:] {
		status := land.Status{Feed: l.feed.name, Lost: all[0].Lost}
		if i := slices.IndexFunc(known, func(k land.Status) bool { return k.Feed == l.feed.name }); i >= 0 {
			status = known[i]
		}
		all = append(all, status)
	}
	return all
}
