package sfdouble

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/e2e/engine"
)

// table is guarded by Server.data.
type table struct {
	name          engine.Name
	columns       []engine.Column
	created       time.Time
	comment       string
	kind          string
	retentionDays string
	holder        *session
	waiting       int
	// loaded is COPY's load metadata: the checksum of each file by its path.
	loaded map[string]string
	// versions are the times of its snapshots, if it tracks changes.
	versions []time.Time
	tracked  bool
	policies []Policy
}

// Tables returns the names of all tables, temporary ones too.
func (s *Server) Tables() (names []engine.Name) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.data.Lock()
	defer s.data.Unlock()
	for name := range s.tables {
		names = append(names, name)
	}
	for _, n := range s.sessions {
		for name := range n.temporary {
			if name.Schema != virtualSchema {
				names = append(names, name)
			}
		}
	}
	return names
}

// lookUp prefers a temporary table, which hides a permanent one of the same name.
func (n *session) lookUp(name engine.Name) *table { return cmp.Or(n.temporary[name], n.tables[name]) }

func (n *session) find(name engine.Name) *table {
	t := n.lookUp(name)
	if t == nil {
		notFound("Table", name)
	}
	return t
}

// size stands in for the bytes scanned.
func (t *table) size(conn *engine.Conn) int64 {
	if t.columns == nil { // a virtual one
		return 0
	}
	return 8 * int64(len(t.columns)) * must(conn.Int("SELECT count(*) FROM "+t.name.Physical()))
}

func (n *session) define(st *engine.Statement) {
	if st.Target == nil {
		refuse("the double does not run %q statements", st.Kind)
	}
	name, tolerant := st.Target.Name, st.Options["exists"] != ""
	switch exists := n.lookUp(name) != nil; {
	case tolerant && exists == strings.HasPrefix(st.Kind, "create"):
	case st.Kind == "create table" && exists && st.Options["replace"] == "" && st.Options["temporary"] == "":
		fail(2002, "42710", "SQL compilation error: Object '%s' already exists.", name)
	case st.Kind == "create table" || st.Kind == "create view":
		n.create(st)
	case st.Kind == "alter table":
		n.alter(n.find(name), st)
	case st.Kind == "drop table" || st.Kind == "drop view":
		if n.find(name) == n.temporary[name] {
			delete(n.temporary, name)
		} else {
			delete(n.tables, name)
		}
		check(n.conn.Exec(st.Kind + " " + name.Physical()))
	default:
		refuse("the double does not run %q statements", st.Kind)
	}
}

func (n *session) create(st *engine.Statement) {
	t := &table{
		name: st.Target.Name, loaded: map[string]string{}, created: n.now(),
		comment: st.Options["description"], kind: "TABLE", retentionDays: cmp.Or(st.Options["data_retention_time_in_days"], "1"),
	}
	if st.Options["transient"] != "" {
		if t.kind = "TRANSIENT"; t.retentionDays != "0" && t.retentionDays != "1" {
			refuse("invalid value [%s] for parameter 'DATA_RETENTION_TIME_IN_DAYS'", t.retentionDays)
		}
	}
	for _, c := range st.Columns {
		t.columns = append(t.columns, n.account.collate(c))
	}
	if t.name.Catalog != Database || t.name.Schema != Schema && t.name.Schema != OtherSchema {
		notFound("Schema", t.name)
	}
	if len(t.name.Table) > 255 {
		refuse("Object name '%s' exceeds maximum length limit of 255 characters.", t.name.Table)
	}
	home, kind := n.tables, ""
	if st.Options["temporary"] != "" {
		home, kind = n.temporary, "TEMP"
	}
	create := fmt.Sprintf("CREATE OR REPLACE %s %s %s ", kind, strings.TrimPrefix(st.Kind, "create "), t.name.Physical())
	if t.columns == nil {
		check(n.conn.Exec(create + "AS " + st.SQL))
		t.columns = must(n.conn.Query("SELECT * FROM " + t.name.Physical() + " LIMIT 0")).Columns
		n.inheritTypes(t.columns, st.Sources)
	} else {
		var definitions []string
		for _, c := range t.columns {
			definitions = append(definitions, define(c))
		}
		check(n.conn.Exec(create + "(" + strings.Join(definitions, ", ") + ")"))
		if st.SQL != "" {
			check(n.conn.Exec("INSERT INTO " + t.name.Physical() + " " + st.SQL))
		}
	}
	home[t.name], t.tracked = t, st.Options["change_tracking"] == "true"
	n.snapshot(t)
}

