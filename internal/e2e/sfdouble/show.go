package sfdouble

import (
	"strconv"
	"strings"
)

// showTables gives some of the service's columns.
func (n *session) showTables(p *parser) result {
	p.expect("TABLES IN SCHEMA")
	catalog := p.identifier()
	p.expect(".")
	schema := p.identifier()
	p.expect("STARTS WITH")
	prefix, r := unquote(p.next()), texts("created_on", "name", "kind", "comment", "rows", "retention_time")
	for name, t := range n.tables {
		if name.Catalog == catalog && name.Schema == schema && strings.HasPrefix(name.Table, prefix) {
			rows := strconv.FormatInt(must(n.conn.Int("SELECT count(*) FROM "+name.Physical())), 10)
			r.add(t.created.Format("2006-01-02 15:04:05.000-07:00"), name.Table, t.kind, t.comment, rows, t.retentionDays)
		}
	}
	return r
}

func (n *session) showLocks() result {
	r := texts("resource", "status")
	for name, t := range n.tables {
		resource := name.Catalog + "." + name.Schema + "." + name.Table
		if t.holder != nil {
			r.add(resource, "HOLDING")
		}
		for range t.waiting {
			r.add(resource, "WAITING")
		}
	}
	return r
}

func (t *table) describe(account Account) result {
	r := texts("name", "type", "kind", "null?", "comment")
	for _, c := range t.columns {
		sqlType := describedType(c)
		if collation(c) != "" || c.Collation != nil && account.ShowsEmptyCollation {
			sqlType += " COLLATE '" + collation(c) + "'"
		}
		r.add(c.Name, sqlType, "COLUMN", map[bool]string{true: "N", false: "Y"}[c.Required], c.Description)
	}
	return r
}
