package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// The suffixes of the tables that stand beside a target. See also tombstoneRole.
const (
	ledgerRole  = "ledger"
	rejectRole  = "rejects"
	stagingRole = "stage"
	tracesRole  = tombstoneRole + "_erased"
)

// maxTableBytes leaves room for our suffixes within Snowflake's 255 characters.
const maxTableBytes = 200

// Name is a table's name. Catalog is a BigQuery project or a Snowflake
// database, and Schema a BigQuery dataset; either may be empty.
type Name struct {
	Catalog, Schema, Table string
}

// ParseName reads "table", "schema.table" or "catalog.schema.table". Each part
// is taken as it is, with no quoting.
func ParseName(text string) (Name, error) {
	parts := strings.Split(text, ".")
	if len(parts) > 3 || slices.Contains(parts, "") {
		return Name{}, fmt.Errorf("table name %.80q: write table, schema.table or catalog.schema.table", text)
	}
	parts = append(make([]string, 3-len(parts)), parts...)
	return Name{Catalog: parts[0], Schema: parts[1], Table: parts[2]}, nil
}

// String returns the parts joined by dots, unquoted.
func (n Name) String() string {
	return strings.TrimLeft(n.Catalog+"."+n.Schema+".", ".") + n.Table
}

// bookkeepingTable names one of the target's bookkeeping tables.
func (b *Builder) bookkeepingTable(role string) Name {
	n := b.bookkeepingStem()
	n.Table += "__" + role
	return n
}

// bookkeepingStem keeps the target's schema in the name when it moves to a shared one.
func (b *Builder) bookkeepingStem() Name {
	n, schema := b.spec.Target, b.spec.Bookkeeping
	if schema != "" && schema != n.Schema {
		n.Schema, n.Table = schema, sqltext.Join([]string{n.Schema, n.Table}, "__")
	}
	return n
}

func (b *Builder) checkNames() error {
	return cmp.Or(b.spec.Target.validate(b.spec.Dialect), b.bookkeepingStem().validate(b.spec.Dialect))
}

func (n Name) validate(d typemap.Dialect) error {
	text := n.String()
	switch {
	case n.Table == "" || len(n.Table) > maxTableBytes:
		return fmt.Errorf("table name %.80q: a table needs 1 to %d bytes", text, maxTableBytes)
	case n.Catalog != "" && n.Schema == "":
		return fmt.Errorf("table name %.80q: a catalog needs a schema", text)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return fmt.Errorf("table name %.80q must be UTF-8 without control characters", text)
	}
	if err := (sqltext.Syntax{Dialect: d}).CheckTableName(n.Schema + n.Table); err != nil {
		return fmt.Errorf("table name %q: %w", text, err)
	}
	for _, role := range []string{ledgerRole, tombstoneRole, rejectRole, tracesRole} {
		if strings.HasSuffix(strings.ToLower(n.Table), "__"+role) {
			return fmt.Errorf("table name %q: the suffix __%s is reserved", text, role)
		}
	}
	return nil
}
