package merge

import (
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// Under SoftDelete, a row that a snapshot flagged looks like one that the source deleted,
// yet only the first may return at an older version. So the snapshot leaves a mark: a
// row in the tombstone table whose version is NULL, and which as a tombstone bars
// nothing. Its time is NULL too, so that it lasts until a batch holds the key again.

// markColumn carries isMarked from the source of a MERGE to its conditions.
const markColumn = reservedPrefix + "marked"

// writesMarks reports whether the load is a snapshot that leaves marks. Without a
// version any row replaces a flagged one, so none are needed.
func (u upserter) writesMarks() bool {
	return u.soft() && u.version != nil && u.spec.PerLoad.Snapshot != nil
}

// isMarked is true where the joined tombstone is a mark. It is empty if there can be none.
func (u upserter) isMarked(s scope) string {
	if !u.soft() || !u.consultsTombstones(s) {
		return ""
	}
	return "(" + u.ref(tombstone, u.key[0]) + " IS NOT NULL AND " + u.ref(tombstone, u.version[0]) + " IS NULL)"
}

// revives is true where a live row meets a stored one that a snapshot flagged.
func (u upserter) revives(marked string) string {
	return sqltext.When(marked != "", "("+sqltext.And(marked, u.isDelete(stored), "NOT "+u.isDelete(staged))+")")
}

// keysToMark selects the keys that the snapshot lacks. One with a NULL could never return.
func (u upserter) keysToMark(s scope) string {
	present := sqltext.Each(u.key, func(c typemap.Column) string { return u.ref(stored, c) + " IS NOT NULL" })
	return sqltext.Lines("SELECT DISTINCT "+u.refs(stored, u.key), u.fromTarget(s, nil), "WHERE "+sqltext.And(u.absentFromBatch(s), sqltext.And(present...)))
}

// writeMarks must run before the rows are flagged. A mark takes the place of a tombstone
// that the key may have from a time of hard deletes.
func (u upserter) writeMarks(s scope, t *tally) []Statement {
	if !u.writesMarks() {
		return nil
	}
	cleared := sqltext.Each(append(u.version.Names(), deletedAtColumn), func(name string) string { return u.sql.Ident(name) + " = NULL" })
	sql := sqltext.Lines(
		"MERGE INTO "+u.table(u.tombstoneTable())+" AS "+tombstone,
		"USING "+sqltext.Subquery(u.keysToMark(s), staged),
		"ON "+u.equal(tombstone, u.key),
		"WHEN MATCHED THEN UPDATE SET "+sqltext.List(cleared...),
		"WHEN NOT MATCHED THEN INSERT ("+u.idents(u.key)+") VALUES ("+u.refs(staged, u.key)+")")
	return t.assert(StepTombstones, sql, func(t *tally) int64 { return t.marks })
}

// removeMarks drops the mark of each key in the batch: the key is live again, or the
// source itself has deleted it.
func (u upserter) removeMarks(s scope, t *tally) []Statement {
	marked := u.isMarked(s)
	if marked == "" {
		return nil
	}
	sql := sqltext.Lines(
		"DELETE FROM "+u.table(u.tombstoneTable())+" AS "+tombstone,
		"WHERE "+marked+" AND EXISTS (SELECT 1 "+u.fromStaging(s)+" WHERE "+u.equal(tombstone, u.key)+")")
	return t.assert(StepTombstones, sql, func(t *tally) int64 { return t.tombstones })
}
