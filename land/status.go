package land

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// Status is the state of a table.
type Status struct {
	Table string `json:"table"`
	// Lost is true if loads would fail with [ErrTargetLost].
	Lost bool `json:"lost"`
	// Seeding is true while [Table.Seed] is unfinished.
	Seeding bool `json:"seeding"`
	// Overdue is true if there is a Freshness, and no load within it.
	Overdue   bool           `json:"overdue"`
	Watermark watermark.Mark `json:"watermark"`
	// Last is the last load in the ledger, if there is one.
	Last *merge.Entry `json:"last"`
}

// Status reads the table's ledger, and none of its rows.
func (m Admin) Status(ctx context.Context) (status Status, err error) {
	err = m.look(ctx, func(a *attempt) error {
		info, describeErr := a.describeTarget(ctx)
		loads, err := a.recent(ctx, merge.KindLoad, 1)
		status = Status{Table: a.tag.Table, Lost: a.checkBound(info) != nil, Seeding: a.head.Seed.Open, Watermark: a.mark}
		if len(loads) > 0 && loads[0].Seq > a.head.Floor {
			status.Last = &loads[0]
		}
		status.Overdue = a.opts.Freshness > 0 && (status.Last == nil || a.started.Sub(status.Last.Committed) > a.opts.Freshness)
		return errors.Join(describeErr, err)
	})
	return status, err
}

// Entries returns the last entries of the ledger, newest first. Failed loads leave
// none: see [ReadAudit].
func (m Admin) Entries(ctx context.Context, limit int) (entries []merge.Entry, err error) {
	err = m.look(ctx, func(a *attempt) (err error) {
		entries, err = a.recent(ctx, "", limit)
		return err
	})
	return entries, err
}

func (a *attempt) recent(ctx context.Context, kind merge.EntryKind, limit int) ([]merge.Entry, error) {
	if !a.hasLedger {
		return nil, nil
	}
	rows, err := a.query(ctx, a.sql.Ledger().Recent(kind, limit))
	if err != nil {
		return nil, err
	}
	_, entries, err := a.sql.Ledger().Decode(rows)
	slices.Reverse(entries)
	return entries, err
}

// Reject is a stored bad row.
type Reject struct {
	At       time.Time `json:"rejected_at"`
	LoadID   string    `json:"load_id"`
	Position int64     `json:"position"`
	File     string    `json:"file"`
	Line     int64     `json:"line"`
	Column   string    `json:"column"`
	Code     string    `json:"code"`
	Message  string    `json:"message"`
	Source   string    `json:"source_row"`
}

// Rejects yields the bad rows of a load, or with no ID those of all loads, oldest first.
func (m Admin) Rejects(ctx context.Context, loadID string) iter.Seq2[Reject, error] {
	return func(yield func(Reject, error) bool) {
		stopped := false
		var broken error // not retried, as rows have been given out
		err := m.look(ctx, func(a *attempt) error {
			if a.head.Rejects {
				stopped, broken = a.readRejects(ctx, loadID, yield)
				broken = a.wrap(broken)
			}
			return nil
		})
		if err = errors.Join(broken, err); err != nil && !stopped {
			yield(Reject{}, err)
		}
	}
}

func (a *attempt) readRejects(ctx context.Context, loadID string, yield func(Reject, error) bool) (stopped bool, _ error) {
	at := a.upkeep.Rejects().Schema.Index
	for row, err := range a.session.Query(ctx, a.upkeep.SelectRejects(loadID)) {
		if err != nil {
			return false, err
		}
		if format := row[at("format")].Int64(); format > rejectFormat {
			return false, fmt.Errorf("the rejects have format %d and this release reads %d: upgrade Landfall", format, rejectFormat)
		}
		if !yield(Reject{
			At: row[at("rejected_at")].Time(), LoadID: row[at("load_id")].Text(), Position: row[at("position")].Int64(),
			File: row[at("file")].Text(), Line: row[at("line")].Int64(), Column: row[at("column_name")].Text(),
			Code: row[at("code")].Text(), Message: row[at("message")].Text(), Source: row[at("source_row")].Text(),
		}, nil) {
			return true, nil
		}
	}
	return false, nil
}
