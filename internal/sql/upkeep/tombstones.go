package upkeep

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// A tombstone with a NULL version is no delete: it marks a key that a snapshot flagged, and that can return at any version.

// otherAlias stands for the second table of a statement.
const otherAlias = "_s"

// declared returns some of a definition's columns as the schema spells them.
func (t Target) declared(names ...string) (columns typemap.Schema) {
	all := t.builder.TargetSchema()
	for _, name := range names {
		lower := func(c typemap.Column) bool { return strings.ToLower(c.Name) == name }
		c := all[slices.IndexFunc(all, lower)]
		columns = append(columns, typemap.Column{Name: c.Name, Type: c.Type})
	}
	return columns
}

func (t Target) key() typemap.Schema { return t.declared(tabledef.Names(t.layout.Definition.Key)...) }

func (t Target) version() typemap.Schema {
	return t.declared(tabledef.Names(t.layout.Definition.Version)...)
}

// TombstoneColumns returns the columns that the mode's tombstones have.
func (t Target) TombstoneColumns() typemap.Schema {
	return slices.Concat(t.key(), t.version(), typemap.Schema{{Name: sqltext.BuriedAtColumn, Type: typemap.Type{Kind: typemap.Timestamp}}})
}

func (t Target) otherRef(c typemap.Column) string { return otherAlias + "." + t.sql.Ident(c.Name) }

func (t Target) matches(columns typemap.Schema) string {
	return sqltext.And(sqltext.Each(columns, func(c typemap.Column) string { return t.otherRef(c) + " = " + t.ref(c.Name) })...)
}

func (t Target) isDelete() string {
	if version := t.version(); version != nil {
		return t.ref(version[0].Name) + " IS NOT NULL"
	}
	return ""
}

// TombstonesBefore removes the deletes that were written before a time.
func (t Target) TombstonesBefore(before time.Time) Edit {
	return t.removal(t.layout.Tombstones, sqltext.And(t.ref(sqltext.BuriedAtColumn)+" < "+t.sql.Literal(typemap.TimestampValue(before)), t.isDelete()))
}

// Deletes removes every tombstone but the marks of snapshots.
func (t Target) Deletes() Edit { return t.removal(t.layout.Tombstones, t.isDelete()) }

// StandingMarks selects the marks of snapshots whose key the target holds as flagged.
func (t Target) StandingMarks() Edit {
	flagged := t.inTarget(t.otherRef(t.declared(t.layout.Definition.SoftDelete)[0]))
	return t.removal(t.layout.Tombstones, sqltext.And("NOT ("+t.isDelete()+")", flagged))
}

// OutdatedMarks removes the marks of snapshots whose key the target does not hold as flagged.
// The target may have yet to be given the flag.
func (t Target) OutdatedMarks(hasFlag bool) Edit {
	var notFlagged string
	if flag := t.layout.Definition.SoftDelete; hasFlag {
		notFlagged = "NOT " + t.inTarget(t.otherRef(t.declared(flag)[0]))
	}
	return t.removal(t.layout.Tombstones, sqltext.And("NOT ("+t.isDelete()+")", notFlagged))
}

// inTarget is true for a tombstone whose key has a row that meets a condition.
func (t Target) inTarget(condition string) string {
	return "EXISTS (SELECT 1 FROM " + path(t.sql, t.spec.Target) + " AS " + otherAlias + " WHERE " + sqltext.And(t.anyPartition(otherAlias), t.matches(t.key()), condition) + ")"
}

// ContradictedTombstones removes an upsert's deletes whose key the target holds at no higher
// version. Each would make the same delete, sent again, pass for a duplicate.
func (t Target) ContradictedTombstones() Edit {
	// Snowflake refuses NOT or COALESCE over the outer row of a subquery.
	noNewer := "TRUE"
	for _, c := range slices.Backward(t.version()) {
		noNewer = fmt.Sprintf("(%[1]s IS NULL OR %[1]s < %[2]s OR (%[1]s = %[2]s AND %[3]s))", t.otherRef(c), t.ref(c.Name), noNewer)
	}
	return t.removal(t.layout.Tombstones, sqltext.And(t.isDelete(), t.inTarget(noNewer)))
}

// ImpliedTombstones adds a history's deletes that only its intervals show: each end at which
// no version starts. Without them, the next load of the key would open the interval again.
// If there is no tombstone table yet, the edit can only be counted.
func (t Target) ImpliedTombstones(tableExists bool, now time.Time) Edit {
	key, version := t.key(), t.version()[0]
	ends := t.declared(t.layout.Definition.ValidTo, t.layout.Definition.IsCurrent)
	refs := func(columns typemap.Schema) string { return sqltext.List(sqltext.Each(columns.Names(), t.ref)...) }
	rows := sqltext.Lines(
		"SELECT "+sqltext.List(refs(key), refs(ends))+",",
		"  LEAD("+t.ref(version.Name)+") OVER (PARTITION BY "+refs(key)+" ORDER BY "+t.ref(version.Name)+" NULLS FIRST) AS _lf_next",
		t.fromTarget(t.present(key)))
	end := t.ref(ends[0].Name)
	deletes := sqltext.Lines(
		"SELECT DISTINCT "+refs(key)+", "+end+" AS "+t.sql.Ident(version.Name),
		"FROM "+sqltext.Subquery(rows, alias),
		"WHERE "+sqltext.And(end+" IS NOT NULL", "NOT COALESCE("+t.ref(ends[1].Name)+", FALSE)", "(_lf_next IS NULL OR "+end+" < _lf_next)"))
	identity := slices.Concat(key, typemap.Schema{version})
	unknown := "WHERE NOT EXISTS (SELECT 1 FROM " + path(t.sql, t.layout.Tombstones) + " AS " + otherAlias + " WHERE " + t.matches(identity) + ")"
	return t.insertion(t.layout.Tombstones, t.TombstoneColumns().Names(), []string{refs(identity), t.sql.Literal(typemap.TimestampValue(now))},
		sqltext.Lines("FROM "+sqltext.Subquery(deletes, alias), sqltext.When(tableExists, unknown)))
}

// Tombstones returns the name of the tombstone table.
func (t Target) Tombstones() merge.Name { return t.layout.Tombstones }
