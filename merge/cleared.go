package merge

import (
	"slices"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// clearer is a strategy that can put a staged NULL in the place of a stored value.
type clearer interface {
	// clearable lists the columns in which it can, for a batch with some verdicts.
	clearable(t *tally) typemap.Schema
	// cleared selects one row, with a count of such values for each of some columns.
	cleared(s scope, columns typemap.Schema) string
}

// Cleared implements loadsql.Survey.
func (s *survey) Cleared(names []string) (q Query, counted []string) {
	strategy, clears := s.b.strategy.(clearer)
	if !clears || s.tally == nil || s.scope.Summary.IsEmpty() {
		return q, nil
	}
	var columns typemap.Schema
	for _, name := range names {
		found, err := s.b.lookUp("column", []string{name})
		if err == nil && has(without(strategy.clearable(s.tally), s.b.missing), found[0]) {
			columns = append(columns, found[0])
			counted = append(counted, name)
		}
	}
	if columns == nil {
		return q, nil
	}
	before := s.scope
	before.beforeAlter = true
	counts := slices.Repeat([]typemap.Type{{Kind: typemap.Int64}}, len(columns))
	return Query{Step: StepCount, SQL: strategy.cleared(before, columns), Columns: counts}, counted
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
func (b *Builder) clearedByKey(s scope, columns typemap.Schema, condition string) string {
	counts := sqltext.Each(columns, func(c typemap.Column) string {
		isSet := sqltext.When(c.Partial, "NOT "+b.ref(staged, b.unchangedFlag(c)))
		return countWhere(sqltext.And(b.holdsValue(c), "NOT ("+b.givesValue(c)+")", isSet))
	})
	return sqltext.Lines(
		"SELECT "+sqltext.List(counts...),
		b.fromTarget(s, s.partitions),
		"JOIN "+b.table(s.Staging)+" AS "+staged+" ON "+b.equal(stored, b.key),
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
	if t.actions[updated] == 0 {
		return nil
	}
	return without(u.updated, u.flag)
}

// cleared overlooks deletes, which need only their keys and versions.
func (u upserter) cleared(s scope, columns typemap.Schema) string {
	return u.clearedByKey(s, columns, sqltext.And(u.supersedes(u.incomingWins), sqltext.Clause("NOT", u.isDelete(staged))))
}

func (h historyKeeper) clearable(t *tally) typemap.Schema {
	if t.actions[closed]+t.actions[updated] == 0 {
		return nil
	}
	return h.stored
}

// cleared compares with each key's current row, as a late version takes nothing from what readers see today.
func (h historyKeeper) cleared(s scope, columns typemap.Schema) string {
	isCurrent, isLive := h.ref(stored, h.validTo)+" IS NULL", sqltext.Clause("NOT", h.isSet(staged, h.hardDelete))
	return h.clearedByKey(s, columns, sqltext.And(isCurrent, h.supersedes(h.spec.PerLoad.Repair), isLive))
}

// replaceable is clearable for the modes that remove rows to make room for the batch.
func (b *Builder) replaceable(t *tally) typemap.Schema {
	if t.removed == 0 {
		return nil
	}
	return b.stored
}

// clearedByRemoval counts how many fewer values each column would hold, as no key says which row takes which one's place.
func (b *Builder) clearedByRemoval(s scope, columns typemap.Schema) string {
	counts := sqltext.Each(columns, func(c typemap.Column) string {
		removed := sqltext.Nested("SELECT " + countWhere(b.holdsValue(c)) + " " + b.strategy.removals(s).rows)
		return removed + " - " + sqltext.Nested("SELECT "+countWhere(b.givesValue(c))+" "+b.fromStaging(s))
	})
	return "SELECT " + sqltext.List(counts...)
}

func (r replacer) clearable(t *tally) typemap.Schema { return r.replaceable(t) }

func (r replacer) cleared(s scope, columns typemap.Schema) string {
	return r.clearedByRemoval(s, columns)
}

func (o overwriter) clearable(t *tally) typemap.Schema { return o.replaceable(t) }

func (o overwriter) cleared(s scope, columns typemap.Schema) string {
	return o.clearedByRemoval(s, columns)
}
