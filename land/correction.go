package land

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/internal/message/wayout"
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

// listForCorrection returns the rejects' IDs, by load.
func (r inspection) listForCorrection(rejects []Reject) (map[string][]string, error) {
	ids, seen := map[string][]string{}, map[string]bool{}
	for _, reject := range rejects {
		id := reject.id()
		switch feed := feedid.Of(reject.LoadID); {
		case feed != r.Table.Feed:
			return nil, fmt.Errorf("row %d of load %s is of the feed %q: %s", reject.Position, reject.LoadID, feed, wayout.ThroughFeed)
		case seen[id]:
			return nil, fmt.Errorf("row %d of load %s is given twice", reject.Position, reject.LoadID)
		}
		ids[reject.LoadID], seen[id] = append(ids[reject.LoadID], id), true
	}
	switch {
	case len(rejects) == 0:
		return nil, errors.New("give the rejects to correct")
	case len(rejects) > maxCorrectedRejects || len(ids) > maxCorrectedLoads:
		return nil, fmt.Errorf("one correction takes %d rejects, of %d loads: split these", maxCorrectedRejects, maxCorrectedLoads)
	}
	return ids, nil
}

// planCorrection refuses rejects that are not stored and open.
func (r inspection) planCorrection(ctx context.Context, rejects []Reject) (loadID string, _ *pipeline.Correction, _ error) {
	wanted, err := r.listForCorrection(rejects)
	if err != nil {
		return "", nil, err
	}
	// These come first: if another correction follows, this one then has its ID.
	corrections, err := r.readCorrections(ctx)
	if err != nil {
		return "", nil, err
	}
	book, loads := r.Target.Ledger, slices.Sorted(maps.Keys(wanted))
	entries, err := book.Select(ctx, book.SQL.OfLoads(loads))
	if err != nil {
		return "", nil, err
	}
	stored, err := r.readStoredSources(ctx, rejects)
	if err != nil {
		return "", nil, err
	}
	c := &pipeline.Correction{Rejects: wanted, Hashes: map[string]bool{}}
	views := ledger.ByLoad(book.Head, entries)
	anyHash := regexp.MustCompile(`\b[0-9a-f]{64}\b`) // a Redact may have given the row any form
	for _, load := range loads {
		for _, id := range wanted[load] {
			source, found := stored[id]
			switch by := corrections.By[id]; {
			case by != "":
				return "", nil, ledger.Conflict(fmt.Sprintf("a reject of load %s has been corrected already, by load %s: leave out those that have", load, by))
			case !found:
				return "", nil, fmt.Errorf("%w: a reject of load %s is not in the table's rejects: read them again", ErrNotFound, load)
			case !views[load].Known():
				return "", nil, fmt.Errorf("the ledger has forgotten load %s, and so whether its rejects were corrected: leave them out, or if the table lacks the rows, %s", load, wayout.UseBackfill)
			}
			for _, hash := range anyHash.FindAllString(source, -1) {
				c.Hashes[hash] = true
			}
		}
	}
	return corrections.NextID, c, nil
}

// readStoredSources returns the rejects' rows by ID, as they are stored: the caller may have edited its copies.
func (r inspection) readStoredSources(ctx context.Context, rejects []Reject) (map[string]string, error) {
	sources, wanted := map[string]string{}, map[string]bool{}
	if !r.Target.Ledger.Head.Rejects {
		return sources, nil
	}
	for _, reject := range rejects {
		wanted[reject.id()] = true
	}
	_, err := r.readRejects(ctx, "", func(reject Reject, _ error) bool {
		if id := reject.id(); wanted[id] {
			sources[id] = reject.Source
		}
		return true
	})
	return sources, err
}

func (r inspection) readCorrections(ctx context.Context) (ledger.Corrections, error) {
	book := r.Target.Ledger
	entries, err := book.Select(ctx, book.SQL.Containing(ledger.CorrectionPrefix))
	return ledger.CorrectionsOf(book.Head, entries), err
}
