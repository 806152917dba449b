package ledger

import (
	"slices"
	"time"

	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/merge"
)

// LastBefore returns the Seq of the last entry that committed before a time, or 0. Retention goes by that, so it
// never keeps a load and drops its undo, whatever the writers' clocks said.
func LastBefore(at time.Time, entries []Entry) (seq int64) {
	for _, e := range entries {
		if e.Committed.Before(at) {
			seq = max(seq, e.Seq)
		}
	}
	return seq
}

// BetweenLoads returns the highest Seq, up to a given one, that falls amid the parts of no load. An append's rows name
// only their load, so an adoption needs all its parts to tell which of them a backup holds. The entries are in order.
func BetweenLoads(seq int64, entries []Entry) int64 {
	nextPart := map[string]int64{}
	for _, e := range slices.Backward(entries) {
		if !e.IsPart() && !e.IsLostPart() || feedid.IsSeed(e.LoadID) {
			continue
		}
		isCheckpoint := e.Kind == merge.KindCheckpoint || e.Kind == kindLostCheckpoint
		if isCheckpoint && e.Seq <= seq && seq < nextPart[e.LoadID] {
			seq = e.Seq - 1
		}
		nextPart[e.LoadID] = e.Seq
	}
	return seq
}
