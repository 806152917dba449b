package admin

import (
	"context"
	"maps"
	"slices"

	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// namePositions says if the ledger has an erased text as a token. It must stay, as syncs, undos and adoptions go on from those.
func (e *erasure) namePositions(ctx context.Context) error {
	texts := map[string]bool{}
	for _, v := range slices.Concat(append(e.keys.rows(), e.givenKey, e.search.Values)...) {
		if v.Kind() == typemap.String && v.Text() != "" {
			texts[v.Text()] = true
		}
	}
	if len(texts) == 0 {
		return nil
	}
	e.nameFeeds(texts)
	entries, err := e.Ledger.Select(ctx, e.Ledger.SQL.From(0))
	if err != nil {
		return err
	}
	for mark := range storedMarks(e.head, entries) {
		if mark.Kind() != watermark.KindToken {
			continue
		}
		hasField := slices.ContainsFunc(erased.FieldsOf(mark.Token()), func(field erased.Field) bool { return texts[field.Text] })
		if hasField || texts[mark.Token()] {
			e.cannotSearch("An erased key or value is a position of the source, so it stays in the ledger %s, and in any audit records. "+
				"Once syncs have moved past it, their retention removes it.", e.Ledger.Name)
			break
		}
	}
	return nil
}

// nameFeeds says if the ledger has an erased text in a feed's name or scope, or as a mark's name.
func (e *erasure) nameFeeds(texts map[string]bool) {
	for _, feed := range append(e.head.FeedNames(), "") {
		own := e.head.For(feed)
		names := slices.Concat(slices.Collect(maps.Values(own.Own.Scope))...)
		names = slices.AppendSeq(append(names, feed), maps.Keys(own.Marks))
		if slices.ContainsFunc(names, func(name string) bool { return texts[name] }) {
			e.cannotSearch("An erased key or value names a feed or a mark, or is in a feed's scope, so it stays in the ledger %s.", e.Ledger.Name)
			return
		}
	}
}

// storedMarks returns the set of those that a ledger holds, for any feed.
func storedMarks(head ledger.Head, entries []ledger.Entry) map[watermark.Mark]bool {
	set := map[watermark.Mark]bool{}
	add := func(named map[string]watermark.Mark, texts ...string) {
		for _, mark := range named {
			set[mark] = true
		}
		for _, text := range texts {
			mark, _ := watermark.Parse(text) // a seed's position may be encrypted, and then shows nothing
			set[mark] = true
		}
	}
	for _, feed := range append(head.FeedNames(), "") {
		own := head.For(feed)
		add(own.Position(), own.Seed.Position, own.Seed.HandOver)
	}
	for _, e := range entries {
		add(e.Moved.From, e.Since)
		add(e.Moved.To, e.Watermark)
		if e.Seed != nil {
			add(nil, e.Seed.Position, e.Seed.HandOver)
		}
	}
	return set
}
