package upkeep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Child builds the statements for a child table.
type Child struct {
	Name merge.Name
	// NoParents says that the parent is missing, or has yet to be given the list. Uncounted says
	// the same of the table whose rows count this one's.
	NoParents, Uncounted bool
	// SkipsOrphans leaves those out of [Child.AllRows], as another statement removes them.
	SkipsOrphans bool

	layout             loadsql.ChildLayout
	own, parent, above Target
	unshared           []string
}

// Children returns a builder for each child table.
func (t Target) Children() (children []Child) {
	for _, layout := range t.layout.Children {
		c := Child{Name: layout.Spec.Target, layout: layout, parent: t, above: t}
		c.own = Target{spec: layout.Spec, layout: loadsql.Layout{Partition: layout.Spec.Partition}, sql: t.sql}
		if layout.Above >= 0 {
			c.above = children[layout.Above].own
		}
		children = append(children, c)
	}
	return children
}

// StoredChild describes a child table that the spec does not declare.
type StoredChild struct {
	Name merge.Name
	// Keys are the columns of the parent's identity, and Digest that of the list.
	Keys      []string
	Digest    string
	Partition merge.Partition
}

// StoredChild returns a builder for the removals from such a table.
func (t Target) StoredChild(stored StoredChild) Child {
	c := Child{Name: stored.Name, parent: t, above: t}
	c.layout.Carried = append(slices.Clone(stored.Keys), stored.Digest)
	c.layout.Keys = len(stored.Keys)
	c.own = Target{spec: merge.Spec{Dialect: t.spec.Dialect, Target: stored.Name}, layout: loadsql.Layout{Partition: stored.Partition}, sql: t.sql}
	return c
}

// Digest names the column that the child shares with its parent, for the digest of their list.
func (c Child) Digest() string { return c.layout.Carried[len(c.layout.Carried)-1] }

// Without leaves out some carried columns that one of the two tables lacks, as after a change of options.
func (c Child) Without(columns []string) Child {
	if c.unshared = columns; slices.ContainsFunc(columns, func(name string) bool { return strings.EqualFold(name, c.own.layout.Partition.Column) }) {
		c.own.layout.Partition, c.parent.layout.Partition, c.above.layout.Partition = merge.Partition{}, merge.Partition{}, merge.Partition{}
	}
	return c
}

func (c Child) shares(column string) bool { return !slices.Contains(c.unshared, column) }

// hasParent is true for a row whose parent meets a condition.
func (c Child) hasParent(condition string) string {
	conditions := []string{c.parent.anyPartition(otherAlias)}
	for i := range c.layout.Keys {
		conditions = append(conditions, sqltext.When(c.shares(c.layout.Carried[i]), c.sameAsParent(i, "=")))
	}
	return "EXISTS (SELECT 1 FROM " + path(c.own.sql, c.parent.spec.Target) + " AS " + otherAlias + " WHERE " + sqltext.And(append(conditions, condition)...) + ")"
}

func (c Child) sameAsParent(carried int, operator string) string {
	return c.own.otherRef(typemap.Column{Name: c.layout.Carried[carried]}) + " " + operator + " " + c.own.ref(c.layout.Carried[carried])
}

// Orphans removes the rows that are not for the list, and in the partition, that a parent has now.
func (c Child) Orphans() Edit {
	return c.own.removal(c.Name, sqltext.When(!c.NoParents, "NOT "+c.hasParent(c.sameList())))
}

func (c Child) sameList() (same string) {
	for i := c.layout.Keys; i < len(c.layout.Carried); i++ {
		same = sqltext.And(same, sqltext.When(c.shares(c.layout.Carried[i]), c.sameAsParent(i, "IS NOT DISTINCT FROM")))
	}
	return same
}

// RowsOfLoad removes the children of the rows that a load added. It must come before their removal.
func (c Child) RowsOfLoad(loadID string) Edit {
	return c.own.removal(c.Name, c.hasParent(c.own.otherRef(typemap.Column{Name: sqltext.LoadIDColumn})+" = "+c.own.sql.String(loadID)))
}

// Census returns one query, and so one moment's view, of how many rows are orphans, how many
// the table has, and how many it should have.
func (c Child) Census(exists bool) merge.Query {
	number := typemap.Type{Kind: typemap.Int64}
	counts := []string{"0", "0", "0"}
	if exists {
		counts[0], counts[1] = "(SELECT COUNT(*) "+c.Orphans().from+")", "(SELECT COUNT(*) "+c.own.fromTarget("")+")"
	}
	length := c.above.ref(c.layout.Length)
	if c.layout.Above < 0 {
		length = c.own.sql.Cast(fmt.Sprintf("SUBSTR(%s, %d)", c.above.ref(c.Digest()), nested.LengthAt), number)
	}
	if !c.Uncounted {
		counts[2] = "(SELECT SUM(" + length + ") " + c.above.fromTarget("") + ")"
	}
	return merge.Query{Step: stepPreflight, SQL: "SELECT\n" + sqltext.Join(counts, ",\n"), Columns: []typemap.Type{number, number, number}}
}

// AddFields returns the statements that give some columns their types with more fields. If that takes
// the warehouse's API it reports false, and they are comments.
func (t Target) AddFields(columns typemap.Schema) (_ []merge.Statement, inSQL bool) {
	texts, inSQL := t.sql.AddFields(path(t.sql, t.spec.Target), columns)
	if !inSQL {
		texts = sqltext.Each(columns, func(c typemap.Column) string {
			return fmt.Sprintf("-- Through the API, %s.%s becomes %s", path(t.sql, t.spec.Target), t.sql.Ident(c.Name), t.sql.Type(c.Type))
		})
	}
	return statements(merge.StepCreate, texts...), inSQL
}
