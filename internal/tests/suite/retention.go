package suite

import (
	"time"

	"github.com/landfall/landfall/land"
)

func retentionTests() topic {
	return topic{
		"a finished seed is never forgotten":             retentionKeepsSeed,
		"an unfinished seed goes on where it was":        retentionKeepsOpenSeed,
		"a seed whose rows are there does not run again": seedIsNotDoubledAfterReset,
	}
}

// longAgo makes entries that expireLedger removes.
func (x target) longAgo() target { return x.at(time.Now().AddDate(0, 0, -10)) }

func (x target) expireLedger() (land.Change, error) {
	return x.admin().GC(x.ctx, land.Retention{Ledger: 5 * 24 * time.Hour})
}

func retentionKeepsSeed(e env) {
	x := e.plainTable().with(func(o *land.Options) { o.Checkpoint.Rows = 2 })
	x.longAgo().seedFrom(ranges("1", "2", "3"), 3).committed(counts{Inserted: 3})
	x.longAgo().sync(upToLast("4")).committed(counts{Inserted: 1})
	expect(e, "removed", e.did(x.expireLedger()).Removed, map[string]int64{x.builder().LedgerName().String(): 1})
	x.seedFrom(e.unread(), 3).replayed(counts{Inserted: 3})
	x.expectRows("1", "2", "3", "4")
}

func retentionKeepsOpenSeed(e env) {
	x := e.plainTable().with(func(o *land.Options) { o.Checkpoint.Rows = 2 })
	x.longAgo().seedFrom(ranges("1", "2", "fail"), 3).after(counts{Inserted: 2}).failed(errInjected)
	e.did(x.expireLedger())
	x.seedFrom(ranges("1", "2", "3"), 3).committed(counts{Inserted: 3})
	x.expectRows("1", "2", "3")
}

func seedIsNotDoubledAfterReset(e env) {
	x := e.plainTable()
	x.seedFrom(ranges("1", "2"), 2).committed(counts{Inserted: 2})
	e.did(x.admin().Reset(x.ctx))
	x.expectUnchangedBy(func() { x.seedFrom(e.unread(), 2).failed() })

	e.must(e.exec("DELETE FROM " + e.quote(x.name) + " WHERE TRUE"))
	x.seedFrom(ranges("1", "2"), 2).committed(counts{Inserted: 2})
	x.expectRows("1", "2")
}