// inheritTypes gives a selected column the declared type of its source, because DuckDB's
// own type has no length, and does not tell TIMESTAMP_LTZ from TIMESTAMP_TZ.
func (n *session) inheritTypes(selected []engine.Column, sources []engine.Reference) {
	for _, source := range sources {
		for _, from := range n.find(source.Name).columns {
			for i, c := range selected {
				if c.Name == from.Name && physicalType(c) == physicalType(from) {
					selected[i].Type = from.Type
				}
			}
		}
	}
}

func (n *session) setComment(p *parser) result {
	name := p.name(n.schema)
	p.expect("IS")
	comment := unquote(p.next())
	if !p.done() {
		refuse("unexpected '%s'", p.next())
	}
	n.finish("COMMIT") // as all DDL does
	n.find(name).comment = comment
	return status()
}

// rename moves the table to the session's schema, unless the new name has one.
func (n *session) rename(t *table, to, schema string) {
	name := engine.Name{Catalog: t.name.Catalog, Schema: cmp.Or(schema, n.schema), Table: to}
	if n.lookUp(name) != nil {
		fail(2002, "42710", "SQL compilation error: Object '%s' already exists.", name)
	}
	check(n.conn.Exec("ALTER TABLE " + t.name.Physical() + " RENAME TO " + name.Physical()))
	delete(n.tables, t.name)
	t.name = name
	n.tables[name] = t
}

func (n *session) alter(t *table, st *engine.Statement) {
	if to := st.Options["new name"]; to != "" {
		n.rename(t, to, st.Options["new schema"])
	}
	if from, to := st.Options["rename"], st.Options["to"]; from != "" {
		check(n.conn.Exec(fmt.Sprintf("ALTER TABLE %s RENAME %s TO %s", t.name.Physical(), engine.CaseSensitive(from), engine.CaseSensitive(to))))
		t.columns[slices.IndexFunc(t.columns, func(c engine.Column) bool { return c.Name == from })].Name = to
	}
	for i, c := range st.Columns {
		at := slices.IndexFunc(t.columns, func(other engine.Column) bool { return other.Name == c.Name })
		switch {
		case st.Clauses[i] == "retype":
			n.retype(t, at, c)
		case at < 0 || st.Options["column exists"] == "":
			c = n.account.collate(c)
			check(n.conn.Exec(fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", t.name.Physical(), define(c))))
			t.columns = append(t.columns, c)
		}
	}
}

// retype allows what Snowflake does: a longer VARCHAR, and another precision at the same scale.
func (n *session) retype(t *table, at int, c engine.Column) {
	if at < 0 {
		refuse("invalid identifier '%s'", c.Name)
	}
	oldBase, old := sizeOf(t.columns[at])
	base, size := sizeOf(c)
	if base != oldBase || base == "VARCHAR" && size[0] < old[0] || base == "NUMBER" && size[1] != old[1] {
		refuse("cannot change column %s from type %s to %s", c.Name, describedType(t.columns[at]), describedType(c))
	}
	if collation(c) != collation(t.columns[at]) { // the account's default plays no part here
		fail(40053, "22000", "SQL compilation error: cannot change column %s because they have incompatible collations.", c.Name)
	}
	c.Required, c.Collation, c.Description = t.columns[at].Required, t.columns[at].Collation, t.columns[at].Description
	if base == "NUMBER" {
		check(n.conn.Exec(fmt.Sprintf("ALTER TABLE %s ALTER %s TYPE %s", t.name.Physical(), engine.CaseSensitive(c.Name), physicalType(c))))
	}
	t.columns[at] = c
}

// checkLengths stands in for a constraint, which DuckDB could not alter later.
func (t *table) checkLengths(conn *engine.Conn) {
	for _, c := range t.columns {
		if base, size := sizeOf(c); base == "VARCHAR" && size[0] < defaultVarchar &&
			must(conn.Int(fmt.Sprintf("SELECT max(length(%s)) FROM %s", engine.CaseSensitive(c.Name), t.name.Physical()))) > int64(size[0]) {
			fail(100078, "22000", "String is too long and would be truncated")
		}
	}
}
