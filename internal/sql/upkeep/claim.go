package upkeep

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

const stepIdentify = "identify"

// ClaimColumn is the only column of a [Claim].
const ClaimColumn = "bookkeeping"

// Claim is a short-lived table beside the target, with one row that names a schema. No
// warehouse can set a comment only if it is unchanged, but each can create a table only
// if it does not exist. So of two first loads, the one that creates this may write the comment.
type Claim struct {
	Name         merge.Name
	Create, Drop merge.Statement
	Read         merge.Query
}

// Claim returns the statements that claim the target for the bookkeeping in a schema.
func (t Target) Claim(schema string) Claim {
	name := t.spec.Target
	name.Table += "__lf_claim"
	table, text := path(t.sql, name), typemap.Type{Kind: typemap.String}
	create := t.sql.CreateTable(sqltext.Table{
		Path: table, Columns: typemap.Schema{{Name: ClaimColumn, Type: text}}, TableOptions: sqltext.TableOptions(t.spec.Table).ForBookkeeping(),
		Query: "SELECT " + t.sql.Cast(t.sql.String(schema), text) + " AS " + ClaimColumn,
	})
	return Claim{
		Name:   name,
		Create: merge.Statement{Step: merge.StepCreate, SQL: create},
		Read:   merge.Query{Step: merge.StepLedger, SQL: "SELECT " + ClaimColumn + " FROM " + table, Columns: []typemap.Type{text}},
		Drop:   merge.Statement{Step: merge.StepCreate, SQL: "DROP TABLE IF EXISTS " + table},
	}
}

// SetComment returns the statement that replaces the target's comment.
func (t Target) SetComment(comment string) merge.Statement {
	return merge.Statement{Step: stepIdentify, SQL: t.sql.SetComment(path(t.sql, t.spec.Target), comment)}
}

// Identify returns a driver's statements that mark a new target, with the descriptions that
// the warehouse could not take in a CREATE. The mark is the table's comment, and so comes last.
func (t Target) Identify(existing []typemap.StoredColumn, mark []merge.Statement) []merge.Statement {
	columns := slices.DeleteFunc(t.builder.TargetSchema(), func(c typemap.Column) bool {
		return !slices.ContainsFunc(existing, func(stored typemap.StoredColumn) bool { return strings.EqualFold(stored.Name, c.Name) })
	})
	described := t.sql.DescribeColumns(path(t.sql, t.spec.Target), columns)
	if text := t.spec.Table.Description; text != "" && t.sql.CommentsAfterCreate() {
		mark = []merge.Statement{t.SetComment(text)}
	}
	return append(statements(stepIdentify, described...), mark...)
}
