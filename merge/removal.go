package merge

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/landfall/landfall/typemap"
)

// Removal is a set of rows to count, and then to delete under that count.
type Removal struct {
	Table Name
	from  string
}

// Count returns the query for how many rows there are.
func (r Removal) Count() Query { return countQuery(StepCensus, r.from) }

// Delete returns the statement that deletes them.
func (r Removal) Delete(rows int64) Statement {
	return Statement{Step: StepRemove, SQL: "DELETE " + r.from, Asserted: true, Affects: rows}
}

func (b *Builder) removal(table Name, condition string) Removal {
	if table == b.spec.Target {
		condition = and(b.partitionFilter(nil), condition)
	}
	return Removal{Table: table, from: "FROM " + b.table(table) + " AS " + stored + "\nWHERE " + cmp.Or(condition, "TRUE")}
}

func (b *Builder) is(column string, v typemap.Value) string {
	return stored + "." + b.sql.Ident(column) + " = " + b.sql.Literal(v)
}

// RowsOfLoad returns what a load added to the target and to its rejects.
func (b *Builder) RowsOfLoad(loadID string) ([]Removal, error) {
	if _, appends := b.strategy.(appender); !appends {
		return nil, errors.New("only an append or a raw load can be undone, as the other modes overwrite rows: send a repair")
	}
	id := typemap.StringValue(loadID)
	return []Removal{b.removal(b.spec.Target, b.is(loadIDColumn, id)), b.removal(b.sibling(rejectRole), b.is("load_id", id))}, nil
}

// RowsOfKey returns a key's rows in the target, its rejects and its tombstones. The
// key has a value for each of the mode's key columns.
func (b *Builder) RowsOfKey(key typemap.Row) ([]Removal, error) {
	columns := b.entityKey()
	if len(columns) == 0 {
		return nil, errors.New("the table's mode has no key")
	}
	key, err := b.fitKey(key)
	if err != nil {
		return nil, fmt.Errorf("the key is %s: %w", list(columns.Names()...), err)
	}
	var condition string
	for i, c := range columns {
		condition = and(condition, b.is(c.Name, key[i]))
	}
	return []Removal{
		b.removal(b.spec.Target, condition), b.removal(b.sibling(rejectRole), b.is("row_key", keyText(key))), b.removal(b.tombstoneTable(), condition),
	}, nil
}

// AllTombstones returns every tombstone.
func (b *Builder) AllTombstones() Removal { return b.removal(b.tombstoneTable(), "") }

// TombstonesBefore returns those written before a time. It reports false for a
// history, whose intervals end at them.
func (b *Builder) TombstonesBefore(t time.Time) (Removal, bool) {
	return b.removal(b.tombstoneTable(), b.sql.Ident(buriedAtColumn)+" < "+b.sql.Literal(typemap.TimestampValue(t))), !b.scattered
}

// Before returns the entries up to the last one committed before a time. Going by
// sequence, it never keeps a load and drops its undo, whatever the writers' clocks said.
func (l Ledger) Before(t time.Time) Removal {
	q := l.sql.Ident
	entries := fmt.Sprintf("FROM %s WHERE %s = %d", l.table(), q("slot"), entrySlot)
	return Removal{Table: l.name, from: fmt.Sprintf("%[1]s AND %[2]s <= (\n  SELECT MAX(%[2]s) %[1]s AND %[3]s < %[4]s)",
		entries, q("seq"), q("committed_at"), l.sql.Literal(typemap.TimestampValue(t)))}
}

// Before returns the rows from before a time. A match narrows them.
func (j Journal) Before(t time.Time, match Match) Removal {
	return Removal{Table: j.Name, from: "FROM " + j.table() + " WHERE " + and(j.stamp()+" < "+j.sql().Literal(typemap.TimestampValue(t)), j.matching(match))}
}
