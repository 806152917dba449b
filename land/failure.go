package land

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/merge"
)

// Failure is a load that ended in an error.
type Failure struct {
	At     time.Time `json:"at"`
	LoadID string    `json:"load_id"`
	Error  string    `json:"error"`
}

// failuresSince bounds the search, which BigQuery bills by the days that it covers.
func (s Status) failuresSince() time.Time {
	if s.Last == nil {
		return time.Time{}
	}
	return s.Last.Committed.AddDate(0, 0, -30)
}

// readFailures returns the newest failure of each feed, among the runs that a query selects.
func (r inspection) readFailures(ctx context.Context, query merge.Query) (map[string]*Failure, error) {
	tables := r.AuditTables()
	if missing, err := r.Conn.Missing(ctx, tables.Runs.Name); missing || err != nil {
		return nil, err
	}
	runs, err := r.Conn.Query(ctx, query)
	if err != nil {
		return nil, call.UnlessNotFound(err)
	}
	loads, err := tables.Decode(runs, nil)
	failures := map[string]*Failure{}
	for _, l := range loads {
		failures[feedid.Of(l.LoadID)] = &Failure{At: l.Started.Add(l.Duration), LoadID: l.LoadID, Error: l.Error}
	}
	return failures, err
}

// noteFailure takes the feed's last failure, or nil.
func (s *Status) noteFailure(f *Failure) {
	switch s.LastFailure = f; {
	case f == nil:
	case s.Last == nil:
		s.Failed = true
	case s.Last.LoadID == f.LoadID: // a record's duration is cut to milliseconds
		s.Failed = s.Last.Kind == merge.KindCheckpoint && s.Last.Committed.Before(f.At.Add(time.Millisecond))
	default: // under a test's clock, which stands still, only the IDs show an order
		s.Failed = cmp.Or(f.At.Compare(s.Last.Committed), strings.Compare(f.LoadID, s.Last.LoadID)) > 0
	}
}
