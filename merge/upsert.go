package merge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// Upsert keeps one row for each key: the one with the highest version.
//
// Within a batch, of rows with one version a delete wins, and then the later
// row. Across batches the stored row stays, unless the incoming one is a delete.
type Upsert struct {
	// Key names the columns that identify a row. They are never NULL.
	Key []string
	// Version names the columns, most significant first, that order a key's rows.
	// They are never NULL in a batch; a stored NULL sorts lowest. With no version
	// the later load wins, and a row that has not changed is not rewritten.
	Version []string
	// Update names the columns that a newer row changes, beside the version and a
	// SoftDelete flag. The others keep the values that the key was inserted with.
	// The default is all of them.
	Update []string
	// HardDelete names a bool column that is true to remove the row. The column is
	// not stored, and a delete needs only its key and version. A tombstone keeps
	// that version, so that a late older row cannot bring the key back.
	HardDelete string
	// SoftDelete names a bool column that is true to mark the row as deleted. The
	// row is stored like any other.
	SoftDelete string
	// IncomingWinsTies lets a changed row replace a stored one of the same version.
	// The result then depends on the order of loads.
	IncomingWinsTies bool
}

type upserter struct {
	*Builder
	flag         typemap.Schema // the delete column, hard or soft
	updated      typemap.Schema
	partial      typemap.Schema
	incomingWins bool
	mode         Upsert
}

func (m Upsert) configure(b *Builder) (strategy, error) {
	if len(m.Key) == 0 {
		return nil, errors.New("upsert: name a key")
	}
	if m.HardDelete != "" && m.SoftDelete != "" {
		return nil, errors.New("upsert: name at most one of HardDelete and SoftDelete")
	}
	u := upserter{Builder: b, mode: m, incomingWins: m.IncomingWinsTies || b.spec.PerLoad.Repair}
	var keyErr, versionErr, flagErr error
	b.key, keyErr = b.columns("key", m.Key, comparableKinds()...)
	b.version, versionErr = b.columns("version", m.Version, comparableKinds()...)
	u.flag, flagErr = b.optionalColumn("delete", cmp.Or(m.HardDelete, m.SoftDelete), typemap.Bool)
	if err := errors.Join(keyErr, versionErr, flagErr); err != nil {
		return nil, err
	}
	if len(union(b.key, b.version, u.flag)) < len(b.key)+len(b.version)+len(u.flag) {
		return nil, errors.New("upsert: a column can be only one of key, version and delete flag")
	}
	if m.HardDelete != "" {
		b.hardDelete, b.stored = u.flag, without(b.stored, u.flag)
	}
	u.updated = without(b.stored, b.key)
	if m.Update != nil {
		chosen, err := b.lookUp("update", m.Update)
		if err != nil {
			return nil, err
		}
		if len(without(chosen, u.updated)) > 0 {
			return nil, errors.New("update: a key or a hard delete's flag cannot be updated")
		}
		u.updated = without(union(chosen, b.version, u.flag), b.hardDelete)
	}
	u.partial = filtered(b.stored, func(c typemap.Column) bool { return c.Partial })
	b.bounded = leadingOrdered(b.key)
	return u, nil
}

func (u upserter) describe() traits {
	return traits{
		key: u.key, unique: u.key, compared: u.compared(), rising: u.risingColumn(), incremental: true, idempotent: true,
		commutes:    u.version != nil && !u.incomingWins && len(u.partial) == 0 && u.spec.PerLoad.Snapshot == nil,
		writesMarks: u.writesMarks(), allowsBackfill: true, allowsRepair: true, allowsSnapshot: true,
	}
}

// compared lists the columns that decide, where the versions cannot, whether a row is replaced.
func (u upserter) compared() typemap.Schema {
	if u.version == nil || u.incomingWins {
		return u.updated
	}
	return nil
}

func (upserter) checkBatch(*summary.Summary) error { return nil }

func (u upserter) define() tabledef.Definition {
	d := tabledef.Definition{Mode: "upsert", SoftDelete: sqltext.When(u.soft(), optionalName(u.flag)), IncomingWinsTies: u.mode.IncomingWinsTies}
	if len(u.key)+len(u.updated) < len(u.stored) {
		d.Update = sortedNames(u.updated)
	}
	return d
}

func (u upserter) soft() bool { return u.flag != nil && u.hardDelete == nil }

// isDelete is true where the aliased row is a delete.
func (u upserter) isDelete(alias string) string { return u.isSet(alias, u.flag) }

// isHardDelete is true where the staged row is a hard delete.
func (u upserter) isHardDelete() string { return sqltext.When(u.hardDelete != nil, u.isDelete(staged)) }

