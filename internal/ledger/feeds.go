package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/watermark"
)

// Each commit rewrites the head in one statement, which the clouds limit to 1 MB.
const (
	maxFeeds       = 2000
	maxRecordBytes = 512 << 10
)

// Feed is what a head keeps of one feed. While the head is seen from that feed, all but
// Standing are in the head's fields of the same names.
type Feed struct {
	Mark              watermark.Mark            `json:"watermark,omitzero"`
	Marks             map[string]watermark.Mark `json:"marks,omitzero"`
	Seed              SeedState                 `json:"seed,omitzero"`
	BeforeCheckpoints *watermark.Mark           `json:"before_checkpoints,omitempty"`
	Cursor            *tabledef.Column          `json:"cursor,omitzero"`
	CursorChangedAt   int64                     `json:"cursor_changed_at,omitzero"`
	Standing
}

// Standing is how a named feed's loads bear on those of others.
type Standing struct {
	Scope tabledef.Scope `json:"scope,omitzero"`
	// Loads counts its loads and parts, and LoadedAt is the Seq of the last.
	Loads    int64 `json:"loads,omitzero"`
	LoadedAt int64 `json:"loaded_at,omitzero"`
	// Barrier stops only this feed's older extractions, and RemovedAt those of each feed that overlaps it.
	Barrier   int64 `json:"barrier,omitzero"`
	RemovedAt int64 `json:"removed_at,omitzero"`
}

// For returns the head as another feed sees it.
func (h Head) For(feed string) Head {
	if feed == h.Feed {
		return h
	}
	seen := Feed{h.Mark, h.Marks, h.Seed, h.BeforeCheckpoints, h.Cursor, h.CursorChangedAt, h.Own}
	if h.Feed == "" {
		h.unnamed, h.unnamedLeads = seen, h.Leads
	} else {
		h.Feeds = withEntry(h.Feeds, h.Feed, seen)
	}
	next, leads := h.Feeds[feed], []Lead(nil) // an adoption takes no watermark by a named feed's leads
	if feed == "" {
		next, leads = h.unnamed, h.unnamedLeads
	}
	h.Feed, h.Own, h.Leads = feed, next.Standing, leads
	h.Mark, h.Marks, h.Seed, h.BeforeCheckpoints, h.Cursor, h.CursorChangedAt = next.Mark, next.Marks, next.Seed, next.BeforeCheckpoints, next.Cursor, next.CursorChangedAt
	return h
}

// withEntry returns a copy of a map with a value set, or with a zero one removed. An empty map is nil.
func withEntry(m map[string]Feed, name string, value Feed) map[string]Feed {
	changed := make(map[string]Feed, len(m)+1)
	maps.Copy(changed, m)
	if changed[name] = value; reflect.ValueOf(value).IsZero() {
		delete(changed, name)
	}
	if len(changed) == 0 {
		return nil
	}
	return changed
}

// FeedNames lists the named feeds, in order.
func (h Head) FeedNames() []string { return slices.Sorted(maps.Keys(h.For("").Feeds)) }

// SeedIDs lists the load ID that each feed's seed has or would have.
func (h Head) SeedIDs() []string {
	ids := []string{feedid.Seed}
	for _, feed := range h.FeedNames() {
		ids = append(ids, feedid.SeedOf(feed))
	}
	return ids
}

// WithoutFeed returns the head with nothing known of the named feed that it is seen from.
func (h Head) WithoutFeed() Head {
	feed := h.Feed
	h = h.For("")
	h.RemovedAt = max(h.RemovedAt, h.Feeds[feed].RemovedAt)
	h.Feeds = withEntry(h.Feeds, feed, Feed{})
	return h.For(feed)
}

// Overlaps reports whether a row of another feed could also be one of this feed.
func (h Head) Overlaps(feed string) bool {
	return feed == h.Feed || h.Feeds[feed].Scope.Overlaps(h.Own.Scope)
}

// UnscopedFeeds lists the other named feeds that have loaded with no scope.
func (h Head) UnscopedFeeds() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(h.Feeds)) {
		if feed := h.Feeds[name]; name != h.Feed && feed.Scope == nil && feed.Loads > 0 {
			names = append(names, name)
		}
	}
	return names
}

// loadsApart counts the loads of the feeds that can have no row in common with this one.
func (h Head) loadsApart() (loads int64) {
	for name, feed := range h.Feeds {
		if !h.Overlaps(name) {
			loads += feed.Loads
		}
	}
	return loads
}

// LastRemoval is [Record.RemovedAt], with the replaces and snapshots of the feeds that overlap this one.
func (h Head) LastRemoval() int64 { return max(h.RemovedAt, h.lastRemovalByFeed()) }

func (h Head) lastRemovalByFeed() int64 {
	last := h.Own.RemovedAt
	for name, feed := range h.Feeds {
		if h.Overlaps(name) {
			last = max(last, feed.RemovedAt)
		}
	}
	return last
}

// bar stops a named feed's extractions that have begun, and for the table's own feed those of all.
func (h *Head) bar() {
	if h.Feed == "" {
		h.Barrier = h.Seq
	} else {
		h.Own.Barrier = h.Seq
	}
}

// countLoad takes whether the load removes stored rows that it does not mention.
func (h *Head) countLoad(removes bool) {
	if h.Loads++; h.Feed != "" {
		h.Own.Loads, h.Own.LoadedAt = h.Own.Loads+1, h.Seq
	}
	if removes {
		h.noteRemoval()
	}
}

// noteRemoval stops the extractions that have begun, as their rows could be those that a load removes.
func (h *Head) noteRemoval() {
	if h.Feed == "" {
		h.Barrier, h.RemovedAt = h.Seq, h.Seq
	} else {
		h.Own.RemovedAt = h.Seq
	}
}

// ChangesScope reports whether the feed's watermark is for other rows than those of a scope.
func (h Head) ChangesScope(scope tabledef.Scope) bool {
	return (h.Own.Loads > 0 || h.Own.Scope != nil) && h.Own.Scope.String() != scope.String()
}

func (h Head) admitScope(scope tabledef.Scope) (Head, error) {
	if h.ChangesScope(scope) {
		return h, tabledef.Changed(fmt.Sprintf("The scope of the feed %q", h.Feed), h.Own.Scope.String(), scope.String())
	}
	key := tabledef.Names(cmp.Or(h.Definition, new(tabledef.Definition)).Key)
	for column := range scope {
		if key != nil && !slices.Contains(key, column) {
			return h, fmt.Errorf("the scope's column %q is not in the key that the table is loaded by, so two feeds could store one key", column)
		}
	}
	if _, known := h.Feeds[h.Feed]; h.Feed != "" && !known && len(h.Feeds) >= maxFeeds {
		return h, errTooManyFeeds()
	}
	h.Own.Scope = scope
	return h, nil
}

func errTooManyFeeds() error {
	return fmt.Errorf("a table has at most %d feeds: reset one that is no longer used", maxFeeds)
}

// CheckSize refuses a head that has grown past what one statement can write.
func (h Head) CheckSize() error {
	if h = h.For(""); h.Feeds == nil && h.Marks == nil {
		return nil
	}
	if len(h.Feeds) > maxFeeds {
		return errTooManyFeeds()
	}
	if size := len(h.Encode().Record); size > max(maxRecordBytes, len(h.row.Record)) {
		return fmt.Errorf("the table's feeds, scopes and marks come to %d bytes, and the limit is %d: reset the feeds that are no longer used", size, maxRecordBytes)
	}
	return nil
}
