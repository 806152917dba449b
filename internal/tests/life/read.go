package life

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// extraction is one reading of the source. Another call may commit it, from its staged files.
type extraction struct {
	// by is the call that read it.
	by *call
	// began is how many changes the model had had by then.
	began int
	// start is the model when the call last read the ledger before that.
	start  *model
	rows   []row
	readAt time.Time
	// incremental is true if it read all changes from the watermark on.
	incremental bool
	// late is a row that is given last, out of cursor order.
	late *row
	// handOver is the watermark that a seed, or a snapshot with no cursor column, ends with.
	handOver int64
	// reports gives the position to report after a row, if there is one.
	reports func(i int) (tick int64, mark watermark.Mark)

	// plan is set for a load in shards, and taken has the copy of each that its rows are from.
	plan  *plan
	taken []*shardCopy

	// progress is what the library has taken, apart from a row that it is still being given.
	progress part
	// committed is how many of the rows are in committed parts.
	committed int
}

// rejectedAt returns the time that a bad row is stored with: when it was read, however long it then stayed staged.
func (x *extraction) rejectedAt(r row) time.Time {
	for _, shard := range x.taken {
		if slices.Contains(shard.rows, r) {
			return shard.readAt
		}
	}
	return x.readAt
}

// part is how far an extraction had come when a transaction was sent.
type part struct {
	rows int
	// reached is the last position that the source reported.
	reached int64
	last    bool
	// unordered is true once the late row has been given.
	unordered bool
}

// reader chooses the rows of an extraction.
type reader func(x *extraction, since watermark.Mark)

// extract makes a source for the library, which tells the call how far it has been read.
func (l *life) extract(c *call) land.Extract[typemap.Row] {
	return func(_ context.Context, since watermark.Mark) iter.Seq2[typemap.Row, error] {
		return func(yield func(typemap.Row, error) bool) {
			x := &extraction{by: c, began: len(l.past), start: c.lastRead, readAt: l.clock.Now()}
			c.extraction = x
			c.read(x, since)
			x.fillExtra(c.options)
			l.logf("   %s reads from %q: %v", c, since, x.rows)
			x.yieldRows(l.kind.schema(c.options), yield)
		}
	}
}

func (x *extraction) fillExtra(o options) {
	for i := range x.rows {
		if o.added {
			x.rows[i].extra = x.rows[i].tick
		}
	}
}

func (x *extraction) yieldRows(schema typemap.Schema, yield func(typemap.Row, error) bool) {
	for i, r := range x.rows {
		x.progress.unordered = x.late != nil && i == len(x.rows)-1
		if !yield(r.values(schema), nil) {
			return
		}
		x.progress.rows++
		if x.reports == nil {
			continue
		}
		if tick, mark := x.reports(i); !mark.IsZero() {
			if x.progress.reached = tick; !yield(nil, watermark.Reached{Mark: mark}) {
				return
			}
		}
	}
	x.progress.last = true
}

// readChanges reads what is new, as a sync's source does.
func (l *life) readChanges(x *extraction, since watermark.Mark) {
	o := x.by.options
	from := o.tick(since)
	if !l.wasEver(x.by, func(m *model) bool { return from == max(m.watermark-o.lookback, 0) }) {
		l.failf("%s was asked to read from %q, but the watermark is %q", x.by, since, o.mark(l.model.watermark))
	}
	x.rows, x.incremental = l.source.changes(from, maxTick), true
	if o.cursor == "" {
		x.reports = func(i int) (int64, watermark.Mark) {
			if i+1 < len(x.rows) && x.rows[i+1].tick == x.rows[i].tick {
				return 0, watermark.Mark{}
			}
			return x.rows[i].tick + 1, o.mark(x.rows[i].tick + 1)
		}
	}
}

// readUnordered reads what is new, but gives the first good row last.
func (l *life) readUnordered(x *extraction, since watermark.Mark) {
	l.readChanges(x, since)
	good := where(x.rows, func(r row) bool { return !r.bad })
	if len(good) > 1 && good[0].tick < good[len(good)-1].tick {
		i := slices.Index(x.rows, good[0])
		x.rows, x.late = append(slices.Delete(x.rows, i, i+1), good[0]), &good[0]
	}
}

