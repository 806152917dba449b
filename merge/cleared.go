package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// clearer is a strategy that can put a staged NULL in the place of a stored value.
type clearer interface {
	// clearable lists the columns in which it can, for a batch with some verdicts.
	clearable(t *tally) typemap.Schema
	// cleared selects one row, with a count of such values for each of some columns.
	cleared(s scope, values []clearedValue) string
}

// clearedValue is a column, or a member of its struct or of its list's elements.
type clearedValue struct {
	typemap.Column
	// held is true of a stored row that has a value there, and given of a staged one.
	held, given string
}

// Cleared implements loadsql.Survey.
func (s *survey) Cleared(names []string) (q Query, counted []string) {
	strategy, clears := s.b.strategy.(clearer)
	if !clears || s.tally == nil || s.scope.Summary.IsEmpty() {
		return q, nil
	}
	var values []clearedValue
	for _, name := range names {
		value, found := s.b.clearedValueOf(name)
		if found && has(without(strategy.clearable(s.tally), s.b.missing), value.Column) {
			values = append(values, value)
			counted = append(counted, name)
		}
	}
	if values == nil {
		return q, nil
	}
	before := s.scope
	before.beforeAlter = true
	counts := slices.Repeat([]typemap.Type{{Kind: typemap.Int64}}, len(values))
	return Query{Step: StepCount, SQL: strategy.cleared(before, values), Columns: counts}, counted
}

// clearedValueOf takes a column's name, or a path such as "items.note" for a member.
func (b *Builder) clearedValueOf(name string) (_ clearedValue, found bool) {
	if columns, err := b.lookUp("column", []string{name}); err == nil {
		return clearedValue{Column: columns[0], held: b.holdsValue(columns[0]), given: b.givesValue(columns[0])}, true
	}
	path := strings.Split(name, ".")
	columns, err := b.lookUp("column", path[:1])
	if err != nil {
		return clearedValue{}, false
	}
	value := clearedValue{Column: columns[0]}
	for depth := len(path); depth > 0; depth-- {
		suffix := strings.Join(path[:depth], "__")
		if i := slices.IndexFunc(b.children, func(c child) bool { return strings.EqualFold(c.list.Suffix, suffix) }); i >= 0 {
			value.held = b.ref(stored, value.Column) + " IN " + sqltext.Nested(b.children[i].listsHolding(path[depth:]))
			value.given = "FALSE" // the staged row has only the list's digest
			return value, true
		}
	}
	member := path[len(path)-1]
	value.held = b.sql.HasMember(b.sql.NestedAsJSON(b.ref(stored, value.Column)), member)
	value.given = b.sql.HasMember(b.ref(staged, value.Column), member)
	return value, true
}

// listsHolding selects the digests of the stored lists that have a value in the field at the start of a path, or with no path any row.
func (c child) listsHolding(path []string) string {
	var holds string
	if len(path) > 0 {
		fields := c.list.Fields
		i := fields.Index(path[0])
		if i < 0 { // the parent has a column of that name
			i = fields.Index(c.list.Suffix + "_" + path[0])
		}
		if i >= 0 {
			holds = c.holdsValue(fields[i])
		}
	}
	return sqltext.Lines(
		"SELECT "+c.ref(stored, c.digest)+" FROM "+c.target()+" AS "+stored,
		sqltext.Clause("WHERE", sqltext.And(c.partitionFilter(nil), holds)))
}

// holdsValue is true where a stored column has one. BigQuery stores a NULL array as an empty one, which therefore counts as none.
func (b *Builder) holdsValue(c typemap.Column) string {
	if c.Type.Kind == typemap.Array && !b.sql.StoresNullArrays() {
		return "ARRAY_LENGTH(" + b.ref(stored, c) + ") > 0"
	}
	return b.ref(stored, c) + " IS NOT NULL"
}

// givesValue is [Builder.holdsValue] for the staged row, whose arrays are text.
func (b *Builder) givesValue(c typemap.Column) string {
	isEmptyNull := c.Type.Kind == typemap.Array && !b.sql.StoresNullArrays()
	return sqltext.And(b.ref(staged, c)+" IS NOT NULL", sqltext.When(isEmptyNull, b.ref(staged, c)+" <> '[]'"))
}

func countWhere(condition string) string { return "COUNT(CASE WHEN " + condition + " THEN 1 END)" }

// clearedByKey counts among the stored rows of the batch's keys, where a staged row meets a condition.
func (b *Builder) clearedByKey(s scope, values []clearedValue, condition string) string {
	return b.clearedByMatch(s, values, b.key, condition)
}

func (b *Builder) clearedByMatch(s scope, values []clearedValue, matched typemap.Schema, condition string) string {
	counts := sqltext.Each(values, func(c clearedValue) string {
		isSet := sqltext.When(c.Partial, "NOT "+b.ref(staged, b.unchangedFlag(c.Column)))
		return countWhere(sqltext.And(c.held, "NOT ("+c.given+")", isSet))
	})
	return sqltext.Lines(
		"SELECT "+sqltext.List(counts...),
		b.fromTarget(s, s.partitions),
		"JOIN "+b.table(s.Staging)+" AS "+staged+" ON "+b.equal(stored, matched),
		sqltext.Clause("WHERE", sqltext.And(b.targetFilter(s), condition)))
}

