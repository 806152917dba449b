package merge

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// A parent row holds a digest in place of each list, so every mode compares, keeps and hashes
// lists as it does any other value. A child row holds the digest that it was made for.

// bookkeepingTables is how many tables, beside its target and the children, one load can change.
const bookkeepingTables = 3

// child is a child table.
type child struct {
	*Builder
	list nested.Child
	// parentKey is the parent's identity. Moving is its partition column, unless that is in its identity.
	parentKey, moving typemap.Schema
	digest            typemap.Column
}

// carried returns some of the parent's columns as a child table has them.
func carried(parents typemap.Schema) (columns typemap.Schema) {
	for _, c := range parents {
		columns = append(columns, typemap.Column{Name: c.Name, Type: c.Type})
	}
	return columns
}

func (b *Builder) configureChildren() error {
	if b.lists == nil {
		return nil
	}
	mode, ok := b.strategy.(parent)
	if !ok || mode.identity() == nil {
		return fmt.Errorf("column %q: a child table needs a parent with a row identity: use an Upsert, a History, or an Append with a Key or a Cursor column", b.lists[0].Suffix)
	}
	if limit := b.sql.TablesPerTransaction(); limit > 0 && 1+bookkeepingTables+len(b.lists) > limit {
		return fmt.Errorf("a transaction changes at most %d tables, which leaves room for %d child tables and not %d", limit, limit-1-bookkeepingTables, len(b.lists))
	}
	for i, list := range b.lists {
		c, err := b.newChild(list, mode.identity())
		if slices.ContainsFunc(b.lists[:i], func(other nested.Child) bool { return other.Name() == list.Name() }) {
			err = errors.New("two lists would land in it")
		}
		if err != nil {
			return fmt.Errorf("child table %s__%s: %w", b.spec.Target.Table, list.Suffix, err)
		}
		b.children = append(b.children, c)
	}
	return nil
}

func (b *Builder) newChild(list nested.Child, identity typemap.Schema) (c child, err error) {
	if isBookkeepingName(list.Name()) {
		return c, errors.New("the name is reserved for bookkeeping: give the list another")
	}
	c = child{list: list, parentKey: carried(identity), moving: carried(without(b.partition, identity)), digest: column(b.spec.Schema[list.Column].Name, typemap.String)}
	// The parent's columns keep their names, so that no change in the elements can change what a join means.
	c.list.Fields = slices.Clone(list.Fields)
	for i, field := range list.Fields {
		if has(c.parentKey, field) || has(c.moving, field) {
			c.list.Fields[i].Name = list.Suffix + "_" + field.Name
		}
	}
	spec := Spec{
		Dialect: b.spec.Dialect, Target: b.spec.Target, Contract: b.spec.Contract, Bookkeeping: b.spec.Bookkeeping, Table: b.spec.Table,
		Schema: slices.Concat(c.parentKey, list.Positions, c.list.Fields, c.moving, typemap.Schema{c.digest}),
		Mode:   childMode{key: slices.Concat(c.parentKey, list.Positions), maintained: append(slices.Clone(c.moving), c.digest)},
	}
	spec.Target.Table += "__" + list.Suffix
	spec.Table.Description = ""
	if b.partition != nil {
		spec.Partition = b.spec.Partition
	}
	c.Builder, err = newBuilder(spec, tabledef.Stored{Types: b.state.Types})
	return c, err
}

// isBookkeepingName reports whether a table of Landfall's own could have a name that ends so.
func isBookkeepingName(suffix string) bool {
	return slices.ContainsFunc(strings.Split(suffix, "__"), func(name string) bool {
		stamp, isStaging := strings.CutPrefix(name, stagingRole+"_")
		isStaging = isStaging && (stamp == "preflight" || stamp != "" && '0' <= stamp[0] && stamp[0] <= '9')
		return isStaging || strings.HasPrefix(name, tombstoneRole+"_") || slices.Contains([]string{ledgerRole, tombstoneRole, rejectRole, "lf_claim"}, name)
	})
}

// childMode gives a child table its DDL. Only its parent's statements change its rows.
type childMode struct {
	// An existing table must have all these columns, as its rows could not be found by new ones.
	key, maintained typemap.Schema
}

func (m childMode) configure(b *Builder) (strategy, error) {
	b.key, b.version = m.key, m.maintained
	return m, nil
}

func (m childMode) describe() traits                { return traits{key: m.key, unique: m.key, incremental: true} }
func (childMode) define() tabledef.Definition       { return tabledef.Definition{Mode: "child"} }
func (childMode) checkBatch(*summary.Summary) error { return nil }
func (childMode) classify(scope) string             { return "" }
func (childMode) removals(scope) removals           { return removals{} }
func (childMode) apply(scope, *tally) []Statement   { return nil }

// stagedColumns are those of a child's rows, after the place of its parent in the batch.
func (c child) stagedColumns() typemap.Schema { return slices.Concat(c.list.Positions, c.list.Fields) }

func (c child) layout() tabledef.ChildLayout {
	parents := slices.Concat(c.parentKey, c.moving)
	l := tabledef.ChildLayout{
		Staging: typemap.Schema{column(positionColumn, typemap.Int64)}, Keys: len(c.parentKey), Above: c.list.Above, Length: c.list.Length,
		Carried:  append(parents.Names(), c.digest.Name),
		Recorded: tabledef.Child{Name: c.list.Name(), Carried: sqltext.List(sortedNames(parents)...)},
	}
	for _, own := range c.stagedColumns() {
		l.Staging = append(l.Staging, stagedColumn(own))
	}
	return l
}
