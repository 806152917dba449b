package ledger

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/watermark"
)

// A replace, a snapshot and an overwrite remove stored rows, which may be newer than their own. So they
// leave the position at what the table then holds, and not at how far earlier loads had read.

const (
	modeReplace   = "replace"
	modeOverwrite = "overwrite"
	modeUpsert    = "upsert"
)

// startsOver reports whether a load is a replace, a snapshot or an overwrite between syncs. A backfill leaves the position alone.
func (h Head) startsOver(load Load) bool {
	return load.Removes && !load.Backfill && (load.Mode != modeOverwrite || h.ReadsFromStart(load.Definition))
}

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

// checkWholeRead refuses a load that starts over and lacks the source's earlier rows, or after which no position would be right.
func (h Head) checkWholeRead(load Load) error {
	alwaysReplaced := h.Definition != nil && h.Definition.Mode == modeReplace
	for _, name := range Position(load.Moved.To).Names() {
		if from := load.Moved.From[name]; !from.IsZero() && !alwaysReplaced {
			return fmt.Errorf("these rows were read from %s of the mark %q, and this load would remove those before it: "+
				"read from the start, and leave Moved.From empty", from, name)
		}
	}
	switch {
	case load.Mode == modeUpsert:
		return h.checkSnapshot(load)
	case h.RereadsSafely():
		return nil
	case load.Mode == modeOverwrite:
		return h.checkOverwriteWithoutIdentity(load)
	case load.Mode != modeReplace || !load.Rows:
		return nil
	}
	if names := h.unreported(load); len(names) > 0 {
		return fmt.Errorf("the table is synced by %s, and its rows have no identity, so the next sync could lose or double those of a replace: "+
			"%s for how far they reach, or if it is synced no more, reset it first", SpellMark(names[0]), howToReport(names[0]))
	}
	return h.checkOtherFeeds(load)
}

// unreported names the stored marks that a source reads from, and that a load says nothing of.
func (h Head) unreported(load Load) []string {
	return slices.DeleteFunc(Offsets(h.Position()).Names(), func(name string) bool { return !load.to()[name].IsZero() })
}

func howToReport(mark string) string {
	if mark == Watermark {
		return "end its source with a watermark.Reached, or give its shards a HandOver,"
	}
	return "end its source with a watermark.Moved"
}

// Offsets returns those of some marks that a source reads from.
func Offsets(marks map[string]watermark.Mark) Position {
	offsets := maps.Clone(marks)
	delete(offsets, watermark.AsOf)
	return offsets
}

// checkSnapshot keeps a reported position from starting again. Its source may be a log that lacks the
// deletes which the snapshot is for, and to read that again would bring their rows back.
func (h Head) checkSnapshot(load Load) error {
	for _, name := range h.unreported(load) {
		if name != Watermark || h.hasReportedWatermark() {
			return fmt.Errorf("the table is synced by %s, which the snapshot does not report, so the next sync would read from the start, "+
				"and could bring back the rows that it removes: %s for how far it reaches, or to read all again, clear the watermark and marks first",
				SpellMark(name), howToReport(name))
		}
	}
	for _, feed := range h.overlappingFeeds() {
		if other := h.For(feed); other.hasReportedWatermark() || len(other.Marks) > 0 {
			return fmt.Errorf("the feed %q would read from the start after the snapshot, and could bring back the rows that it removes: "+
				"take the snapshot through that feed, or to read all again, clear its watermark and marks first", feed)
		}
	}
	return nil
}

func (h Head) hasReportedWatermark() bool { return !h.Mark.IsZero() && !h.FollowsColumn() }

// checkOverwriteWithoutIdentity lets the position neither go back, which would double the rows of other partitions, nor on, which would lose some.
func (h Head) checkOverwriteWithoutIdentity(load Load) error {
	if !h.Position().IsZero() && !maps.Equal(h.Position(), load.to()) {
		return errors.New("the table is synced, its rows have no identity, and the overwrite does not end at its position, " +
			"so the next sync could lose or double rows: if these partitions hold just what the syncs have read, make it a backfill, " +
			"or if it is synced no more, reset it first")
	}
	return h.checkOtherFeeds(load)
}

func (h Head) checkOtherFeeds(load Load) error {
	for _, feed := range h.overlappingFeeds() {
		if !h.For(feed).Position().IsZero() {
			return fmt.Errorf("the %s would remove rows of the feed %q, which have no identity, so its next sync could lose or double some: "+
				"load through that feed, or clear its watermark and marks first", load.Mode, feed)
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

// moveToBatch puts each mark where the load's source reports it, and the rest at the start.
func (h *Head) moveToBatch(load Load) {
	stored := h.Position()
	to := stored.Start()
	if h.FollowsColumn() { // the staged rows have yet to show how far back it goes
		delete(to, Watermark)
	}
	for name, reported := range load.to() {
		switch {
		case load.Mode != modeOverwrite || reported.Before(stored[name]) || reported == stored[name]:
			to[name] = reported
		case stored[name].Before(reported): // the other partitions are no further on than they were
			to[name] = stored[name]
		}
	}
	h.Place(to)

	own := h.Feed
	for _, feed := range h.overlappingFeeds() { // nothing shows how far the batch reaches in their terms
		*h = h.For(feed)
		h.Place(h.Position().Start())
		h.Seed.Position = ""
	}
	*h = h.For(own)
}
