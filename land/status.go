package land

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/engine/admin"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// Status is the state of a table.
type Status struct {
	Table string `json:"table"`
	// Feed is empty for the table's own.
	Feed string `json:"feed,omitzero"`
	// Lost is true if loads would fail with [ErrTargetLost], or if a replace's table has lost its last load.
	Lost bool `json:"lost"`
	// Changed is true if loads would fail with a [DefinitionError].
	Changed bool `json:"changed"`
	// Refusal is the error that any load would end in before it read a row, or empty.
	Refusal string `json:"refusal,omitzero"`
	// FutureWatermark is true if the watermark is so far ahead that syncs read nothing.
	FutureWatermark bool `json:"future_watermark"`
	// Seeding is true while [Table.Seed] is unfinished.
	Seeding bool `json:"seeding"`
	// Overdue is true if there is a Freshness, and no load within it. A backfill or a correction does not count.
	Overdue bool `json:"overdue"`
	// Stalled is true if loads do commit, but none within Freshness has moved the watermark or a mark, or changed a row.
	// It is also true if Lag is over Freshness.
	Stalled bool `json:"stalled,omitzero"`
	// Rejected is a load whose new rows were all bad, until a later load or a correction lands a row.
	Rejected *merge.Entry `json:"rejected,omitzero"`
	// Unaudited is true if the caller of the last load records no failures, so that Failed could be wrong.
	Unaudited bool `json:"unaudited,omitzero"`
	// Undone is true if the last load, backfills aside, has been undone, or if a backup that may lack it has been adopted.
	Undone bool `json:"undone,omitzero"`
	// Unknown is true if nothing shows that the table is up to date: the ledger has no load of it, its last load
	// is Undone, or it is Unaudited and has no Freshness.
	Unknown bool `json:"unknown,omitzero"`

	Watermark watermark.Mark `json:"watermark"`
	// Lag is how long ago the mark [watermark.AsOf] lies, if there is one.
	Lag time.Duration `json:"lag_ns,omitzero"`
	// Last is the feed's last load or checkpoint in the ledger, if there is one.
	Last *merge.Entry `json:"last"`
	// LastFailure is the last that the audit tables have, up to 30 days before Last. They have those of a table with
	// [Options.Audit], and those of packages runner and cli. Failed is true if no load has committed since,
	// where a backfill or a correction makes up only for another.
	LastFailure *Failure `json:"last_failure,omitzero"`
	Failed      bool     `json:"failed,omitzero"`
}

// Status reads the table's ledger and the audit tables, and its rows only if their count is not what the ledger expects.
func (m Admin) Status(ctx context.Context) (status Status, err error) {
	err = inspect(ctx, m.table, func(r inspection) (err error) {
		feed := r.Target.Ledger.Head.Feed
		status, err = r.feedStatus(ctx, r.Target.Ledger.SQL.LastOfFeed(feed), feedid.PrefixOf(feed))
		return err
	})
	return status, err
}

// sealedStatus gives package runner the status of one step, in a table that all steps share.
type sealedStatus = sealed.Box[func(ctx context.Context, idPrefix string) (Status, error)]

func (m Admin) statusOfLoads(ctx context.Context, idPrefix string) (status Status, err error) {
	err = inspect(ctx, m.table, func(r inspection) (err error) {
		status, err = r.feedStatus(ctx, r.Target.Ledger.SQL.LastWithPrefix(idPrefix), idPrefix)
		return err
	})
	return status, err
}

// feedStatus judges the call's feed by the entries that a query selects, and by the failures of the load IDs with a prefix.
func (r inspection) feedStatus(ctx context.Context, query, idPrefix string) (Status, error) {
	t, head := r.Target, r.Target.Ledger.Head
	if err := t.Describe(ctx); err != nil {
		return Status{}, err
	}
	changed, changedErr := admin.ChangedDefinition(ctx, t)
	lost, lostErr := r.whyLost(ctx)
	entries, err := t.Ledger.Select(ctx, query)
	if err = errors.Join(changedErr, lostErr, err); err != nil {
		return Status{}, err
	}
	activity := head.ActivityOf(entries)
	status := r.status(head, activity, lost)
	status.Changed = changed != nil
	if lost == nil && !t.Opts.Columnless {
		if _, refusal := load.Admit(t); refusal != nil {
			status.Refusal = refusal.Error()
		}
	}
	failed, err := r.readFailures(ctx, idPrefix, failuresSince(activity), activity)
	status.noteFailures(failed[head.Feed], activity)
	return status, err
}

// whyLost returns the [ErrTargetLost] that loads would end in, or nil.
func (r inspection) whyLost(ctx context.Context) (lost, _ error) {
	t := r.Target
	if lost := t.CheckBound(); lost != nil || t.Opts.Columnless || t.OtherPlace != "" { // a ledger in another schema is not missing
		return lost, nil
	}
	err := t.CheckStoredRows(ctx)
	if err == nil {
		err = t.CheckTombstones(ctx, t.Ledger.Head)
	}
	if err == nil {
		err = t.CheckTombstonesKept(ctx)
	}
	if err == nil {
		err = t.CheckTraces(ctx)
	}
	if errors.Is(err, ErrTargetLost) {
		return err, nil
	}
	if _, changed := errors.AsType[*tabledef.DefinitionError](err); changed { // which the definition shows too
		return nil, nil
	}
	return nil, err
}