// supersedes is true where the staged version takes the stored one's place. It is empty if there are no versions.
func (b *Builder) supersedes(winsTies bool) string {
	if winsTies {
		return b.versionIs(">=", stored)
	}
	return b.versionIs(">", stored)
}

func (u upserter) clearable(t *tally) typemap.Schema {
	if t.actions[updated] == 0 && (!u.soft() || t.actions[deleted] == 0) {
		return nil
	}
	return without(u.updated, u.flag)
}

// cleared overlooks hard deletes, which need only their keys and versions. A soft one is stored, and wins a tie.
func (u upserter) cleared(s scope, values []clearedValue) string {
	overwrites := u.supersedes(u.incomingWins)
	if u.soft() && u.version != nil {
		overwrites = "(" + overwrites + " OR " + sqltext.And(u.supersedes(true), u.isDelete(staged), "NOT "+u.isDelete(stored)) + ")"
	}
	return u.clearedByKey(s, values, sqltext.And(overwrites, sqltext.Clause("NOT", u.isHardDelete())))
}

func (h historyKeeper) clearable(t *tally) typemap.Schema {
	if t.actions[closed]+t.actions[updated] == 0 {
		return nil
	}
	return h.stored
}

// cleared compares with each key's current row, as a late version takes nothing from what readers see today.
// A repair also rewrites the rows of its own versions.
func (h historyKeeper) cleared(s scope, values []clearedValue) string {
	overwrites := sqltext.And(h.ref(stored, h.validTo)+" IS NULL", h.supersedes(false))
	if h.spec.PerLoad.Repair {
		overwrites = "(" + overwrites + " OR " + h.equal(stored, h.version) + ")"
	}
	return h.clearedByKey(s, values, sqltext.And(overwrites, sqltext.Clause("NOT", h.isSet(staged, h.hardDelete))))
}

func (a appender) clearable(t *tally) typemap.Schema {
	if !a.hashed || t.actions[inserted] == 0 {
		return nil
	}
	return without(a.stored, union(a.key, a.rowID, a.cursor))
}

// cleared counts the stored rows that have come again without a value. They have another hash, and would land twice.
func (a appender) cleared(s scope, values []clearedValue) string {
	others := without(a.stored, union(a.key, a.rowID, a.cursor, a.missing))
	for _, c := range values {
		others = without(others, typemap.Schema{c.Column})
	}
	isSame := sqltext.Each(filtered(others, func(c typemap.Column) bool { return slices.Contains(comparableKinds(), c.Type.Kind) }),
		func(c typemap.Column) string { // a column that was NULL may be the field under its new name
			return "(" + a.ref(stored, c) + " IS NULL OR " + a.ref(stored, c) + " = " + a.ref(staged, c) + ")"
		})
	return a.clearedByMatch(s, values, a.cursor, sqltext.And(append(isSame, a.notOfOtherFeeds(s))...))
}

// replaceable is clearable for the modes that remove rows to make room for the batch.
func (b *Builder) replaceable(t *tally) typemap.Schema {
	if t.removed == 0 {
		return nil
	}
	return b.stored
}

// clearedByRemoval counts how many fewer values each column would hold, as no key says which row takes which one's place.
// Each group counts by itself, so that one which gains values does not hide another's loss.
func (b *Builder) clearedByRemoval(s scope, values []clearedValue, groupOf func(alias string) string) string {
	removed, added := []string{groupOf(stored) + " AS _lf_group"}, []string{groupOf(staged)}
	var lost, totals []string
	for i, c := range values {
		removed = append(removed, fmt.Sprintf("CASE WHEN %s THEN 1 ELSE 0 END AS _lf_value_%d", c.held, i))
		added = append(added, fmt.Sprintf("CASE WHEN %s THEN -1 ELSE 0 END", c.given))
		lost = append(lost, fmt.Sprintf("GREATEST(SUM(_lf_value_%[1]d), 0) AS _lf_lost_%[1]d", i))
		totals = append(totals, b.sql.Cast(fmt.Sprintf("SUM(_lf_lost_%d)", i), typemap.Type{Kind: typemap.Int64}))
	}
	rows := sqltext.Lines(
		"SELECT "+sqltext.List(removed...), b.strategy.removals(s).rows,
		"UNION ALL",
		"SELECT "+sqltext.List(added...), b.fromStaging(s))
	groups := sqltext.Lines("SELECT "+sqltext.List(lost...), "FROM "+sqltext.Subquery(rows, "_lf_rows"), "GROUP BY _lf_group")
	return sqltext.Lines("SELECT "+sqltext.List(totals...), "FROM "+sqltext.Subquery(groups, "_lf_groups"))
}

func (r replacer) clearable(t *tally) typemap.Schema { return r.replaceable(t) }

func (r replacer) cleared(s scope, values []clearedValue) string {
	return r.clearedByRemoval(s, values, func(string) string { return "0" }) // a row may have changed its partition
}

func (o overwriter) clearable(t *tally) typemap.Schema { return o.replaceable(t) }

func (o overwriter) cleared(s scope, values []clearedValue) string {
	return o.clearedByRemoval(s, values, func(alias string) string { return o.truncated(o.ref(alias, o.partition[0])) })
}
