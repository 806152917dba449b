package sfdouble

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/e2e/engine"
)

// Account is what an administrator can set, and how the service behaves where that is not documented.
type Account struct {
	// Collation is DEFAULT_DDL_COLLATION, which no session can change.
	Collation string
	// Parameters are each new session's defaults.
	Parameters map[string]string
	// HidesPolicies is true if the role has no right to any policy, so that it cannot list a table's.
	HidesPolicies bool

	// ShowsEmptyCollation makes DESCRIBE repeat a column's empty collation.
	ShowsEmptyCollation bool
	// CommitLag is how long time travel misses a commit.
	CommitLag time.Duration
}

// Awkward returns an account with every setting against a loader.
func Awkward() Account {
	return Account{Collation: "en-ci", ShowsEmptyCollation: true, HidesPolicies: true, Parameters: map[string]string{
		"DATE_INPUT_FORMAT": "DD/MM/YYYY", "TIME_INPUT_FORMAT": "HH12:MI AM", "TIMESTAMP_INPUT_FORMAT": "DD/MM/YYYY HH24:MI",
		"ROWS_PER_RESULTSET": "1", "QUOTED_IDENTIFIERS_IGNORE_CASE": "true",
	}}
}

// Configure replaces the account's settings.
func (s *Server) Configure(account Account) {
	s.data.Lock()
	defer s.data.Unlock()
	s.account = account
}

// collate gives a new text column the default collation, unless it names its own.
func (a Account) collate(c engine.Column) engine.Column {
	if base, _ := sizeOf(c); base == "VARCHAR" && c.Collation == nil && a.Collation != "" {
		c.Collation = &a.Collation
	}
	return c
}

func (n *session) capRows(r result) result {
	if limit, _ := strconv.Atoi(n.parameters["ROWS_PER_RESULTSET"]); limit > 0 {
		r.rows = r.rows[:min(limit, len(r.rows))]
	}
	return r
}

// checkSettings refuses what the session's parameters would. It takes any input format
// but AUTO for one that no literal fits, and any quoted name in lower case for a command's column.
func (n *session) checkSettings(p *parser) {
	for i, token := range p.tokens {
		switch {
		case token.Text[0] == '\'' && p.peek(i+1) == ":" && p.peek(i+2) == ":":
			kind, _, _ := strings.Cut(p.peek(i+3), "_")
			if cmp.Or(n.parameters[kind+"_INPUT_FORMAT"], "AUTO") != "AUTO" {
				fail(100040, "22007", "%s %s is not recognized", kind, token.Text)
			}
		case token.Text[0] == '"' && token.Text != strings.ToUpper(token.Text) && n.parameters["QUOTED_IDENTIFIERS_IGNORE_CASE"] == "true":
			fail(904, "42000", "SQL compilation error: invalid identifier %s", strings.ToUpper(token.Text))
		}
	}
}
