package merge

import (
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// Append adds rows and never changes one. Each is stamped with _load_id.
//
// An incremental read returns some rows twice, so with a cursor column a row
// has an identity, and is added only if the target lacks it: its Key and cursor
// value, or with no Key a hash of all its values, kept in _row_hash. Rows that
// are alike in every value are all kept, as many as one batch holds.
type Append struct {
	// Key names the columns that identify a row. With no cursor, a key is added once.
	Key []string
}

type appender struct {
	*Builder
	declared typemap.Schema // the key without the cursor
	hashed   bool
}

func (m Append) configure(b *Builder) (strategy, error) { return newAppender(b, m.Key) }

func newAppender(b *Builder, keyNames []string) (appender, error) {
	if b.spec.KeepNullCursors {
		return appender{}, errors.New("append: Cursor.KeepNulls cannot hold in an Append or Raw, where the cursor is part of a row's identity, like a Key")
	}
	key, err := b.columns("key", keyNames, comparableKinds()...)
	if err := errors.Join(err, b.refusePartial()); err != nil {
		return appender{}, err
	}
	b.bounded = union(b.cursor, leadingOrdered(key))
	a := appender{Builder: b, declared: key}
	if key != nil {
		b.key = union(key, b.cursor)
	} else if b.cursor != nil {
		a.hashed, b.key = true, typemap.Schema{column(rowHashColumn, typemap.String)}
		b.stored = union(b.stored, b.key)
		if b.lists != nil { // rows that are alike share a hash
			b.rowID = typemap.Schema{column(rowIDColumn, typemap.String)}
			b.stored = append(b.stored, b.rowID...)
		}
	}
	return a, nil
}

// leadingOrdered returns a key's first column, if bounds on it can be trusted.
func leadingOrdered(key typemap.Schema) typemap.Schema {
	return filtered(key[:min(len(key), 1)], func(c typemap.Column) bool { return slices.Contains(orderedKinds(), c.Type.Kind) })
}

func (a appender) describe() traits {
	t := traits{key: a.declared, hashed: a.hashed, appends: true, incremental: true, commutes: true, idempotent: a.key != nil, allowsBackfill: true}
	if !a.hashed {
		t.unique = a.key
	}
	return t
}

func (appender) define() tabledef.Definition { return tabledef.Definition{Mode: "append"} }

func (appender) checkBatch(*summary.Summary) error { return nil }

func (appender) removals(scope) removals { return removals{} }

// storedCounts selects each identity in the target with _lf_found, its number of rows.
func (a appender) storedCounts(s scope) string {
	var partition string
	if a.prunes() {
		partition = "MIN(" + a.ref(stored, a.partition[0]) + ") AS _lf_home"
	}
	otherLoads := sqltext.When(a.hashed && s.ContinuesLoad, stored+"."+a.sql.Ident(loadIDColumn)+" IS DISTINCT FROM "+a.sql.String(s.LoadID))
	return sqltext.Lines(
		"SELECT "+sqltext.List(a.refs(stored, a.key), "COUNT(*) AS _lf_found", partition),
		a.fromTarget(s, s.partitions),
		sqltext.Clause("WHERE", sqltext.And(a.targetFilter(s), otherLoads, a.notOfOtherFeeds(s))),
		"GROUP BY "+a.refs(stored, a.key))
}

// newRows joins each staged row, numbered among its like, to the count of its
// like in the target. It returns that FROM clause, and the test for a new row.
func (a appender) newRows(s scope, columns typemap.Schema) (from, isNew string) {
	if older := a.olderHashesOf(s.Summary); len(older) > 0 {
		return a.pairedByHash(s, columns, older), "_s._lf_match IS NULL"
	}
	numbered := sqltext.Lines(
		"SELECT "+a.refs(staged, columns)+",",
		fmt.Sprintf("  ROW_NUMBER() OVER (PARTITION BY %s ORDER BY %s) AS _lf_nth", a.refs(staged, a.key), a.position()),
		a.fromStaging(s))
	from = sqltext.Lines("FROM "+sqltext.Subquery(numbered, staged), "LEFT JOIN "+sqltext.Subquery(a.storedCounts(s), stored)+" ON "+a.equal(stored, a.key))
	if a.hashed {
		return from, "_s._lf_nth > COALESCE(_t._lf_found, 0)"
	}
	return from, "_s._lf_nth = 1 AND _t._lf_found IS NULL"
}

func (a appender) classify(s scope) string {
	if a.key == nil {
		return ""
	}
	read, moves := a.key, ""
	if a.watchesMoves() {
		read, moves = union(a.key, a.partition), a.movesFrom("_t._lf_home")
	}
	from, isNew := a.newRows(s, read)
	columns := verdictColumns{
		action: caseOf([]branch{{moves, moved}, {isNew, inserted}}, duplicate),
		rows:   "1", tombstone: "FALSE", deletes: "FALSE",
		found: storedRowFound, partition: "_t._lf_home",
	}
	if a.prunes() && len(a.olderHashesOf(s.Summary)) > 0 {
		// A hashed row is in a partition that the batch names, so there is none to report.
		columns.found, columns.partition = "FALSE", a.sql.Cast("NULL", a.partition[0].Type)
	}
	return a.verdicts(s, columns, from)
}

func (a appender) identity() typemap.Schema {
	if a.hashed {
		return a.rowID
	}
	return a.key
}

func (a appender) written(s scope, columns typemap.Schema) string {
	columns = union(a.identity(), columns)
	from, isNew := a.newRows(s, union(a.key, columns))
	return sqltext.Lines("SELECT "+a.refs(staged, columns), from, "WHERE "+isNew)
}

func (a appender) apply(s scope, t *tally) []Statement {
	from, isNew := a.fromStaging(s), ""
	if a.key != nil {
		from, isNew = a.newRows(s, a.StagingSchema())
	}
	return t.assert(StepApply, a.insertStaged(s, sqltext.Lines(from, sqltext.Clause("WHERE", isNew))), (*tally).changed)
}
