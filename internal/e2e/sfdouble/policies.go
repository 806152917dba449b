package sfdouble

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/e2e/engine"
)

// Policy is one that a table has. The double reports it, and does not hide or mask anything.
type Policy struct {
	// Kind is as POLICY_REFERENCES spells it, such as "MASKING_POLICY".
	Kind string
	// ByTag keeps it out of the table's DDL.
	ByTag bool
}

// SetPolicies replaces those of a table, whose name is in upper case.
func (s *Server) SetPolicies(schema, name string, policies ...Policy) {
	s.data.Lock()
	defer s.data.Unlock()
	s.tables[engine.Name{Catalog: Database, Schema: schema, Table: name}].policies = policies
}

// tableIn finds the table that a string literal names.
func (n *session) tableIn(p *parser) *table { return n.find(parse(unquote(p.next())).name(n.schema)) }

// ddl is GET_DDL, for a role that may not know the policies' names.
func (n *session) ddl(p *parser) string {
	p.expect("'TABLE' ,")
	t := n.tableIn(p)
	var columns []string
	for _, c := range t.columns {
		columns = append(columns, c.Name+" "+describedType(c))
	}
	return "create or replace TABLE " + t.name.Table + " (" + strings.Join(columns, ", ") +
		t.shown("MASKING_POLICY") + ")" + t.shown("ROW_ACCESS_POLICY") + ";"
}

func (t *table) shown(kind string) string {
	if !slices.Contains(t.policies, Policy{Kind: kind}) {
		return ""
	}
	return " WITH " + strings.ReplaceAll(kind, "_", " ") + " #UNKNOWN_POLICY"
}

func (n *session) policyReferences(p *parser) string {
	p.expect("( REF_ENTITY_NAME =>")
	t := n.tableIn(p)
	p.expect(", REF_ENTITY_DOMAIN => 'TABLE' )")
	if n.account.HidesPolicies {
		fail(3001, "42501", "Insufficient privileges to operate on table '%s'", t.name.Table)
	}
	var rows [][]string
	for _, policy := range t.policies {
		rows = append(rows, []string{policy.Kind})
	}
	return values("POLICY_KIND", rows)
}
