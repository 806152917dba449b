package merge

import (
	"slices"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// ChangedKeys is as in loadsql.Survey.
func (s *survey) ChangedKeys() (Query, bool) {
	u, isUpsert := s.b.strategy.(upserter)
	if !isUpsert {
		return Query{}, false
	}
	scope := s.scope
	scope.beforeAlter = true
	return u.changedKeys(scope), true
}

func (u upserter) changedKeys(s scope) Query {
	const absent = "_t._lf_found IS NULL"
	read := union(u.key, u.version, u.flag, u.compared())
	returns := absent
	if u.soft() {
		returns += " OR " + sqltext.And(u.isDelete(stored), "NOT "+u.isDelete(staged))
	}
	changes := []string{sqltext.And(absent, sqltext.Clause("NOT", u.isHardDelete()))}
	for _, change := range []string{u.removes(), u.replaces(s, u.isMarked(s))} {
		changes = append(changes, sqltext.When(change != "", sqltext.And(storedRowFound, change)))
	}

	q := Query{Step: StepCheck}
	var selected []string
	for _, c := range u.key {
		selected = append(selected, u.sql.Readable(u.ref(staged, c), c.Type))
		q.Columns = append(q.Columns, c.Type)
	}
	for _, condition := range []string{returns, sqltext.Join([]string{absent, u.isNewer()}, " OR ")} {
		selected = append(selected, "COALESCE("+condition+", FALSE)")
		q.Columns = append(q.Columns, typemap.Type{Kind: typemap.Bool})
	}
	q.SQL = sqltext.Lines(
		"SELECT "+sqltext.List(selected...),
		"FROM "+sqltext.Subquery(u.winners(s, read, false), staged),
		u.joinStored(s, without(read, u.hardDelete)),
		u.joinTombstones(s),
		"WHERE "+sqltext.And(u.newerThanTombstone(s), "("+sqltext.Join(changes, " OR ")+")"))
	return q
}

// isNewer is true where a staged row is later than the stored one by its version, or else by its cursor. It is empty if neither can tell.
func (u upserter) isNewer() string {
	switch {
	case u.version != nil:
		return u.versionIs(">", stored)
	case u.cursor != nil && has(u.updated, u.cursor[0]) && slices.Contains(orderedKinds(), u.cursor[0].Type.Kind):
		return u.ref(staged, u.cursor[0]) + " > " + u.ref(stored, u.cursor[0])
	}
	return ""
}
