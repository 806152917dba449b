package suite

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/landfall/landfall/merge"
)

// history is a source's changes, and the loads that deliver them.
type history struct {
	layout
	changes []change
	// determined is true if a key and version determine the content of a row.
	determined bool
	deliveries []delivery
}

// delivery is one call. One with the number of an earlier one is its replay.
type delivery struct {
	number int
	batch  []change
}

// newHistory takes the mode and partitions from the seed in turn, and draws the rest.
func newHistory(seed int) history {
	return rapid.Custom(func(t *rapid.T) history {
		h := history{determined: rapid.Bool().Draw(t, "determined"), layout: layout{
			mode:           modes()[seed%len(modes())],
			partitioning:   partitions()[seed%len(partitions())],
			pruning:        []merge.Pruning{merge.Search, merge.Immutable, merge.Search, merge.NoPruning, merge.Search}[seed%5],
			keyColumns:     rapid.IntRange(1, 2).Draw(t, "key columns"),
			versionColumns: rapid.IntRange(1, 2).Draw(t, "version columns"),
		}.fitted()}
		h.drawChanges(t)
		h.drawDeliveries(t)
		return h
	}).Example(seed)
}

// drawChanges uses few keys and versions, so that changes collide.
func (h *history) drawChanges(t *rapid.T) {
	pair := func(first, columns int) [2]int {
		return [2]int{rapid.IntRange(0, first).Draw(t, "first"), rapid.IntRange(0, columns-1).Draw(t, "second")}
	}
	homes, contents := map[[2]int]string{}, map[change]change{}
	for range rapid.IntRange(25, 50).Draw(t, "changes") {
		c := change{key: pair(7, h.keyColumns), version: pair(4, h.versionColumns)}
		c.deleted = h.deletes && rapid.IntRange(0, 2).Draw(t, "deleted") == 0
		identity := c
		c.at = rapid.SampledFrom(h.values()).Draw(t, "partition")
		c.note = rapid.SampledFrom([]string{"a", "b", "", null}).Draw(t, "note")
		switch {
		case c.deleted && h.hard && rapid.Bool().Draw(t, "key only"):
			c.at, c.note = null, null
		case h.pruning == merge.Immutable:
			c.at = firstFor(homes, c.key, c.at)
		}
		if h.determined {
			c = firstFor(contents, identity, c)
		}
		h.changes = append(h.changes, c)
	}
}

// firstFor returns the value that was first offered for a key.
func firstFor[K comparable, V any](seen map[K]V, key K, offered V) V {
	if _, ok := seen[key]; !ok {
		seen[key] = offered
	}
	return seen[key]
}

// drawDeliveries shuffles and splits the changes, and then sends some batches
// again: under their own load IDs, and under new ones.
func (h *history) drawDeliveries(t *rapid.T) {
	for rest := rapid.Permutation(h.changes).Draw(t, "order"); len(rest) > 0; {
		size := min(rapid.IntRange(3, 12).Draw(t, "size"), len(rest))
		h.deliveries, rest = append(h.deliveries, delivery{number: len(h.deliveries), batch: rest[:size]}), rest[size:]
	}
	for _, renamed := range []bool{false, true} {
		again := rapid.SampledFrom(h.deliveries).Draw(t, "sent again")
		if renamed {
			again.number = len(h.deliveries)
		}
		h.deliveries = slices.Insert(h.deliveries, rapid.IntRange(0, len(h.deliveries)).Draw(t, "place"), again)
	}
	h.deliveries = rapid.Permutation(h.deliveries).Draw(t, "arrival")
}