// differs is true where an update would change the stored row.
func (u upserter) differs() string {
	tests := sqltext.Each(u.updated, func(c typemap.Column) string {
		return "(" + sqltext.And(sqltext.When(c.Partial, "NOT "+u.ref(staged, u.unchangedFlag(c))), u.distinct(c)) + ")"
	})
	return "(" + cmp.Or(sqltext.Join(tests, " OR "), "FALSE") + ")"
}

// removes is true where a hard delete beats the stored row.
func (u upserter) removes() string {
	return sqltext.When(u.hardDelete != nil, sqltext.And(u.isHardDelete(), u.versionIs(">=", stored)))
}

// replaces is true where any other staged row beats the stored row. The argument is
// the test for a snapshot's mark, if there can be one.
func (u upserter) replaces(s scope, marked string) string {
	live, differs := sqltext.Clause("NOT", u.isHardDelete()), u.differs()
	if u.reinserts(s) {
		differs = "(" + differs + " OR " + reinserted + ")"
	}
	if u.version == nil {
		return sqltext.And(live, differs)
	}
	return sqltext.And(live, u.beatsStored(differs, marked))
}

// beatsStored is true where a staged row that is no hard delete takes precedence over the
// stored row. Where a tie goes to the incoming row, it does so if differs is true.
func (u upserter) beatsStored(differs, marked string) string {
	newer, tie := u.versionIs(">", stored), u.winsTie(differs)
	others := sqltext.Join([]string{sqltext.When(tie != "", "("+sqltext.And(u.equal(stored, u.version), tie)+")"), u.revives(marked)}, " OR ")
	if others == "" {
		return newer
	}
	return "(" + newer + " OR " + others + ")"
}

// winsTie is empty if the stored row wins every tie.
func (u upserter) winsTie(differs string) string {
	switch soft := u.soft(); {
	case u.spec.PerLoad.Repair:
		return differs
	case soft && u.spec.PerLoad.Snapshot != nil: // the whole source says best whether a key is there
		return "(" + sqltext.Join([]string{u.isDelete(staged) + " <> " + u.isDelete(stored), sqltext.When(u.incomingWins, differs)}, " OR ") + ")"
	case soft && u.incomingWins:
		return sqltext.And(differs, "("+u.isDelete(staged)+" OR NOT "+u.isDelete(stored)+")")
	case soft:
		return sqltext.And(u.isDelete(staged), "NOT "+u.isDelete(stored))
	}
	return sqltext.When(u.incomingWins, differs)
}

// classify must reach the verdicts that apply acts on, so both are built from
// the same conditions.
func (u upserter) classify(s scope) string {
	read := union(u.key, u.version, u.flag, u.compared())
	if u.watchesMoves() {
		read = union(read, u.partition)
	}
	columns := verdictColumns{
		action:    u.action(s),
		rows:      "_s._lf_rows",
		found:     storedRowFound,
		tombstone: cmp.Or(sqltext.When(u.recordsDeletes(s.Summary), sqltext.And(u.isHardDelete(), u.newerThanTombstone(s))), u.isMarked(s), "FALSE"),
		deletes:   cmp.Or(u.isHardDelete(), "FALSE"),
	}
	if u.prunes() {
		columns.partition = u.ref(stored, u.partition[0])
	}
	if len(u.watched(s)) > 0 {
		columns.rising = u.risingValue()
	}
	return u.verdicts(s, columns, sqltext.Lines(
		"FROM "+sqltext.Subquery(u.winners(s, union(read, u.watched(s)), true), staged),
		u.joinStored(s, union(without(read, u.hardDelete), u.partition)),
		u.joinTombstones(s)))
}

// joinStored joins the staged rows to some columns of the stored ones.
func (u upserter) joinStored(s scope, columns typemap.Schema) string {
	current := sqltext.Lines(
		"SELECT "+u.refs(stored, columns)+", 1 AS _lf_found",
		u.fromTarget(s, s.partitions),
		sqltext.Clause("WHERE", u.targetFilter(s)))
	return "LEFT JOIN " + sqltext.Subquery(current, stored) + " ON " + u.equal(stored, u.key)
}

