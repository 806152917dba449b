package land

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/merge"
)

// The ledger's entry lists the rejects, and must fit in a statement.
const (
	maxCorrectedRejects = 10_000
	maxCorrectedLoads   = 1_000
)

// id tells a reject from any other of its table. It has nothing of the row, as it outlives an erasure.
func (r Reject) id() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q %d %q %d", r.At.UnixMicro(), r.LoadID, r.Position, r.File, r.Line))
	return fmt.Sprintf("%x", sum[:10])
}

// listForCorrection returns the rejects' load IDs, in order.
func (r inspection) listForCorrection(rejects []Reject) ([]string, error) {
	loads, seen := map[string]bool{}, map[string]bool{}
	for _, reject := range rejects {
		id := reject.id()
		switch feed := feedid.Of(reject.LoadID); {
		case feed != r.Table.Feed:
			return nil, fmt.Errorf("row %d of load %s is of the feed %q: %s", reject.Position, reject.LoadID, feed, wayout.ThroughFeed)
		case seen[id]:
			return nil, fmt.Errorf("row %d of load %s is given twice", reject.Position, reject.LoadID)
		}
		loads[reject.LoadID], seen[id] = true, true
	}
	switch {
	case len(rejects) == 0:
		return nil, errors.New("give the rejects to correct")
	case len(rejects) > maxCorrectedRejects || len(loads) > maxCorrectedLoads:
		return nil, fmt.Errorf("one correction takes %d rejects, of %d loads: split these", maxCorrectedRejects, maxCorrectedLoads)
	}
	return slices.Sorted(maps.Keys(loads)), nil
}

// planCorrection refuses rejects that are not stored and open.
func (r inspection) planCorrection(ctx context.Context, given []Reject) (loadID string, _ *pipeline.Correction, _ error) {
	loads, err := r.listForCorrection(given)
	if err != nil {
		return "", nil, err
	}
	// This comes first: if another correction follows, this one then has its ID.
	standing, err := r.readStanding(ctx)
	if err != nil {
		return "", nil, err
	}
	book := r.Target.Ledger
	entries, err := book.Select(ctx, book.SQL.OfLoads(loads))
	if err != nil {
		return "", nil, err
	}
	c := &pipeline.Correction{Head: book.Head, CorrectedKeys: map[string]int{}}
	c.DeletesLeaveNoTrace = mayBeDeletedWithoutTrace(r.Target.Opts.Spec.Mode, ledger.Aftermath{Deleted: true})
	stored, err := r.findRejects(ctx, given, standing, c)
	if err != nil {
		return "", nil, err
	}
	views := ledger.ByLoad(book.Head, entries)
	if err := r.checkLandsOnce(ctx, stored, standing, views); err != nil {
		return "", nil, err
	}
	return standing.NextID, c, r.readAftermaths(ctx, stored, views, c)
}

// findRejects returns the given rejects as they are stored, as the caller may have edited its copies. It also puts them in the correction.
func (r inspection) findRejects(ctx context.Context, given []Reject, standing standing, c *pipeline.Correction) ([]storedReject, error) {
	places := map[string]int{}
	for i, reject := range given {
		places[reject.id()] = i
	}
	stored := make([]storedReject, len(given))
	c.Rejects = make([]pipeline.Reject, len(given))
	order := 0
	for reject, err := range r.storedRejects(ctx, "") {
		if err = call.UnlessNotFound(err); err != nil {
			return nil, err
		}
		order++
		standing.mark(&reject.Reject)
		if reject.CorrectedBy != "" {
			c.CorrectedKeys[r.correctedKey(reject)] = order
		}
		if i, wanted := places[reject.id()]; wanted {
			stored[i] = reject
			c.Rejects[i] = r.forPipeline(reject, order, given[i].Source)
		}
	}
	for i, reject := range stored {
		switch load := given[i].LoadID; {
		case reject.LoadID == "":
			return nil, fmt.Errorf("%w: a reject of load %s is not in the table's rejects: read them again", ErrNotFound, load)
		case reject.CorrectedBy != "":
			return nil, ledger.Conflict(fmt.Sprintf("a reject of load %s has been corrected already, by load %s: leave out those that have", load, reject.CorrectedBy))
		case reject.ReplacedBy != "":
			return nil, ledger.Conflict(fmt.Sprintf("since a reset, load %s has rejected row %d of load %s again: leave out the rejects that are replaced",
				reject.ReplacedBy, reject.Position, load))
		}
	}
	return stored, nil
}

