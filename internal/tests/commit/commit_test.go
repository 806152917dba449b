package commit_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/clock"
	"github.com/landfall/landfall/internal/engine/commit"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// marker adds an entry to its ledger, with any changes.
type marker struct {
	ledger  *commit.Ledger
	changes []merge.Statement
}

func (m marker) Ledger() *commit.Ledger                     { return m.ledger }
func (m marker) Done() bool                                 { return m.ledger.Written("attempt") != nil }
func (m marker) Refresh(ctx context.Context, _ error) error { return m.ledger.Read(ctx) }

func (m marker) Prepare(context.Context) (commit.Proposal, error) {
	entry := &ledger.Entry{Entry: merge.Entry{Kind: merge.KindLoad, LoadID: "id", Attempt: "attempt"}}
	return commit.Proposal{Head: m.ledger.Head.Next(), Changes: m.changes, Entry: entry}, nil
}

// firstCommit stands in for a session's first commit.
type firstCommit struct {
	driver.Session
	instead func([]merge.Statement) error
}

func (s *firstCommit) Commit(ctx context.Context, statements []merge.Statement) error {
	if instead := s.instead; instead != nil {
		s.instead = nil
		return instead(statements)
	}
	return s.Session.Commit(ctx, statements)
}

// twoLedgers returns participants for the ledgers b and a, in that order.
func twoLedgers(t *testing.T) (conn *call.Conn, b, a marker) {
	wh := must(duckdb.InMemory(t.Context()))
	conn = &call.Conn{
		Tag: audit.Tag{LoadID: "id", Attempt: "attempt"}, Clock: clock.Of(wh), Logger: slog.New(slog.DiscardHandler), Log: new(audit.Log),
		Policy: call.Retry{Tries: 3, FirstWait: time.Microsecond}, OnPhase: func(call.Phase) {},
	}
	must(0, conn.Open(t.Context(), wh))
	t.Cleanup(func() { must(0, errors.Join(conn.Close(t.Context()), wh.Close())) })
	open := func(name string) marker {
		l := commit.NewLedger(conn, typemap.DuckDB, merge.Name{Table: name})
		must(0, l.Create(t.Context()))
		return marker{ledger: l}
	}
	return conn, open("b"), open("a")
}

func wantEntries(t *testing.T, want int, participants ...marker) {
	t.Helper()
	for _, p := range participants {
		if must(0, p.ledger.Read(t.Context())); len(p.ledger.Entries) != want {
			t.Errorf("%s has %d entries, want %d", p.ledger.Name, len(p.ledger.Entries), want)
		}
	}
}

func TestAllCommitAfterOneHeadHasMoved(t *testing.T) {
	conn, b, a := twoLedgers(t)
	session := conn.Session
	conn.Session = &firstCommit{session, func(statements []merge.Statement) error {
		if !strings.HasPrefix(statements[0].SQL, `UPDATE "a"`) || !strings.HasPrefix(statements[1].SQL, `UPDATE "b"`) {
			t.Errorf("the heads do not come first, in the order of their names: %v", statements)
		}
		must(0, session.Commit(t.Context(), statements[:1]))
		return session.Commit(t.Context(), statements)
	}}
	must(0, commit.Run(t.Context(), conn, b, a))
	wantEntries(t, 1, a, b)
}

func TestNoneCommitsIfOneCannot(t *testing.T) {
	conn, b, a := twoLedgers(t)
	b.changes = []merge.Statement{{SQL: "DELETE FROM b WHERE FALSE", Asserted: true, Affects: 1}}
	if err := commit.Run(t.Context(), conn, b, a); !errors.Is(err, driver.ErrTransient) {
		t.Errorf("got %v", err)
	}
	wantEntries(t, 0, a, b)
}

func TestALostReplyIsSettledForAll(t *testing.T) {
	lost := errors.New("lost")
	for _, arrives := range []string{"at once", "late"} {
		conn, b, a := twoLedgers(t)
		session, sent := conn.Session, []merge.Statement(nil)
		conn.Session = &firstCommit{session, func(statements []merge.Statement) error {
			if sent = statements; arrives == "at once" {
				must(0, session.Commit(t.Context(), statements))
			}
			return lost
		}}
		err := commit.Run(t.Context(), conn, b, a)
		if arrives == "at once" {
			must(0, err)
			wantEntries(t, 1, a, b)
			continue
		}
		if !errors.Is(err, lost) || errors.Is(err, commit.ErrOutcomeUnknown) || session.Commit(t.Context(), sent) == nil {
			t.Errorf("a transaction that was reported as failed, with %v, could still commit", err)
		}
		wantEntries(t, 0, a, b)
	}
}
