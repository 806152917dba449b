package merge

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// winners selects the given columns of each key's winning row, typed as the target
// has them. If counted, _lf_rows is the number of the key's staged rows.
func (u upserter) winners(s scope, columns typemap.Schema, counted bool) string {
	if u.reinserts(s) || slices.ContainsFunc(columns, func(c typemap.Column) bool { return c.Partial }) {
		return u.combinedRows(s, columns, counted)
	}
	selected := sqltext.Each(columns, u.typedAs)
	return sqltext.Lines(
		"SELECT "+sqltext.List(sqltext.List(selected...), sqltext.When(counted, "COUNT(*) OVER ("+u.byKey()+") AS _lf_rows")),
		u.fromStaging(s),
		"QUALIFY "+u.rank()+" = 1")
}

// reinserted is true for a key that the batch deletes before its winning row.
const reinserted = "_s._lf_reinserted"

// reinserts reports whether the batch could delete a key and insert it again, so that even the columns that Update leaves out must change.
func (u upserter) reinserts(s scope) bool {
	return u.hardDelete != nil && len(u.insertOnly()) > 0 && (s.Summary == nil || s.Summary.Deletes > 0)
}

func (u upserter) insertOnly() typemap.Schema { return without(u.stored, union(u.key, u.updated)) }

func (u upserter) byKey() string { return "PARTITION BY " + u.refs(staged, u.key) }

// rank numbers a key's staged rows from the winner down.
func (u upserter) rank() string {
	order := sqltext.List(
		sqltext.List(sqltext.Each(u.version, func(c typemap.Column) string { return u.ref(staged, c) + " DESC NULLS LAST" })...),
		sqltext.When(u.version != nil && u.flag != nil, u.isDelete(staged)+" DESC"),
		u.position()+" DESC")
	return "ROW_NUMBER() OVER (" + u.byKey() + " ORDER BY " + order + ")"
}

// combinedRows is winners for partial columns, each of which comes from the best row
// that sets it and is not stale. All columns share one window, as a warehouse sorts the
// whole batch again for each window that differs.
func (u upserter) combinedRows(s scope, columns typemap.Schema, counted bool) string {
	// Only one row of a key has a given rank, so MAX returns that row's value, even NULL.
	valueAt := func(c typemap.Column, rank string) string {
		value := fmt.Sprintf("MAX(CASE WHEN _s._lf_rank = %s THEN %s END)", rank, u.ref(staged, c))
		if !c.Type.Kind.Nested() {
			value = u.typed(c, value)
		}
		return value + " AS " + u.ident(c)
	}
	var suppliers, selected []string
	for i, c := range columns {
		switch {
		case has(u.key, c):
			selected = append(selected, u.ref(staged, c))
		case c.Partial:
			flag, supplier := u.unchangedFlag(c), reservedPrefix+"from_"+strconv.Itoa(i)
			suppliers = append(suppliers, fmt.Sprintf("MIN(CASE WHEN _s._lf_fresh AND NOT %s THEN _s._lf_rank END) OVER (%s) AS %s",
				u.ref(staged, flag), u.byKey(), supplier))
			selected = append(selected, valueAt(c, staged+"."+supplier), fmt.Sprintf("MIN(_s.%s) IS NULL AS %s", supplier, u.ident(flag)))
		default:
			selected = append(selected, valueAt(c, "1"))
		}
	}
	if u.reinserts(s) {
		selected = append(selected, "MAX(CASE WHEN _s._lf_fresh AND "+u.isHardDelete()+" THEN 1 ELSE 0 END) = 1 AS _lf_reinserted")
	}
	supplied := u.rankedRows(s)
	if suppliers != nil {
		supplied = sqltext.Lines("SELECT _s.*,", sqltext.Indent(sqltext.Join(suppliers, ",\n")), "FROM "+sqltext.Subquery(supplied, staged))
	}
	return u.withNestedTyped(s, columns, counted, sqltext.Lines(
		"SELECT",
		sqltext.Indent(sqltext.Join(append(selected, sqltext.When(counted, "COUNT(*) AS _lf_rows")), ",\n")),
		"FROM "+sqltext.Subquery(supplied, staged),
		"GROUP BY "+u.refs(staged, u.key)))
}

// withNestedTyped types the arrays and structs of combined rows. That can take a subquery, where no aggregate may stand.
func (u upserter) withNestedTyped(s scope, columns typemap.Schema, counted bool, combined string) string {
	if !slices.ContainsFunc(columns, isNested) {
		return combined
	}
	selected := sqltext.Each(columns, func(c typemap.Column) string {
		value := u.ref(staged, c)
		if isNested(c) {
			value = u.typedAs(c)
		}
		return sqltext.List(value, sqltext.When(c.Partial, u.ref(staged, u.unchangedFlag(c))))
	})
	selected = append(selected, sqltext.When(u.reinserts(s), reinserted), sqltext.When(counted, "_s._lf_rows"))
	return sqltext.Lines("SELECT "+sqltext.List(selected...), "FROM "+sqltext.Subquery(combined, staged))
}

// rankedRows selects the staged rows with _lf_rank, and with _lf_fresh, which is true
// for a row that loses neither to the stored row nor to a tombstone.
func (u upserter) rankedRows(s scope) string {
	fresh, joins := "TRUE", ""
	if u.version != nil {
		beats := sqltext.Join([]string{u.beatsStored("TRUE", u.isMarked(s)), u.removes()}, " OR ")
		fresh = "(" + sqltext.And("("+beats+")", u.newerThanTombstone(s)) + ")"
		joins = sqltext.Lines(u.joinStored(s, without(union(u.key, u.version, u.flag), u.hardDelete)), u.joinTombstones(s))
	}
	return sqltext.Lines("SELECT _s.*,", "  "+u.rank()+" AS _lf_rank,", "  "+fresh+" AS _lf_fresh", u.fromStaging(s), joins)
}
