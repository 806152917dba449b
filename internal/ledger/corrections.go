package ledger

import (
	"slices"
	"strconv"
	"strings"
)

// CorrectionPrefix starts the ID of a load of corrected rejects, after any feed's prefix.
const CorrectionPrefix = "landfall.correction-"

// Corrections is what a ledger says of the rejects that have been corrected. It is kept in the entries of
// the loads that did so, and so an undo or a restore that takes their rows away opens the rejects again.
type Corrections struct {
	// By has the ID of the load that corrected each reject.
	By map[string]string
	// NextID is the load ID for the next correction. Two that start from the same state get the same one, so only one can commit.
	NextID string

	views map[string]View
}

// LacksAny takes an append's counts of rows by the ID of their correction, and reports whether some are of one whose entry
// is gone. Retention removed those before format 3.
func (c Corrections) LacksAny(held map[string]int64) bool {
	for id, rows := range held {
		if rows > Total(c.views[id].partsFrom(0)).Inserted {
			return true
		}
	}
	return false
}

// IsCorrection reports whether a load ID is that of corrected rejects. Retention keeps the entries of those.
func IsCorrection(loadID string) bool { return strings.Contains(loadID, CorrectionPrefix) }

// CorrectionsOf takes all the entries whose IDs have [CorrectionPrefix]. held counts an append's rows by those IDs, and may be nil.
// A correction from before a reset stands as long as the table has its rows.
func CorrectionsOf(head Head, entries []Entry, held map[string]int64) Corrections {
	c := Corrections{By: map[string]string{}, views: ByLoad(head, entries)}
	var last int64
	for id, view := range c.views {
		last = max(last, view.Entries[len(view.Entries)-1].Seq)
		parts := view.Parts()
		if held[id] > 0 {
			parts = view.partsFrom(0)
		}
		for _, part := range parts {
			for _, rejects := range part.Corrects {
				for _, reject := range rejects {
					c.By[reject] = id
				}
			}
		}
	}
	c.NextID = CorrectionPrefix + strconv.FormatInt(last, 10)
	return c
}

// Known reports whether the ledger has seen the load commit, after the last reset.
func (v View) Known() bool {
	return slices.ContainsFunc(v.partsFrom(v.Head.Floor), func(e Entry) bool { return !e.Rebuilt })
}

// CorrectionsFor returns the IDs of those loads, among some entries, that have corrected rejects of another.
func CorrectionsFor(loadID string, head Head, entries []Entry) (ids []string) {
	for id, view := range ByLoad(head, entries) {
		if slices.ContainsFunc(view.Parts(), func(e Entry) bool { return e.Corrects[loadID] != nil }) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
