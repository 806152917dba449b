package sqltext

import (
	"fmt"
	"strings"
	"time"

	"github.com/landfall/landfall/typemap"
)

// Table is a table to create. Each dialect spells what it has of this.
type Table struct {
	// Path is quoted.
	Path    string
	Columns typemap.Schema
	// BareTypes leaves out each length, precision and scale, as only BigQuery can with no loss.
	BareTypes bool
	// Partition and Cluster are clauses.
	Partition, Cluster string
	RequireFilter      bool
	// Expires is zero for the default of the table's schema.
	Expires time.Time
	TableOptions
	// Query gives the table its first rows, in the same step.
	Query string
}

// TableOptions converts from merge.TableOptions.
type TableOptions struct {
	Description     string
	Labels          map[string]string
	PartitionExpiry time.Duration
	EncryptionKey   string
	Transient       bool
	RetentionDays   *int
}

// ForBookkeeping returns the options that a target passes on to its ledger, tombstones and rejects.
func (o TableOptions) ForBookkeeping() TableOptions {
	o.Description, o.PartitionExpiry = "", 0
	return o
}

// A CREATE cannot turn an inherited expiry off, and an ALTER after it could be lost. So a
// table that must stay is created with an expiry that is out of reach.

// KeepPartitions is the PartitionExpiry of a table whose partitions must stay.
const KeepPartitions = 36500 * 24 * time.Hour

// Never is the Expires of a table that must stay.
func Never() time.Time { return time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC) }

// CheckTableOptions refuses the options that the warehouse lacks, if ignoring them could do harm.
func (s Syntax) CheckTableOptions(o TableOptions) error {
	if check := s.dialect().checkTableOptions; check != nil {
		return check(o)
	}
	return nil
}

// CreateTable creates a table if it does not exist.
func (s Syntax) CreateTable(t Table) string {
	d := s.dialect()
	var columns string
	if t.Query == "" || d.declaresQueryColumns {
		definitions := Each(t.Columns, func(c typemap.Column) string { return s.column(c, t.BareTypes) })
		columns = " (\n" + Indent(strings.Join(definitions, ",\n")) + "\n)"
	}
	create := Join([]string{"CREATE", When(t.Transient, d.transient), "TABLE IF NOT EXISTS", t.Path}, " ")
	return Lines(create+columns, t.Partition, t.Cluster, d.tableOptions(s, t), Clause("AS", t.Query))
}

// Column defines a column. Text has no collation, whatever the default of its schema or account.
func (s Syntax) Column(c typemap.Column) string { return s.column(c, false) }

func (s Syntax) column(c typemap.Column, bare bool) string {
	sqlType := s.Type(c.Type)
	if bare {
		sqlType = withoutParameters(sqlType)
	}
	return Join(append([]string{s.Ident(c.Name), sqlType}, s.dialect().columnOptions(s, c)...), " ")
}

// AddColumns adds to the table at a quoted path the columns that it lacks. None is required.
func (s Syntax) AddColumns(path string, columns typemap.Schema) []string {
	adds := Each(columns, func(c typemap.Column) string {
		c.Required = false
		return "ADD COLUMN IF NOT EXISTS " + s.Column(c)
	})
	if s.dialect().addsColumnsAtOnce && len(adds) > 0 {
		adds = []string{strings.Join(adds, ",\n  ")}
	}
	return append(Each(adds, func(add string) string { return "ALTER TABLE " + path + " " + add }), s.DescribeColumns(path, columns)...)
}

// CommentsAfterCreate reports whether descriptions take statements of their own.
func (s Syntax) CommentsAfterCreate() bool { return s.dialect().columnCommentFormat != "" }

// DescribeColumns returns those statements for some columns.
func (s Syntax) DescribeColumns(path string, columns typemap.Schema) (statements []string) {
	for _, c := range columns {
		if s.CommentsAfterCreate() && c.Description != "" {
			statements = append(statements, fmt.Sprintf(s.dialect().columnCommentFormat, path, s.Ident(c.Name), s.String(c.Description)))
		}
	}
	return statements
}

func notNull(c typemap.Column) string { return When(c.Required, "NOT NULL") }

func noCollation(c typemap.Column) string { return When(c.Type.Kind == typemap.String, "COLLATE ''") }