func (r inspection) forPipeline(stored storedReject, order int, edited string) pipeline.Reject {
	reject := pipeline.Reject{
		ID: stored.id(), LoadID: stored.LoadID, Position: stored.Position, Column: stored.Column, Code: stored.Code,
		Message: stored.Message, Source: stored.Source, Edited: edited, Key: r.knownKey(stored), Order: order, Format1: stored.format == 1,
	}
	if stored.FromValues {
		reject.Values = spelledValues(stored.Source)
	}
	return reject
}

// knownKey is empty if a reject's stored key may not be its right one.
func (r inspection) knownKey(stored storedReject) string {
	key := r.Target.Opts.Layout.Key
	hadOtherRule := func(column string) bool { return r.Target.Ledger.Head.Superseded[strings.ToLower(column)] != "" }
	if len(key) == 0 || key.Index(stored.Column) >= 0 || slices.ContainsFunc(key.Names(), hadOtherRule) {
		return ""
	}
	return stored.key
}

// correctedKey is empty if a reject's correction may have had any key.
func (r inspection) correctedKey(stored storedReject) string {
	if r.Target.Opts.Redact != nil {
		return ""
	}
	return r.knownKey(stored)
}

// checkLandsOnce is for rows with no identity, where only the ledger keeps a row from landing twice.
func (r inspection) checkLandsOnce(ctx context.Context, rejects []storedReject, standing standing, views map[string]ledger.View) error {
	head := r.Target.Ledger.Head
	if r.Target.Opts.Layout.Idempotent {
		return nil
	}
	wayOut := "leave them out, or if the table lacks the rows, " + wayout.UseBackfill
	mayBeForgotten := ""
	for _, reject := range rejects {
		known := views[reject.LoadID].Known()
		if standing.isBeforeReset(reject.Reject) || !known && (head.Floor > 0 || head.Feed != "") {
			return fmt.Errorf("the ledger has forgotten load %s, whose rows a load since a reset may have sent again: %s", reject.LoadID, wayOut)
		}
		if !known || reject.format == 1 {
			mayBeForgotten = reject.LoadID
		}
	}
	if mayBeForgotten == "" {
		return nil
	}
	held, err := r.countCorrectedRows(ctx)
	if err == nil && standing.LacksAny(held) {
		return fmt.Errorf("the ledger has forgotten a correction, and so whether the rejects of load %s are open: %s", mayBeForgotten, wayOut)
	}
	return err
}

// readAftermaths tells the correction what has followed each of its rejects, if that could make its row wrong.
func (r inspection) readAftermaths(ctx context.Context, rejects []storedReject, views map[string]ledger.View, c *pipeline.Correction) error {
	type commit struct {
		loadID string
		seq    int64
	}
	book, opts := r.Target.Ledger, r.Target.Opts
	commits, from := make([]commit, len(rejects)), book.Head.Seq
	for i, reject := range rejects {
		commits[i] = commit{reject.LoadID, views[reject.LoadID].RejectedAt(reject.At)}
		from = min(from, commits[i].seq)
	}
	if opts.Layout.Commutes && max(book.Head.LastRemoval(), book.Head.Floor) <= from {
		return nil
	}
	if slices.ContainsFunc(commits, func(c commit) bool { return feedid.IsSeed(c.loadID) }) {
		from = 0
	}
	entries, err := book.Select(ctx, book.SQL.From(from))
	if err != nil {
		return err
	}
	aftermaths := map[commit]ledger.Aftermath{}
	for i, at := range commits {
		after, found := aftermaths[at]
		if !found {
			after = book.Head.AftermathOf(at.loadID, at.seq, entries)
			aftermaths[at] = after
		}
		// Format 1 did not record whether a later row of the same load had the key.
		mayBeOvertaken := rejects[i].format == 1 && rejects[i].Position < ledger.Total(views[at.loadID].Entries).Read
		c.Rejects[i].Rewritten = !opts.Layout.Commutes && (after.Rewritten || mayBeOvertaken)
		c.Rejects[i].Removed = after.Removed || mayBeDeletedWithoutTrace(opts.Spec.Mode, after)
	}
	return nil
}

// mayBeDeletedWithoutTrace reports whether a reject's key may have been removed since, and have no tombstone.
func mayBeDeletedWithoutTrace(mode merge.Mode, after ledger.Aftermath) bool {
	if pointer, ok := mode.(*merge.Upsert); ok {
		mode = *pointer
	}
	upsert, ok := mode.(merge.Upsert)
	return ok && upsert.HardDelete != "" && (after.DeletedBeforeReset || after.Deleted && len(upsert.Version) == 0)
}
