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
func (s *survey) Cleared(names []string) (count, recount Query, counted []string) {
	strategy, clears := s.b.strategy.(clearer)
	if !clears || s.tally == nil || s.scope.Summary.IsEmpty() {
		return count, recount, nil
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
		return count, recount, nil
	}
	before := s.scope
	before.beforeAlter = true
	counts := slices.Repeat([]typemap.Type{{Kind: typemap.Int64}}, len(values))
	count = Query{Step: StepCount, SQL: strategy.cleared(before, values), Columns: counts}
	if _, hasNoKey := strategy.(remover); hasNoKey {
		count.Columns = append(slices.Clone(counts), typemap.Type{Kind: typemap.Int64})
		recount = Query{Step: StepCount, SQL: s.b.clearedByContent(before, values), Columns: counts}
	}
	return count, recount, counted
}

// remover is a clearer that removes rows to make room for the batch, so that no key says which row takes which one's place.
type remover interface {
	// groupOf names the group, such as the partition, within which rows take each other's place.
	groupOf(alias string) string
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
	isSame := sqltext.Each(a.comparableBeside(values, union(a.key, a.rowID, a.cursor, a.missing)),
		func(c typemap.Column) string { // a column that was NULL may be the field under its new name
			return "(" + a.ref(stored, c) + " IS NULL OR " + a.ref(stored, c) + " = " + a.ref(staged, c) + ")"
		})
	return a.clearedByMatch(s, values, a.cursor, sqltext.And(append(isSame, a.notOfOtherFeeds(s), a.notComeWhole(s))...))
}

// notComeWhole is true of a stored row whose hash the batch lacks. Beside one that it has, a row with fewer values is another row.
func (a appender) notComeWhole(s scope) string {
	hash := column(sqltext.RowHashColumn, typemap.String)
	selects := []string{"SELECT " + a.ref(staged, hash) + " " + a.fromStaging(s)}
	for _, older := range a.olderHashes {
		selects = append(selects, "SELECT "+a.ref(staged, older.Staged)+" "+a.fromStaging(s)+" WHERE "+a.ref(staged, older.Staged)+" IS NOT NULL")
	}
	return a.ref(stored, hash) + " NOT IN " + sqltext.Nested(strings.Join(selects, "\nUNION ALL\n"))
}

// replaceable is clearable for the modes that remove rows to make room for the batch.
func (b *Builder) replaceable(t *tally) typemap.Schema {
	if t.removed == 0 {
		return nil
	}
	return b.stored
}

// clearedByRemoval counts how many fewer values each column would hold. Each group counts by itself, so that one which gains values
// does not hide another's loss. A last count is of the columns and groups in which both sides have values, where a gain still could.
func (b *Builder) clearedByRemoval(s scope, values []clearedValue, r remover) string {
	groups := b.valuesByGroup(s, values, func(alias string) []string { return []string{r.groupOf(alias)} })
	var totals, onBothSides []string
	for i := range values {
		totals = append(totals, b.sum(fmt.Sprintf("GREATEST(_lf_held_%[1]d - _lf_given_%[1]d, 0)", i)))
		onBothSides = append(onBothSides, fmt.Sprintf("LEAST(_lf_held_%[1]d, _lf_given_%[1]d)", i))
	}
	return sqltext.Lines("SELECT "+sqltext.List(append(totals, b.sum(strings.Join(onBothSides, " + ")))...), "FROM "+groups)
}

// clearedByContent counts the removed rows that come again with the same other values, and without this one. It reads all their columns.
func (b *Builder) clearedByContent(s scope, values []clearedValue) string {
	others := b.comparableBeside(values, b.missing)
	groups := b.valuesByGroup(s, values, func(alias string) []string {
		return sqltext.Each(others, func(c typemap.Column) string { return b.ref(alias, c) })
	})
	var totals []string
	for i := range values {
		totals = append(totals, b.sum(fmt.Sprintf("LEAST(GREATEST(_lf_held_%[1]d - _lf_given_%[1]d, 0), _lf_staged - _lf_given_%[1]d)", i)))
	}
	return sqltext.Lines("SELECT "+sqltext.List(totals...), "FROM "+groups)
}

// valuesByGroup is a subquery with a row for each group. It counts the staged rows in _lf_staged, and for each value the
// removed rows that hold it in _lf_held_N, and the staged rows that give it in _lf_given_N.
func (b *Builder) valuesByGroup(s scope, values []clearedValue, groupOf func(alias string) []string) string {
	removed, added, sums := []string{"0 AS _lf_staged"}, []string{"1"}, []string{"SUM(_lf_staged) AS _lf_staged"}
	var groups []string
	for i, expr := range groupOf(stored) {
		groups = append(groups, fmt.Sprint("_lf_group_", i))
		removed = append(removed, expr+" AS "+groups[i])
	}
	added = append(added, groupOf(staged)...)
	for i, c := range values {
		removed = append(removed, fmt.Sprintf("CASE WHEN %s THEN 1 ELSE 0 END AS _lf_held_%[2]d, 0 AS _lf_given_%[2]d", c.held, i))
		added = append(added, fmt.Sprintf("0, CASE WHEN %s THEN 1 ELSE 0 END", c.given))
		sums = append(sums, fmt.Sprintf("SUM(_lf_held_%[1]d) AS _lf_held_%[1]d, SUM(_lf_given_%[1]d) AS _lf_given_%[1]d", i))
	}
	rows := sqltext.Lines(
		"SELECT "+sqltext.List(removed...), b.strategy.removals(s).rows,
		"UNION ALL",
		"SELECT "+sqltext.List(added...), b.fromStaging(s))
	return sqltext.Subquery(sqltext.Lines(
		"SELECT "+sqltext.List(sums...),
		"FROM "+sqltext.Subquery(rows, "_lf_rows"),
		sqltext.Clause("GROUP BY", sqltext.List(groups...))), "_lf_groups")
}

func (b *Builder) sum(expr string) string {
	return b.sql.Cast("SUM("+expr+")", typemap.Type{Kind: typemap.Int64})
}

// comparableBeside lists the stored columns that can be compared, but for those of some values and some others.
func (b *Builder) comparableBeside(values []clearedValue, leftOut typemap.Schema) typemap.Schema {
	return filtered(without(b.stored, leftOut), func(c typemap.Column) bool {
		isCleared := slices.ContainsFunc(values, func(v clearedValue) bool { return v.Name == c.Name })
		return !isCleared && slices.Contains(comparableKinds(), c.Type.Kind)
	})
}

func (r replacer) clearable(t *tally) typemap.Schema { return r.replaceable(t) }

func (r replacer) cleared(s scope, values []clearedValue) string {
	return r.clearedByRemoval(s, values, r)
}

// groupOf makes all rows one group, as a row may have changed its partition.
func (replacer) groupOf(string) string { return "0" }

func (o overwriter) clearable(t *tally) typemap.Schema { return o.replaceable(t) }

func (o overwriter) cleared(s scope, values []clearedValue) string {
	return o.clearedByRemoval(s, values, o)
}

func (o overwriter) groupOf(alias string) string { return o.truncated(o.ref(alias, o.partition[0])) }
