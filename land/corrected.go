package land

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/merge"
)

// standing tells which of a table's rejects are still open.
type standing struct {
	ledger.Corrections
	// resets has the times of the resets by feed, and rereads the last reject of each row that came after one.
	// Both are empty if rows have an identity, as there a bad row is stored once whatever the resets.
	resets  map[string][]time.Time
	rereads map[[sha256.Size]byte]reread
}

type reread struct {
	loadID string
	// resets counts those before it.
	resets int
}

func (r inspection) readStanding(ctx context.Context) (s standing, err error) {
	book, layout := r.Target.Ledger, r.Target.Opts.Layout
	entries, err := book.Select(ctx, book.SQL.Containing(ledger.CorrectionPrefix))
	var held map[string]int64
	if err == nil && layout.Appends && entries != nil && book.Head.Floor > 0 {
		held, err = r.countCorrectedRows(ctx)
	}
	s.Corrections = ledger.CorrectionsOf(book.Head, entries, held)
	if err != nil || layout.Idempotent || !layout.Appends {
		return s, err
	}

	const mostResets = 10_000
	resets, err := book.Select(ctx, book.SQL.Recent(string(merge.KindReset), mostResets))
	if err != nil || resets == nil || !book.Head.Rejects {
		return s, err
	}
	s.resets, s.rereads = map[string][]time.Time{}, map[[sha256.Size]byte]reread{}
	for _, e := range resets {
		feed := feedid.Of(e.LoadID)
		s.resets[feed] = append(s.resets[feed], e.Committed)
	}
	// A reject has only the columns that the table had then, so a later one is also compared by each earlier set of those.
	var columnSets [][]string
	for reject, err := range r.storedRejects(ctx, "") {
		if err != nil {
			return s, err
		}
		own := reject.columns()
		if !slices.ContainsFunc(columnSets, func(set []string) bool { return slices.Equal(set, own) }) {
			columnSets = append(columnSets, own)
		}
		s.noteReread(reject.Reject, columnSets)
	}
	return s, nil
}

func (s standing) noteReread(r Reject, columnSets [][]string) {
	before, _ := s.resetsAround(r)
	if before == 0 {
		return
	}
	for _, columns := range columnSets {
		if columns == nil && r.columns() != nil { // that is the set of rejects which hold a text
			continue
		}
		content := r.content(columns)
		last, seen := s.rereads[content]
		if before >= last.resets && (seen || len(s.rereads) < upkeep.MaxFingerprints) {
			s.rereads[content] = reread{loadID: r.LoadID, resets: before}
		}
	}
}

// countCorrectedRows counts an append's rows by the correction that landed them.
func (r inspection) countCorrectedRows(ctx context.Context) (map[string]int64, error) {
	if r.Target.Opts.Columnless {
		return nil, nil //nolint:nilnil // A table with no columns has no rows.
	}
	if missing, err := r.Conn.Missing(ctx, r.Target.Name()); missing || err != nil {
		return nil, err
	}
	sql := r.Target.Opts.Upkeep
	rows, err := r.Conn.Query(ctx, sql.CountByLoad(sql.RowsOfLoadsLike(ledger.CorrectionPrefix)))
	held := map[string]int64{}
	for _, row := range rows {
		held[row[0].Text()] = row[1].Int64()
	}
	return held, call.UnlessNotFound(err)
}

// resetsAround counts those of the table, and of a reject's feed, before and after it.
func (s standing) resetsAround(r Reject) (before, after int) {
	for _, feed := range slices.Compact([]string{"", feedid.Of(r.LoadID)}) {
		for _, at := range s.resets[feed] {
			if r.At.Before(at) {
				after++
			} else {
				before++
			}
		}
	}
	return before, after
}

func (s standing) isBeforeReset(r Reject) bool {
	_, after := s.resetsAround(r)
	return after > 0
}

// mark says in a reject what has become of it.
func (s standing) mark(r *Reject) {
	r.CorrectedBy = s.By[r.id()]
	before, after := s.resetsAround(*r)
	if r.CorrectedBy != "" || after == 0 {
		return
	}
	if last := s.rereads[r.content(r.columns())]; last.resets > before {
		r.ReplacedBy = last.loadID
	}
}

// columns is nil for a reject that does not spell its row's values.
func (r Reject) columns() []string {
	if !r.FromValues {
		return nil
	}
	values := spelledValues(r.Source)
	maps.DeleteFunc(values, func(_ string, value *string) bool { return value != nil && *value == record.NotKept })
	return slices.Sorted(maps.Keys(values))
}

// content is the same for the rejects of rows that agree in some columns.
func (r Reject) content(columns []string) [sha256.Size]byte {
	row := r.Source
	if r.FromValues {
		values := map[string]string{}
		for column, value := range spelledValues(r.Source) {
			if value != nil && slices.Contains(columns, column) {
				values[column] = *value
			}
		}
		row = fmt.Sprintf("%q", values) // in the order of the columns' names
	}
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q", feedid.Of(r.LoadID), row, r.Message))
}