// Feeds returns the status of each named feed that the ledger knows, in the order of their names. Each
// is judged by the table's Freshness. None is Changed, as only [Admin.Status] has a feed's own options.
//
// After those come the feeds that have no commit, and have failed in the last day and since the last reset.
func (m Admin) Feeds(ctx context.Context) (statuses []Status, err error) {
	err = inspect(ctx, m.table, func(r inspection) error {
		head := r.Target.Ledger.Head.For("")
		activities, lost, err := r.namedFeeds(ctx, head)
		if err != nil {
			return err
		}
		yesterday := r.Conn.Started.AddDate(0, 0, -1)
		since := yesterday
		for _, activity := range activities {
			since = slices.MinFunc([]time.Time{since, failuresSince(activity)}, time.Time.Compare)
		}
		failed, err := r.readFailures(ctx, feedid.Prefix, since, slices.Collect(maps.Values(activities))...)
		if err != nil {
			return err
		}
		statuses = nil
		for _, feed := range head.FeedNames() {
			status := r.status(head.For(feed), activities[feed], lost)
			status.noteFailures(failed[feed], activities[feed])
			statuses = append(statuses, status)
			delete(failed, feed)
		}
		maps.DeleteFunc(failed, func(feed string, f failures) bool { return feed == "" || f.last().At.Before(yesterday) })
		unknown, err := r.unknownFeeds(ctx, failed)
		statuses = append(statuses, unknown...)
		return err
	})
	return statuses, err
}

// namedFeeds returns the activity of each feed that the ledger knows, and [inspection.whyLost].
func (r inspection) namedFeeds(ctx context.Context, head ledger.Head) (_ map[string]ledger.Activity, lost, _ error) {
	t := r.Target
	if head.Feeds == nil {
		return nil, nil, nil
	}
	if err := t.Describe(ctx); err != nil {
		return nil, nil, err
	}
	lost, lostErr := r.whyLost(ctx)
	entries, err := t.Ledger.Select(ctx, t.Ledger.SQL.LastOfNamedFeeds())
	byFeed := map[string][]ledger.Entry{}
	for _, e := range entries {
		feed := feedid.Of(e.LoadID)
		byFeed[feed] = append(byFeed[feed], e)
	}
	activities := map[string]ledger.Activity{}
	for feed := range head.Feeds {
		activities[feed] = head.ActivityOf(byFeed[feed])
	}
	return activities, lost, errors.Join(lostErr, err)
}

// unknownFeeds gives a status to each failure of a feed that the ledger lacks. It leaves out those from
// before the last reset, which may have retired their feed.
func (r inspection) unknownFeeds(ctx context.Context, failed map[string]failures) (statuses []Status, _ error) {
	if len(failed) == 0 {
		return nil, nil
	}
	resets, err := r.Target.Ledger.Select(ctx, r.Target.Ledger.SQL.Recent(string(merge.KindReset), 1))
	for _, feed := range slices.Sorted(maps.Keys(failed)) {
		if last := failed[feed].last(); len(resets) == 0 || last.At.After(resets[0].Committed) {
			statuses = append(statuses, Status{Table: r.Conn.Tag.Table, Feed: feed, LastFailure: last, Failed: true})
		}
	}
	return statuses, err
}

// status has all that the ledger shows of a feed. Lost is as from [inspection.whyLost].
func (r inspection) status(head ledger.Head, a ledger.Activity, lost error) Status {
	now := r.Conn.Started
	status := Status{
		Table: r.Conn.Tag.Table, Feed: head.Feed, Watermark: head.Mark, Lag: pipeline.Lag(head, now),
		FutureWatermark: r.Target.Opts.InFuture(head.Mark, now), Seeding: head.Seed.Open,
	}
	if lost != nil {
		status.Lost, status.Refusal = true, lost.Error()
	}
	if a.Rejected != nil {
		status.Rejected = &a.Rejected.Entry
	}
	if a.Last == nil {
		onlyFeedsLoad := head.Feed == "" && head.Feeds != nil
		status.Unknown = !onlyFeedsLoad
		status.Overdue = !onlyFeedsLoad && r.Table.Freshness > 0
		return status
	}
	status.Last = &a.Last.Entry
	if head.Feed == "" && head.Feeds != nil && a.Regular == nil { // only feeds load it, and this was a backfill beside them
		return status
	}
	status.Unaudited = !cmp.Or(a.Regular, a.Last).Audited
	status.Undone = a.Undone
	status.Unknown = status.Undone || status.Unaudited && r.Table.Freshness == 0
	if r.Table.Freshness > 0 {
		status.Overdue, status.Stalled = r.judgeFreshness(head, a)
	}
	return status
}

// judgeFreshness is for a feed that has a Freshness, and a load.
func (r inspection) judgeFreshness(head ledger.Head, a ledger.Activity) (overdue, stalled bool) {
	now, limit := r.Conn.Started, r.Table.Freshness
	isIncremental := !head.Position().IsZero() || r.Target.Opts.Cursor.Column != ""
	last := a.Regular
	if last == nil && !isIncremental && a.Last.Corrects == nil { // windows are all that it loads
		last = a.Last
	}
	if last == nil || now.Sub(last.Committed) > limit {
		return true, false
	}
	progressed := head.Created()
	if a.Progress != nil {
		progressed = a.Progress.Committed
	}
	return false, isIncremental && now.Sub(progressed) > limit || pipeline.Lag(head, now) > limit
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
