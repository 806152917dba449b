package landtest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger/ledgersql"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// memory is the state of a [Recorder], and also each of its sessions.
type memory struct {
	// Mutex is the one that a [call.Recorder] has, and mu guards the maps.
	sync.Mutex
	mu      sync.Mutex
	dialect typemap.Dialect
	store   stage.Memory
	ledgers map[merge.Name]*recordedLedger
	columns map[merge.Name]typemap.Schema
	loads   map[merge.Name][]Load
}

type recordedLedger struct {
	head    ledgersql.Head
	entries map[string][]ledgersql.Entry
}

func newMemory(dialect typemap.Dialect) *memory {
	return &memory{dialect: dialect, ledgers: map[merge.Name]*recordedLedger{}, columns: map[merge.Name]typemap.Schema{}, loads: map[merge.Name][]Load{}}
}

func (m *memory) Ledger(name merge.Name, loadID string) (ledgersql.Head, []ledgersql.Entry, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if l := m.ledgers[name]; l != nil {
		return l.head, slices.Clone(l.entries[loadID]), true
	}
	return ledgersql.Head{}, nil, false
}

func (m *memory) Record(loads []call.Recorded) (err error) {
	rows := make([][]typemap.Row, len(loads))
	for i, load := range loads {
		if load.Rows == nil {
			continue
		}
		if rows[i], err = readStaged(&m.store, load.Rows); err != nil {
			return err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, load := range loads {
		m.keepEntry(load)
		if load.Rows != nil {
			m.keepColumns(load)
		}
		if load.Entry.Kind != string(merge.KindWatermark) {
			m.keepRows(load, rows[i])
		}
	}
	return nil
}

func (m *memory) Highest(staged *stage.Manifest, column string, limit watermark.Mark) (highest watermark.Mark, _ error) {
	rows, err := readStaged(&m.store, staged)
	place := staged.Schema.Index(column)
	for _, row := range rows {
		if mark := watermark.Of(row[place]); !limit.Before(mark) {
			highest = highest.Advance(mark)
		}
	}
	return highest, err
}

func (m *memory) keepEntry(load call.Recorded) {
	if m.ledgers[load.Ledger] == nil {
		m.ledgers[load.Ledger] = &recordedLedger{entries: map[string][]ledgersql.Entry{}}
	}
	l, id := m.ledgers[load.Ledger], load.Entry.LoadID
	l.head, l.entries[id] = load.Head, append(l.entries[id], load.Entry)
}

// keepColumns lets later loads meet the table's contract, and infer from its columns.
func (m *memory) keepColumns(load call.Recorded) {
	columns := m.columns[load.Table]
	for _, c := range load.Columns {
		if i := columns.Index(c.Name); i >= 0 {
			columns[i].Type = c.Type
		} else {
			columns = append(columns, c)
		}
	}
	m.columns[load.Table] = columns
}

func (m *memory) keepRows(part call.Recorded, rows []typemap.Row) {
	loads := m.loads[part.Table]
	i := slices.IndexFunc(loads, func(l Load) bool { return l.ID == part.Entry.LoadID })
	if i < 0 {
		i, loads = len(loads), append(loads, Load{ID: part.Entry.LoadID, Since: part.Since, rows: &stagedRows{dialect: m.dialect}})
	}
	loads[i].Watermark, _ = watermark.Parse(part.Entry.Watermark) // written by Mark.String
	loads[i].Rejected += part.Entry.Counts.Rejected
	loads[i].rows, m.loads[part.Table] = loads[i].rows.with(part, rows), loads
}

func (m *memory) loadsOf(table merge.Name) []Load {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.loads[table])
}

func (m *memory) Store() stage.Store { return &m.store }

func (m *memory) Describe(_ context.Context, name merge.Name) (info driver.TableInfo, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.columns[name] == nil {
		return info, fmt.Errorf("%w: %s", driver.ErrNotFound, name)
	}
	for _, c := range m.columns[name] {
		sqlType, _ := m.dialect.SQLType(c.Type) // a load has been checked with it
		info.Columns = append(info.Columns, typemap.StoredColumn{Name: c.Name, Type: c.Type, SQLType: sqlType})
	}
	return info, nil
}

func errNoSQL() error {
	return fmt.Errorf("%w: a Recorder runs no SQL: test this on duckdb.InMemory", errors.ErrUnsupported)
}

func (*memory) Load(context.Context, driver.Staging) (driver.Loaded, error) {
	return driver.Loaded{}, errNoSQL()
}

func (*memory) Query(context.Context, merge.Query) iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) { yield(nil, errNoSQL()) }
}

func (*memory) Exec(context.Context, merge.Statement) error { return errNoSQL() }

// Commit discards audit records, so that a pipeline which keeps them needs no change.
func (*memory) Commit(_ context.Context, statements []merge.Statement) error {
	if slices.ContainsFunc(statements, func(s merge.Statement) bool { return s.Step != audit.Step }) {
		return fmt.Errorf("%w: %w", driver.ErrRolledBack, errNoSQL())
	}
	return nil
}

func (*memory) Close(context.Context) error { return nil }