func (u upserter) action(s scope) string {
	const absent = "_t._lf_found IS NULL"
	losesToTombstone := sqltext.Clause("NOT", u.newerThanTombstone(s))
	isDelete, replaces := u.isDelete(staged), u.replaces(s, u.isMarked(s))
	hard, soft := u.hardDelete != nil, u.soft()
	absentDelete, otherwise := tombstoned, stale
	if u.version == nil {
		absentDelete, otherwise = duplicate, duplicate
	}
	var moves string
	if u.watchesMoves() {
		moves = sqltext.And(u.movesFrom(u.ref(stored, u.partition[0])), sqltext.Clause("NOT", u.isHardDelete()))
	}
	return caseOf([]branch{
		{moves, moved},
		{sqltext.When(losesToTombstone != "" && hard, sqltext.And(losesToTombstone, isDelete, u.equal(tombstone, u.version))), duplicate},
		{losesToTombstone, stale},
		{sqltext.When(hard, sqltext.And(absent, isDelete)), absentDelete},
		{sqltext.When(soft, sqltext.And(absent, isDelete)), deleted},
		{u.mayUndoDelete(s, absent), undeletes},
		{absent, inserted},
		{u.removes(), deleted},
		{sqltext.When(soft, sqltext.And(isDelete, replaces)), deleted},
		{replaces, updated},
		{sqltext.When(soft, sqltext.And(u.isDelete(stored), "NOT "+isDelete)), stale},
		{u.equal(stored, u.version), duplicate},
	}, otherwise)
}

// afterUpdate is the value of a column in a stored row that a staged one replaces.
func (u upserter) afterUpdate(s scope, c typemap.Column) string {
	switch incoming, kept := u.ref(staged, c), u.ref(stored, c); {
	case has(u.updated, c) && c.Partial:
		return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", u.ref(staged, u.unchangedFlag(c)), kept, incoming)
	case has(u.updated, c):
		return incoming
	case u.reinserts(s):
		return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", reinserted, incoming, kept)
	default:
		return kept
	}
}

func (u upserter) identity() typemap.Schema { return u.key }

// written must pick the rows that apply changes, and in a repair those that it confirms, so both are built from the same conditions.
func (u upserter) written(s scope, columns typemap.Schema) string {
	read := union(u.key, u.version, u.flag, u.compared(), columns)
	values := sqltext.Each(columns, func(c typemap.Column) string {
		removed := sqltext.When(u.hardDelete != nil, "WHEN "+u.isHardDelete()+" THEN NULL ")
		return fmt.Sprintf("CASE %sWHEN %s THEN %s ELSE %s END AS %s", removed, storedRowFound, u.afterUpdate(s, c), u.ref(staged, c), u.ident(c))
	})
	var repairs string
	if u.spec.PerLoad.Repair { // a row that is right may have children that are not
		repairs = cmp.Or(u.equal(stored, u.version), "TRUE")
	}
	changes := sqltext.Join([]string{"_t._lf_found IS NULL", u.removes(), u.replaces(s, u.isMarked(s)), repairs}, " OR ")
	return sqltext.Lines(
		"SELECT "+sqltext.List(u.refs(staged, u.key), sqltext.List(values...)),
		"FROM "+sqltext.Subquery(u.winners(s, read, false), staged),
		u.joinStored(s, without(read, u.hardDelete)),
		u.joinTombstones(s),
		"WHERE "+sqltext.And(u.newerThanTombstone(s), "("+changes+")"))
}

func (u upserter) apply(s scope, t *tally) []Statement {
	source, marked := u.winners(s, u.spec.Schema, false), u.isMarked(s)
	if survives := u.newerThanTombstone(s); survives != "" {
		source = sqltext.Lines("SELECT "+sqltext.List("_s.*", sqltext.When(marked != "", marked+" AS "+markColumn)), "FROM "+sqltext.Subquery(source, staged), u.joinTombstones(s), "WHERE "+survives)
	}
	assigned := u.updated
	if u.reinserts(s) {
		assigned = union(assigned, u.insertOnly())
	}
	assignments := sqltext.Each(assigned, func(c typemap.Column) string { return u.ident(c) + " = " + u.afterUpdate(s, c) })
	replaces := u.replaces(s, sqltext.When(marked != "", staged+"."+markColumn))
	columns, values := u.insertion(s, func(c typemap.Column) string { return u.ref(staged, c) })
	sql := sqltext.Lines(
		"MERGE INTO "+u.target()+" AS "+stored,
		"USING "+sqltext.Subquery(source, staged),
		"ON "+u.equal(stored, u.key),
		sqltext.Clause("  AND", u.targetFilter(s)),
		sqltext.When(u.hardDelete != nil, "WHEN MATCHED AND "+u.removes()+" THEN DELETE"),
		sqltext.When(len(assignments) > 0, "WHEN MATCHED AND "+replaces+" THEN\n  UPDATE SET "+sqltext.List(append(assignments, u.restamp(s))...)),
		"WHEN "+sqltext.And("NOT MATCHED", sqltext.Clause("NOT", u.isHardDelete()))+" THEN",
		"  INSERT ("+columns+")",
		"  VALUES ("+values+")")
	return slices.Concat(
		u.writeMarks(s, t), u.removeAbsent(s, t),
		t.assert(StepApply, sql, (*tally).changed),
		u.writeTombstones(s, t), u.removeMarks(s, t))
}