// readState reads the whole source as it is now, for a snapshot or a replace.
func (l *life) readState(x *extraction, since watermark.Mark) {
	if !since.IsZero() {
		l.failf("%s was asked to read from %q, not from the start", x.by, since)
	}
	x.rows = l.source.state()
	if x.by.perLoad.Snapshot == nil {
		x.rows = append(x.rows, where(l.source.changes(l.source.now-1, maxTick), func(r row) bool { return r.bad })...)
	}
}

// readSnapshot is readState. A source that keeps its own position says how far that reaches, if asked to.
func (l *life) readSnapshot(withPosition bool) reader {
	return func(x *extraction, since watermark.Mark) {
		l.readState(x, since)
		if l.kind.cursor || !withPosition || x.by.inShards() || len(x.rows) == 0 {
			return
		}
		x.handOver = l.source.now + 1
		x.reports = func(i int) (int64, watermark.Mark) {
			if i+1 < len(x.rows) {
				return 0, watermark.Mark{}
			}
			return x.handOver, x.by.options.mark(x.handOver)
		}
	}
}

// readDays reads the source's present rows of some days.
func (l *life) readDays(wanted []int64) reader {
	return func(x *extraction, since watermark.Mark) {
		l.readState(x, since)
		x.rows = where(x.rows, func(r row) bool { return slices.Contains(wanted, r.day()) })
	}
}

// readWindow reads a past window, with a faulty extractor if wrong is set.
func (l *life) readWindow(wrong bool) reader {
	from := firstTick + l.random.Int64N(l.source.now-firstTick+1)
	to := from + l.random.Int64N(6)
	return func(x *extraction, _ watermark.Mark) {
		x.rows = l.source.changes(from, to)
		for i, r := range x.rows {
			x.rows[i].wrong = wrong && !r.gone && !r.bad
		}
	}
}

// readFile reads rows that the source does not have. Files share some of them. They are
// dated before the source's first, so that they never take the watermark past a change.
func (l *life) readFile() reader {
	var rows []row
	for _, n := range l.random.Perm(5)[:1+l.random.IntN(4)] {
		r := wholeRow(l.feed.firstKey+firstFileKey+int64(n), maxLateness+1+l.random.Int64N(2))
		r.bad = l.oneIn(8)
		rows = append(rows, r)
	}
	slices.SortFunc(rows, byTick)
	return func(x *extraction, _ watermark.Mark) { x.rows = slices.Clone(rows) }
}

// readRanges reads the log for a seed, a key to a range.
func (l *life) readRanges(x *extraction, after watermark.Mark) {
	x.handOver = x.by.handOver
	if !after.IsZero() || x.handOver == 0 { // a seed that starts again after a restore does not ask for a new one
		x.handOver = l.model.handOver
	}
	x.rows = where(l.source.log, func(r row) bool {
		// With no identity, a row that the first sync will read must be left to it.
		return r.id > after.Int() && (l.kind.hasIdentity() || r.tick < x.handOver)
	})
	slices.SortStableFunc(x.rows, func(a, b row) int { return cmp.Compare(a.id, b.id) })
	x.reports = func(i int) (int64, watermark.Mark) {
		if i+1 < len(x.rows) && x.rows[i+1].id == x.rows[i].id {
			return 0, watermark.Mark{}
		}
		return 0, watermark.Int(x.rows[i].id)
	}
}

// handOver gives a seed the mark from which a sync sees every later change.
func (l *life) handOver(c *call) func(context.Context) (watermark.Mark, error) {
	return func(context.Context) (watermark.Mark, error) {
		if c.handOver = l.source.now; !l.kind.cursor {
			c.handOver++
		}
		return c.options.mark(c.handOver), nil
	}
}

// samePerLoad reports whether two loads give their rows one meaning.
func samePerLoad(a, b merge.PerLoad) bool {
	return a.Backfill == b.Backfill && a.Repair == b.Repair && (a.Snapshot == nil) == (b.Snapshot == nil) && slices.Equal(a.Partitions, b.Partitions)
}
