package merge

import (
	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// The tombstone table holds each hard-deleted key with its highest deleted
// version, or for a history with every one. It also holds a snapshot's marks. It has
// no partitions, so no filter can hide a row. Its format version is the ledger's.
const tombstoneRole = "tombstones"

const deletedAtColumn = sqltext.BuriedAtColumn

// deletedAt is NULL, and so never expires, for a batch without a time.
func (b *Builder) deletedAt(s scope) (name, value string) {
	if s.Now.IsZero() {
		return b.sql.Ident(deletedAtColumn), b.sql.Cast("NULL", typemap.Type{Kind: typemap.Timestamp})
	}
	return b.sql.Ident(deletedAtColumn), b.sql.Literal(typemap.TimestampValue(s.Now))
}

func (b *Builder) tombstoneTable() Name {
	return b.bookkeepingTable(tombstoneRole + b.state.TombstoneSuffix)
}

// writesTombstones reports whether a batch can write tombstones or a snapshot's marks. The summary may be nil.
func (b *Builder) writesTombstones(s *summary.Summary) bool {
	return b.recordsDeletes(s) || b.traits.writesMarks
}

// recordsDeletes reports whether a batch may hold hard deletes that leave tombstones.
func (b *Builder) recordsDeletes(s *summary.Summary) bool {
	return b.hardDelete != nil && b.version != nil && (s == nil || s.Deletes > 0)
}

// CreateTombstones returns the statements that create the tombstone table if it does not exist.
// A mode with a Version and a HardDelete column keeps each deleted key there.
func (b *Builder) CreateTombstones() []Statement {
	columns := union(b.key, b.version, typemap.Schema{column(deletedAtColumn, typemap.Timestamp)})
	for i, c := range columns {
		columns[i].Required = has(b.key, c) // a snapshot's mark has no version
	}
	return b.createTable(b.tombstoneTable(), sqltext.Table{
		Path: b.table(b.tombstoneTable()), Columns: columns, Cluster: b.sql.ClusterIfFree(b.idents(clusterable(b.key))),
		Expires: sqltext.Never(), TableOptions: b.tableOptions().ForBookkeeping(),
	})
}

// consultsTombstones holds even for a spec without deletes, once another load
// has left tombstones.
func (b *Builder) consultsTombstones(s scope) bool {
	return b.version != nil && (s.Tombstones || b.writesTombstones(s.Summary))
}

// countsTombstones is true where the classifying query would show that someone has emptied their table. No warehouse bills for such a count.
func (b *Builder) countsTombstones(s scope) bool {
	return s.Written != nil && s.Tombstones && b.version != nil
}

func (s *survey) Tombstones() (before, leastAfter int64, counted bool) {
	t := s.tally
	switch {
	case t == nil || t.rows == 0 || !s.b.countsTombstones(s.scope):
		return 0, 0, false
	case s.b.hardDelete == nil: // the batch can only remove a snapshot's marks
		return t.storedTombstones, t.storedTombstones - t.tombstones, true
	}
	return t.storedTombstones, max(t.storedTombstones, t.tombstones), true
}

func (u upserter) joinTombstones(s scope) string {
	return sqltext.When(u.consultsTombstones(s), "LEFT JOIN "+u.table(u.tombstoneTable())+" AS "+tombstone+" ON "+u.equal(tombstone, u.key))
}

// newerThanTombstone is true where the staged row has no tombstone, or an older one.
func (u upserter) newerThanTombstone(s scope) string {
	return sqltext.When(u.consultsTombstones(s), u.versionIs(">"+sqltext.When(u.spec.PerLoad.Repair, "="), tombstone))
}

// writeTombstones records each winning delete, even one that lost to a newer stored row:
// that it happened stays true, and the target need not be read again.
func (u upserter) writeTombstones(s scope, t *tally) []Statement {
	if !u.recordsDeletes(s.Summary) {
		return nil
	}
	columns := union(u.key, u.version)
	deletes := sqltext.Lines(
		"SELECT "+u.refs(staged, columns),
		"FROM "+sqltext.Subquery(u.winners(s, union(columns, u.flag), false), staged),
		"WHERE "+u.isHardDelete())
	assignments := sqltext.Each(u.version, func(c typemap.Column) string { return u.ident(c) + " = " + u.ref(staged, c) })
	at, now := u.deletedAt(s)
	sql := sqltext.Lines(
		"MERGE INTO "+u.table(u.tombstoneTable())+" AS "+tombstone,
		"USING "+sqltext.Subquery(deletes, staged),
		"ON "+u.equal(tombstone, u.key),
		"WHEN MATCHED AND "+u.newerThanTombstone(s)+" THEN UPDATE SET "+sqltext.List(sqltext.List(assignments...), at+" = "+now),
		"WHEN NOT MATCHED THEN INSERT ("+sqltext.List(u.idents(columns), at)+") VALUES ("+sqltext.List(u.refs(staged, columns), now)+")")
	return t.assert(StepTombstones, sql, func(t *tally) int64 { return t.tombstones })
}
