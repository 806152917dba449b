package snowflake

import (
	"context"
	"fmt"
	"strings"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Missing implements [driver.Finder], because gosnowflake prints each failed statement to stderr. It also
// refuses a table that has a policy. A table is looked for only until the warehouse has seen and accepted it.
func (s *session) Missing(ctx context.Context, name merge.Name) (bool, error) {
	if _, seen := s.seen.Load(s.quote(name)); seen {
		return false, nil
	}
	definition, err := s.value(ctx, stepDescribe, s.findSQL(name), typemap.String)
	if err != nil {
		return false, err
	}
	if definition.Text() == "" {
		return true, nil
	}
	if err := s.checkPolicies(name, definition.Text()); err != nil {
		return false, err
	}
	s.seen.Store(s.quote(name), true)
	return false, nil
}

// findSQL returns a table's DDL and then the kinds of its policies, or the empty string if it is missing.
// SHOW would not fail either, but can leave out a table of a large schema.
//
// The DDL shows a table's own policies to any role. Only POLICY_REFERENCES shows those that come by
// a tag, and it fails for a role with no right to a policy.
func (s *session) findSQL(name merge.Name) string {
	return fmt.Sprintf(`DECLARE
definition VARCHAR;
kinds VARCHAR;
BEGIN
DESCRIBE TABLE %[1]s;
SELECT GET_DDL('TABLE', %[2]s) INTO :definition;
SELECT LISTAGG(REPLACE(POLICY_KIND, '_', ' '), ', ') INTO :kinds
FROM TABLE(%[3]s.INFORMATION_SCHEMA.POLICY_REFERENCES(REF_ENTITY_NAME => %[2]s, REF_ENTITY_DOMAIN => 'TABLE'));
RETURN definition || COALESCE(kinds, '');
EXCEPTION WHEN OTHER THEN
IF (definition IS NOT NULL) THEN RETURN definition; END IF;
IF (SQLCODE = %[4]d) THEN RETURN ''; END IF;
RAISE;
END;`, s.quote(name), s.sql.String(s.quote(name)), s.sql.Ident(name.Catalog), codeNotFound)
}

// checkPolicies is needed because a policy applies to our own statements too, and gives no error.
func (s *session) checkPolicies(name merge.Name, definition string) error {
	var harm string
	switch {
	case s.opts.ExemptFromPolicies:
		return nil
	case strings.Contains(definition, "ROW ACCESS POLICY"):
		harm = "a row access policy, so a load could double the keys that it hides, and an erasure miss them"
	case strings.Contains(definition, "MASKING POLICY"):
		harm = "a masking policy, so a load could compare and store the masks in place of the values"
	default:
		return nil
	}
	return fmt.Errorf("snowflake: the table %s has %s: make each of its policies show this role every row and value, "+
		"and then set snowflake.Options.ExemptFromPolicies", name, harm)
}
