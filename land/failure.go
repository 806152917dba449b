package land

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sql/audittable"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Failure is a load that ended in an error.
type Failure struct {
	At     time.Time `json:"at"`
	LoadID string    `json:"load_id"`
	Error  string    `json:"error"`
}

// failures has a feed's last failure of each kind. Either may be nil.
type failures struct{ regular, backfill *failedLoad }

type failedLoad struct {
	Failure
	started time.Time
}

func (f failures) last() *Failure {
	switch {
	case f.backfill != nil && (f.regular == nil || f.backfill.At.After(f.regular.At)):
		return &f.backfill.Failure
	case f.regular != nil:
		return &f.regular.Failure
	}
	return nil
}

// failuresSince bounds the search, which BigQuery bills by the days that it covers.
func failuresSince(a ledger.Activity) time.Time {
	if a.Regular == nil {
		return time.Time{}
	}
	return a.Regular.Committed.AddDate(0, 0, -30)
}

// readFailures returns the newest failures of each feed, among the load IDs with a prefix.
func (r inspection) readFailures(ctx context.Context, idPrefix string, since time.Time, of ...ledger.Activity) (map[string]failures, error) {
	var runs []typemap.Row
	for _, tables := range r.auditTablesSince(of) {
		found, err := r.failedRuns(ctx, tables, idPrefix, since)
		if err != nil {
			return nil, err
		}
		runs = append(runs, found...)
	}
	loads, err := r.AuditTables().Decode(runs, nil)
	byFeed := map[string]failures{}
	for _, l := range loads {
		found, failure := byFeed[l.Feed()], &failedLoad{Failure{At: l.Started.Add(l.Duration), LoadID: l.LoadID, Error: l.Error}, l.Started}
		if l.Backfill {
			found.backfill = failure
		} else {
			found.regular = failure
		}
		byFeed[l.Feed()] = found
	}
	return byFeed, err
}

// auditTablesSince adds those of each schema that the bookkeeping has left since a feed's last regular load, as a move leaves them behind.
func (r inspection) auditTablesSince(activities []ledger.Activity) []audittable.Tables {
	all, book := []audittable.Tables{r.AuditTables()}, r.Target.Ledger
	for _, schema := range slices.Sorted(maps.Keys(book.Head.FormerPlaces)) {
		loadedThere := func(a ledger.Activity) bool {
			return a.Regular == nil || a.Regular.Seq < book.Head.FormerPlaces[schema]
		}
		if schema != book.Name.Schema && slices.ContainsFunc(activities, loadedThere) {
			all = append(all, audittable.In(r.Target.Opts.Spec.Dialect, book.Name.Catalog, schema))
		}
	}
	return all
}

func (r inspection) failedRuns(ctx context.Context, tables audittable.Tables, idPrefix string, since time.Time) ([]typemap.Row, error) {
	if missing, err := r.Conn.Missing(ctx, tables.Runs.Name); missing || err != nil {
		return nil, err
	}
	runs, err := r.Conn.Query(ctx, tables.Failures(r.Conn.Tag.Table, idPrefix, since))
	return runs, call.UnlessNotFound(err)
}

// noteFailures lets only a regular load make up for the failure of one.
func (s *Status) noteFailures(f failures, a ledger.Activity) {
	s.LastFailure = f.last()
	switch {
	case f.regular.isAfter(a.Regular):
		s.LastFailure, s.Failed = &f.regular.Failure, true
	case f.backfill.isAfter(a.Last):
		s.LastFailure, s.Failed = &f.backfill.Failure, true
	}
}

// isAfter reports whether there is a failure, and no commit since. Either may be nil.
func (f *failedLoad) isAfter(commit *ledger.Entry) bool {
	switch {
	case f == nil || commit == nil:
		return f != nil
	case commit.LoadID == f.LoadID && f.started.After(commit.Committed): // as when the ID was freed, and sent again
		return true
	case commit.LoadID == f.LoadID: // a record's duration is cut to milliseconds
		return commit.Kind == merge.KindCheckpoint && commit.Committed.Before(f.At.Add(time.Millisecond))
	}
	// Under a test's clock, which stands still, only the IDs show an order.
	return cmp.Or(f.At.Compare(commit.Committed), strings.Compare(f.LoadID, commit.LoadID)) > 0
}
