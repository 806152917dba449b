package land

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/engine/admin"
	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// Status is the state of a table.
type Status struct {
	Table string `json:"table"`
	// Feed is empty for the table's own.
	Feed string `json:"feed,omitzero"`
	// Lost is true if loads would fail with [ErrTargetLost].
	Lost bool `json:"lost"`
	// Changed is true if loads would fail with a [DefinitionError].
	Changed bool `json:"changed"`
	// FutureWatermark is true if the watermark is so far ahead that syncs read nothing.
	FutureWatermark bool `json:"future_watermark"`
	// Seeding is true while [Table.Seed] is unfinished.
	Seeding bool `json:"seeding"`
	// Overdue is true if there is a Freshness, and no load within it.
	Overdue   bool           `json:"overdue"`
	Watermark watermark.Mark `json:"watermark"`
	// Lag is how long ago the mark [watermark.AsOf] lies, if there is one.
	Lag time.Duration `json:"lag_ns,omitzero"`
	// Last is the feed's last load or checkpoint in the ledger, if there is one.
	Last *merge.Entry `json:"last"`
	// LastFailure is the last that the audit tables have, up to 30 days before Last. They have those of a table with
	// [Options.Audit], and those of packages runner and cli. Failed is true if no load has committed since.
	LastFailure *Failure `json:"last_failure,omitzero"`
	Failed      bool     `json:"failed,omitzero"`
}

// Status reads the table's ledger and the audit tables, and none of its rows.
func (m Admin) Status(ctx context.Context) (status Status, err error) {
	err = inspect(ctx, m.table, func(r inspection) error {
		t, head := r.Target, r.Target.Ledger.Head
		if err := t.Describe(ctx); err != nil {
			return err
		}
		changed, changedErr := admin.ChangedDefinition(ctx, t)
		last, err := t.Ledger.Select(ctx, t.Ledger.SQL.RecentOf(head.Feed, 1, string(merge.KindLoad), string(merge.KindCheckpoint)))
		status = r.status(head, last)
		status.Changed = changed != nil
		if err = errors.Join(changedErr, err); err != nil {
			return err
		}
		failures, err := r.readFailures(ctx, r.AuditTables().LastFailure(status.Table, head.Feed, status.failuresSince()))
		status.noteFailure(failures[head.Feed])
		return err
	})
	return status, err
}

// Feeds returns the status of each named feed that the ledger knows, in the order of their names. Each
// is judged by the table's Freshness. None is Changed, as only [Admin.Status] has a feed's own options.
//
// After those come the feeds that have no commit, and have failed in the last day and since the last reset.
func (m Admin) Feeds(ctx context.Context) (statuses []Status, err error) {
	err = inspect(ctx, m.table, func(r inspection) error {
		if statuses, err = r.knownFeeds(ctx); err != nil {
			return err
		}
		yesterday := r.Conn.Started.AddDate(0, 0, -1)
		since := yesterday
		for _, status := range statuses {
			since = slices.MinFunc([]time.Time{since, status.failuresSince()}, time.Time.Compare)
		}
		failures, err := r.readFailures(ctx, r.AuditTables().LastFailures(r.Conn.Tag.Table, since))
		if err != nil {
			return err
		}
		for i := range statuses {
			statuses[i].noteFailure(failures[statuses[i].Feed])
			delete(failures, statuses[i].Feed)
		}
		maps.DeleteFunc(failures, func(feed string, f *Failure) bool { return feed == "" || f.At.Before(yesterday) })
		unknown, err := r.unknownFeeds(ctx, failures)
		statuses = append(statuses, unknown...)
		return err
	})
	return statuses, err
}

func (r inspection) knownFeeds(ctx context.Context) (statuses []Status, _ error) {
	t, head := r.Target, r.Target.Ledger.Head.For("")
	if head.Feeds == nil {
		return nil, nil
	}
	if err := t.Describe(ctx); err != nil {
		return nil, err
	}
	var seqs []int64
	for _, feed := range head.Feeds {
		seqs = append(seqs, feed.LoadedAt)
	}
	entries, err := t.Ledger.Select(ctx, t.Ledger.SQL.At(seqs))
	last := map[string][]ledger.Entry{}
	for _, e := range entries {
		last[feedid.Of(e.LoadID)] = []ledger.Entry{e}
	}
	for _, feed := range head.FeedNames() {
		statuses = append(statuses, r.status(head.For(feed), last[feed]))
	}
	return statuses, err
}

// unknownFeeds gives a status to each failure of a feed that the ledger lacks. It leaves out those from
// before the last reset, which may have retired their feed.
func (r inspection) unknownFeeds(ctx context.Context, failures map[string]*Failure) (statuses []Status, _ error) {
	if len(failures) == 0 {
		return nil, nil
	}
	resets, err := r.Target.Ledger.Select(ctx, r.Target.Ledger.SQL.Recent(string(merge.KindReset), 1))
	for _, feed := range slices.Sorted(maps.Keys(failures)) {
		if len(resets) == 0 || failures[feed].At.After(resets[0].Committed) {
			statuses = append(statuses, Status{Table: r.Conn.Tag.Table, Feed: feed, LastFailure: failures[feed], Failed: true})
		}
	}
	return statuses, err
}

// status takes the feed's last entry, or none.
func (r inspection) status(head ledger.Head, last []ledger.Entry) Status {
	now := r.Conn.Started
	status := Status{
		Table: r.Conn.Tag.Table, Feed: head.Feed, Lost: r.Target.CheckBound() != nil,
		FutureWatermark: r.Target.Opts.InFuture(head.Mark, now), Seeding: head.Seed.Open, Watermark: head.Mark, Lag: pipeline.Lag(head, now),
	}
	if len(last) > 0 && last[0].Seq > head.Floor && last[0].IsPart() {
		status.Last = &last[0].Entry
	}
	onlyFeedsLoad := head.Feed == "" && head.Feeds != nil && status.Last == nil
	status.Overdue = r.Table.Freshness > 0 && !onlyFeedsLoad && (status.Last == nil || now.Sub(status.Last.Committed) > r.Table.Freshness)
	return status
}

// Entries returns the last entries of the ledger, newest first: a named feed's own, or for the table
// itself those of all feeds. Failed loads leave none: see [ReadAudit].
func (m Admin) Entries(ctx context.Context, limit int) (entries []merge.Entry, err error) {
	err = inspect(ctx, m.table, func(r inspection) error {
		query := r.Target.Ledger.SQL.Recent("", limit)
		if r.Table.Feed != "" {
			query = r.Target.Ledger.SQL.RecentOf(r.Table.Feed, limit)
		}
		stored, err := r.Target.Ledger.Select(ctx, query)
		entries = nil
		for _, e := range slices.Backward(stored) {
			entries = append(entries, e.Entry)
		}
		return err
	})
	return entries, err
}
