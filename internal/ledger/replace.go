package ledger

import (
	"errors"
	"fmt"
	"maps"

	"github.com/landfall/landfall/internal/tabledef"
)

// A replace, a snapshot and an overwrite remove stored rows, which may be newer than their own. So they
// leave the position at what the table then holds, and not at how far earlier loads had read.

const (
	modeReplace   = "replace"
	modeOverwrite = "overwrite"
)

// standsForAll reports whether the load is a replace or a snapshot.
func (l Load) standsForAll() bool { return l.Removes && l.Mode != modeOverwrite }

// ReadsFromStart reports whether the source of a replace or an overwrite must be given the zero mark.
// Only a table that is kept by overwrites has a watermark that falls between whole partitions.
func (h Head) ReadsFromStart(load tabledef.Definition) bool {
	return load.Mode == modeReplace || h.FollowsColumn() || h.Definition != nil && !h.Definition.Replaces()
}

// RereadsSafely reports whether the table's own loads recognise a row that it holds.
func (h Head) RereadsSafely() bool {
	d := h.Definition
	return d == nil || !d.Appends() || d.Hashed || len(d.Identity) > 0
}

// checkWholeRead refuses a replace or a snapshot that lacks the source's earlier rows, or after which no position would be right.
func (h Head) checkWholeRead(load Load) error {
	alwaysReplaced := h.Definition != nil && h.Definition.Mode == modeReplace
	for _, name := range Position(load.Moved.To).Names() {
		if from := load.Moved.From[name]; !from.IsZero() && !alwaysReplaced {
			return fmt.Errorf("these rows were read from %s of the mark %q, and a replace or a snapshot would remove those before it: "+
				"read from the start, and leave Moved.From empty", from, name)
		}
	}
	if load.Mode != modeReplace || !load.Rows || h.RereadsSafely() {
		return nil
	}
	if !h.Position().IsZero() && load.to().IsZero() {
		return errors.New("the table is synced, and its rows have no identity, so the next sync could lose or double those of a replace: " +
			"end its source with a watermark.Reached or watermark.Moved for how far they reach, or if it is synced no more, reset it first")
	}
	for _, feed := range h.overlappingFeeds() {
		if !h.For(feed).Position().IsZero() {
			return fmt.Errorf("the replace would remove rows of the feed %q, which have no identity, so its next sync could lose or double some: "+
				"replace through that feed, or clear its watermark and marks first", feed)
		}
	}
	return nil
}

// overlappingFeeds lists the other feeds, the table's own too, that can have rows in common with this one.
func (h Head) overlappingFeeds() (feeds []string) {
	for _, feed := range append(h.FeedNames(), "") {
		if feed != h.Feed && h.Overlaps(feed) {
			feeds = append(feeds, feed)
		}
	}
	return feeds
}

func (h *Head) moveToBatch(load Load) {
	switch keyed := h.Definition != nil && len(h.Definition.Identity) > 0; {
	case load.Mode == modeReplace:
		h.moveToReplace(load)
	case load.standsForAll():
		h.Place(load.to())
	case !keyed:
		h.advance(load)
	case load.Reached.Before(h.Mark):
		h.Place(load.to())
	default: // the other partitions are no further on than they were
		h.Place(load.Moved.To)
	}
}

func (h *Head) moveToReplace(load Load) {
	to := h.Position().Start()
	if h.FollowsColumn() { // the staged rows have yet to show how far back it goes
		delete(to, Watermark)
	}
	maps.Copy(to, load.to())
	h.Place(to)

	own := h.Feed
	for _, feed := range h.overlappingFeeds() { // nothing shows how far the batch reaches in their terms
		*h = h.For(feed)
		h.Place(h.Position().Start())
		h.Seed.Position = ""
	}
	*h = h.For(own)
}
