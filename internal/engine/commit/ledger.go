package commit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/internal/ledger/ledgersql"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Ledger is a ledger table, as one call last read or wrote it. Its entries are those of the call's load ID,
// and its head is seen from that ID's feed.
type Ledger struct {
	ledger.View
	Exists bool
	Name   merge.Name
	SQL    ledgersql.Table
	// TableOptions are the target's.
	TableOptions sqltext.TableOptions

	conn *call.Conn
	// folded stands for the entries up to the last of it, which are not read again.
	folded []ledger.Entry
}

// NewLedger reads nothing.
func NewLedger(conn *call.Conn, dialect typemap.Dialect, name merge.Name) *Ledger {
	l := &Ledger{conn: conn, Name: name, SQL: ledgersql.New(dialect, name.Catalog, name.Schema, name.Table)}
	l.Head = l.Head.For(feedid.Of(conn.Tag.LoadID))
	return l
}

// Read reads the head and the load's entries. A ledger that has yet to be created is no error.
func (l *Ledger) Read(ctx context.Context) error {
	if recorder, ok := driver.As[call.Recorder](l.conn.Session); ok {
		return l.readRecorded(recorder)
	}
	if !l.Exists {
		if missing, err := l.conn.Missing(ctx, l.Name); missing || err != nil {
			return err
		}
	}
	head, entries, err := l.query(ctx, l.ReadStatement().SQL)
	switch {
	case err == nil:
		l.View, l.Exists = ledger.View{Head: head, Entries: slices.Concat(l.folded, entries)}, true
	case errors.Is(err, driver.ErrNotFound) && !l.Exists:
		return nil
	}
	return err
}

func (l *Ledger) readRecorded(recorder call.Recorder) (err error) {
	if head, entries, exists := recorder.Ledger(l.Name, l.conn.Tag.LoadID); exists {
		l.Exists = true
		l.Head, l.Entries, err = l.decode(head, entries)
	}
	return err
}

// ReadStatement returns what [Ledger.Read] sends.
func (l *Ledger) ReadStatement() merge.Statement {
	if l.folded != nil {
		return merge.Statement{Step: merge.StepLedger, SQL: l.SQL.ReadAfter(l.conn.Tag.LoadID, l.folded[len(l.folded)-1].Seq)}
	}
	return merge.Statement{Step: merge.StepLedger, SQL: l.SQL.Read(l.conn.Tag.LoadID)}
}

// FoldCheckpoints keeps a load of any number of parts to a few entries, in memory and in later reads.
func (l *Ledger) FoldCheckpoints() {
	l.folded = l.Folded()
	l.Entries = slices.Clone(l.folded)
}

// Select returns the entries that a query of [Ledger.SQL] finds, in the order that they committed.
func (l *Ledger) Select(ctx context.Context, query string) ([]ledger.Entry, error) {
	if !l.Exists {
		return nil, nil
	}
	_, entries, err := l.query(ctx, query)
	return entries, err
}

func (l *Ledger) query(ctx context.Context, sql string) (ledger.Head, []ledger.Entry, error) {
	rows, err := l.conn.Query(ctx, merge.Query{Step: merge.StepLedger, SQL: sql, Columns: ledgersql.Columns()})
	if err != nil {
		return ledger.Head{}, nil, err
	}
	headRow, entryRows, err := l.SQL.Decode(rows)
	if err != nil {
		return ledger.Head{}, nil, err
	}
	return l.decode(headRow, entryRows)
}

func (l *Ledger) decode(headRow ledgersql.Head, entryRows []ledgersql.Entry) (ledger.Head, []ledger.Entry, error) {
	head, err := ledger.DecodeHead(headRow)
	entries := make([]ledger.Entry, len(entryRows))
	for i := 0; i < len(entries) && err == nil; i++ {
		entries[i], err = ledger.DecodeEntry(entryRows[i])
	}
	if err != nil {
		return ledger.Head{}, nil, l.SQL.Damaged(err)
	}
	return head.For(l.Head.Feed), entries, nil
}

// CreateStatements returns the DDL that the ledger still needs.
func (l *Ledger) CreateStatements() []merge.Statement { return l.createStatements(nil) }

func (l *Ledger) createStatements(drafts []ledger.Draft) (statements []merge.Statement) {
	if l.Exists {
		return nil
	}
	record := ledger.Head{Record: ledger.Record{Drafts: drafts}}.Encode().Record
	for _, sql := range l.SQL.Create(l.conn.Clock.Now(), l.TableOptions, record) {
		statements = append(statements, merge.Statement{Step: merge.StepCreate, SQL: sql})
	}
	return statements
}

// Create creates the ledger if it does not exist, and then reads it.
func (l *Ledger) Create(ctx context.Context) error { return l.CreateWith(ctx, nil, nil) }

// CreateWith is [Ledger.Create] with other DDL. A new ledger lists the drafts before that creates them.
func (l *Ledger) CreateWith(ctx context.Context, drafts []ledger.Draft, ddl []merge.Statement) error {
	statements := slices.Concat(ddl, l.createStatements(nil))
	if drafts != nil {
		statements = slices.Concat(l.createStatements(drafts), ddl)
	}
	if err := l.conn.Exec(ctx, statements...); err != nil {
		return err
	}
	l.Exists = true
	return l.Read(ctx)
}

// Advance commits a head alone. It does not fence a lost reply, so it is only for a change that may as well come late.
// If another writer came first, the error is transient.
func (l *Ledger) Advance(ctx context.Context, next ledger.Head) error {
	share := Share{Ledger: l, Proposal: Proposal{Head: next}}
	switch err := l.conn.Session.Commit(ctx, Statements(share)); {
	case isMismatch(err):
		return fmt.Errorf("%w: another writer came first: %w", driver.ErrTransient, err)
	case err != nil:
		return err
	}
	return l.remember(share.Proposal)
}

func (l *Ledger) advance(next ledger.Head) merge.Statement {
	return merge.Statement{Step: merge.StepHead, SQL: l.SQL.Advance(l.Head.Read(), next.Encode()), Asserted: true, Affects: 1}
}

// remember saves a read after a commit.
func (l *Ledger) remember(p Proposal) error {
	row := p.Head.Encode()
	row.Created = l.Head.Created()
	if p.Entry != nil {
		l.Entries = append(l.Entries, *p.Entry)
	}
	head, err := ledger.DecodeHead(row)
	l.Head = head.For(l.Head.Feed)
	return err
}
