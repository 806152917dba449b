package upkeep

import (
	"slices"
	"time"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// ColumnValues are some values of a column, none of them NULL.
type ColumnValues struct {
	typemap.Column
	Values []typemap.Value
}

// ValueMatch is the rows that have one of the values in one of the columns.
type ValueMatch []ColumnValues

func (t Target) meets(table string, m ValueMatch) string {
	return "(" + sqltext.Join(sqltext.Each(m, func(c ColumnValues) string {
		return table + "." + t.sql.Ident(c.Name) + " IN (" + sqltext.List(sqltext.Each(c.Values, t.sql.Literal)...) + ")"
	}), " OR ") + ")"
}

// RowsOfMatch removes the matching rows, and the other rows of their keys.
func (t Target) RowsOfMatch(m ValueMatch) Edit {
	if len(t.layout.Unique) > len(t.layout.Key) && len(t.layout.Key) > 0 {
		return t.removal(t.spec.Target, t.inTarget(t.meets(otherAlias, m)))
	}
	return t.removal(t.spec.Target, t.meets(alias, m))
}

// RowsOfMatch removes the children of [Target.RowsOfMatch]. It must come before that.
func (c Child) RowsOfMatch(m ValueMatch) Edit {
	key := c.parent.layout.Key
	return c.own.removal(c.Name, c.hasParentBy(func(name string) bool { return len(key) == 0 || key.Index(name) >= 0 }, c.parent.meets(otherAlias, m)))
}

// KeysOfMatch returns the query for the keys of the matching rows.
func (t Target) KeysOfMatch(m ValueMatch) merge.Query {
	q := selectFrom(t.spec.Dialect, t.spec.Target, t.layout.Key)
	q.Step, q.SQL = merge.StepCount, sqltext.Lines(q.SQL, t.where(t.spec.Target, t.meets(alias, m)))
	return q
}

// SpellKey is [Target.KeyText] for the values of the key alone.
func (t Target) SpellKey(key typemap.Row) string { return t.keyText(key).Text() }

// TombstonesOfMatch removes those of the matching rows' keys, and if some column is of the key, the other ones that match.
func (t Target) TombstonesOfMatch(m ValueMatch) (ofRows Edit, ofKeys *Edit) {
	stored := t.inTarget(t.meets(otherAlias, m))
	if inKey := slices.DeleteFunc(slices.Clone(m), func(c ColumnValues) bool { return t.layout.Key.Index(c.Name) < 0 }); len(inKey) > 0 {
		ofKeys = new(t.removal(t.layout.Tombstones, sqltext.And(t.meets(alias, inKey), "NOT "+stored)))
	}
	return t.removal(t.layout.Tombstones, stored), ofKeys
}

// BuryMatch adds a tombstone at the version of each matching row.
func (t Target) BuryMatch(m ValueMatch, now time.Time) Edit {
	values := append(sqltext.Each(slices.Concat(t.key(), t.version()).Names(), t.ref), t.sql.Literal(typemap.TimestampValue(now)))
	return t.insertion(t.layout.Tombstones, t.TombstoneColumns().Names(), values, t.fromTarget(sqltext.And(t.present(t.version()), t.meets(alias, m))))
}

// RejectsAt removes rejects, each given by its time, load ID and position, in the order of [Target.SelectRejects].
func (t Target) RejectsAt(rejects []typemap.Row) (edits []Edit) {
	const perStatement = 1000
	for some := range slices.Chunk(rejects, perStatement) {
		var loads []string
		for len(some) > 0 {
			first := some[0]
			end := slices.IndexFunc(some, func(r typemap.Row) bool { return r[0] != first[0] || r[1] != first[1] })
			if end < 0 {
				end = len(some)
			}
			positions := sqltext.Each(some[:end], func(r typemap.Row) string { return t.sql.Literal(r[2]) })
			loads = append(loads, "("+sqltext.And(t.is("rejected_at", first[0]), t.is("load_id", first[1]), t.ref("position")+" IN ("+sqltext.List(positions...)+")")+")")
			some = some[end:]
		}
		edits = append(edits, t.removal(t.layout.Rejects, sqltext.Join(loads, " OR ")))
	}
	return edits
}
