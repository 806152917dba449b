package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// The values stand in statements, and a warehouse takes about 1 MB of one.
const maxErasedValues, maxErasedBytes = 5000, 200_000

// Erasure is land.Erasure.
type Erasure struct {
	Columns         []string
	Values          []typemap.Value
	EarlierHashKeys [][]byte
}

// search is an [Erasure] in the terms of one table.
type search struct {
	Erasure
	// own is for the target's columns. It is nil if only child tables have any.
	own      upkeep.ValueMatch
	children []childSearch
}

type childSearch struct {
	target.Child
	match upkeep.ValueMatch
}

// columns lists all that are searched. Those of a child table are named by [nested.FieldPath].
func (s search) columns() upkeep.ValueMatch {
	columns := slices.Clone(s.own)
	for _, child := range s.children {
		for _, c := range child.match {
			c.Name = nested.FieldPath(child.Suffix, c.Name)
			columns = append(columns, c)
		}
	}
	return columns
}

// EraseValues removes the rows that have one of some values, with all other rows of their keys.
func EraseValues(given Erasure) Change {
	return Change{Kind: merge.KindErase, check: given.checkColumns, draft: func(ctx context.Context, d *draft) error {
		if err := d.CheckTargetBound(); err != nil {
			return err
		}
		e, err := d.newErasure(ctx)
		if err != nil {
			return err
		}
		e.search.Erasure = given
		if err := e.prepareSearch(); err != nil {
			return err
		}
		if err := e.findKeys(ctx); err != nil {
			return err
		}
		return e.run(ctx)
	}}
}

// checkColumns refuses a misspelt one, which would leave a person's rows behind.
func (e Erasure) checkColumns(ctx context.Context, tables []*target.Table) error {
	missing := slices.Clone(e.Columns)
	for _, t := range tables {
		var children []target.Child
		err := t.Conn.Retry(ctx, func() (err error) {
			children, err = t.OwnedChildren(ctx)
			return err
		})
		if err != nil {
			return t.Conn.Blame(err)
		}
		missing = slices.DeleteFunc(missing, func(name string) bool {
			inChild := slices.ContainsFunc(children, func(child target.Child) bool { return fieldOf(t, child, name) != "" })
			return t.Info == nil || target.HasColumn(t.Info, t.Opts.Rules.Name(name)) || inChild
		})
	}
	if len(missing) > 0 {
		return fmt.Errorf("no table has the column %q", missing[0])
	}
	return nil
}

// listPath spells a child's suffix as an erasure names it.
func listPath(child target.Child) string { return strings.ReplaceAll(child.Suffix, "__", ".") }

// fieldOf returns the child's column that a name such as "mail" or "contacts.mail" stands for, or nothing.
// The name of a list of plain values stands for those values.
func fieldOf(t *target.Table, child target.Child, name string) string {
	candidates := []string{name, t.Opts.Rules.Name(name)}
	for i := range len(name) + 1 {
		if (i == len(name) || name[i] == '.') && namesList(t, child, name[:i]) {
			field := strings.TrimPrefix(name[i:], ".")
			if field == "" {
				field = nested.ValueColumn
			}
			candidates = append(candidates, child.Suffix+"_"+field, field) // the first is that of a field named like the parent's key
		}
	}
	for _, field := range candidates {
		isParents := slices.ContainsFunc(child.Keys(), func(key string) bool { return strings.EqualFold(key, field) })
		if !isParents && target.HasColumn(child.Info, field) {
			return field
		}
	}
	return ""
}

func namesList(t *target.Table, child target.Child, name string) bool {
	suffix := strings.ReplaceAll(name, ".", "__")
	return strings.EqualFold(suffix, child.Suffix) || strings.EqualFold(t.Opts.Rules.Name(name), child.Suffix)
}

// prepareSearch gives each column the values as it would hold them.
func (e *erasure) prepareSearch() error {
	s := &e.search
	for _, name := range s.Columns {
		stored := e.Opts.Rules.Name(name)
		if !target.HasColumn(e.Info, stored) {
			continue
		}
		held, err := s.inColumn(e.ColumnIn(e.Info, stored), e.heldAs)
		if err != nil {
			return err
		}
		s.own = append(s.own, held)
		e.nameUnsearchedRules(held.Column)
	}
	for _, child := range e.children {
		if err := e.prepareChildSearch(child); err != nil {
			return err
		}
	}
	if s.own == nil && s.children == nil || len(s.Values) == 0 {
		return fmt.Errorf("an erasure needs a value, and the table must have one of the columns %q", s.Columns)
	}
	e.nameUnsearchedColumns()
	return s.checkSize()
}

func (e *erasure) prepareChildSearch(child target.Child) error {
	var match upkeep.ValueMatch
	for _, name := range e.search.Columns {
		field := fieldOf(e.Table, child, name)
		if field == "" {
			continue
		}
		column := child.Column(field)
		path := listPath(child) + "." + column.Name
		held, err := e.search.inColumn(column, e.heldPlainly)
		// The number of an item is not that of a person, though both may be called id.
		alsoParents := target.HasColumn(e.Info, e.Opts.Rules.Name(name))
		switch {
		case len(e.identity) == 0:
			e.cannotSearch("%s was not searched, as the table's rows have no identity now: delete from %s by hand.", path, child.Name)
		case alsoParents && (err != nil || column.Type.Kind != typemap.String):
			e.cannotSearch("%s was not searched, as it may mean something else than %s: if not, name it among the columns.", path, name)
		case err != nil:
			return err
		default:
			match = append(match, held)
			e.note("A row also goes if it has one of the values in %s.", path)
		}
	}
	if match != nil {
		e.search.children = append(e.search.children, childSearch{child, match})
	}
	return nil
}

func (s search) inColumn(c typemap.Column, heldAs func(typemap.Column, typemap.Value) ([]typemap.Value, error)) (upkeep.ColumnValues, error) {
	held := upkeep.ColumnValues{Column: c}
	if kind := c.Type.Kind; kind == 0 || kind == typemap.JSON || kind.Nested() {
		return held, fmt.Errorf("column %q is of a type that cannot be compared: erase by another", c.Name)
	}
	for n, given := range s.Values {
		values, err := heldAs(c, given)
		if err != nil {
			return held, fmt.Errorf("value %d for column %q: %w", n+1, c.Name, err)
		}
		held.Values = append(held.Values, values...)
	}
	return held, nil
}

// checkSize goes by the target's columns, as each child table is searched by a statement of its own.
func (s search) checkSize() error {
	matches := []upkeep.ValueMatch{s.own}
	for _, child := range s.children {
		matches = append(matches, child.match)
	}
	for _, match := range matches {
		size := 0
		for _, column := range match {
			size += len(fmt.Sprint(column.Values))
		}
		if len(match)*len(s.Values) > maxErasedValues || size > maxErasedBytes {
			return fmt.Errorf("one erasure takes %d values or %d bytes of them, over all its columns", maxErasedValues, maxErasedBytes)
		}
	}
	return nil
}

// heldPlainly is heldAs for a column with no rule.
func (e *erasure) heldPlainly(c typemap.Column, given typemap.Value) ([]typemap.Value, error) {
	if given.IsNull() {
		return nil, errors.New("it is NULL")
	}
	plain, err := c.Type.Fit(given)
	if err == nil && e.Opts.Infers && given.Kind() == typemap.String { // 007 is not the 7 of an inferred column
		err = infer.OfCell(given.Text()).Check(c.Type, given.Text())
	}
	return []typemap.Value{rowset.Stored(plain)}, err
}

// heldAs returns what a source's value may have landed as in one of the target's columns, by its rules of today and of earlier.
func (e *erasure) heldAs(c typemap.Column, given typemap.Value) ([]typemap.Value, error) {
	plan := e.Opts.Rules
	values, err := e.heldPlainly(c, given)
	if given.IsNull() || plan.Out.Index(c.Name) < 0 {
		return values, err
	}
	if plan.Converts(c.Name) {
		if err != nil || !slices.Contains(e.head.EarlierRules(c.Name), "none") {
			values = nil
		}
		var ruled []typemap.Value
		ruled, err = plan.Values(c.Name, given)
		for _, v := range ruled {
			values = append(values, rowset.Stored(v))
		}
	}
	for _, earlier := range e.earlierPlans(c) {
		hashes, _ := earlier.Values(c.Name, given) // a value that the old rule refuses has never landed by it
		values = append(values, hashes...)
	}
	return values, err
}

// nameUnsearchedRules names the earlier rules of a column, by which no value can be worked out today.
func (e *erasure) nameUnsearchedRules(c typemap.Column) {
	searched := e.earlierPlans(c)
	for _, rule := range e.head.EarlierRules(c.Name) {
		if searched[rule] == nil && rule != "none" && rule != e.head.Rules[strings.ToLower(c.Name)] {
			e.cannotSearch("Column %s once had another rule: %s. Rows that are still stored under it were not searched: %s, or erase them by key.",
				c.Name, rule, wayout.GiveHashKey)
		}
	}
}

// nameUnsearchedColumns names those of the target and its children that may hold one of the erasure's columns as a member.
func (e *erasure) nameUnsearchedColumns() {
	for _, stored := range e.Info.Columns {
		e.nameIfUnsearched(e.ColumnIn(e.Info, stored.Name))
	}
	for _, child := range e.children {
		for _, stored := range cmp.Or(child.Info, new(driver.TableInfo)).Columns {
			c := child.Column(stored.Name)
			if !slices.Contains(child.Keys(), c.Name) {
				c.Name = nested.FieldPath(child.Suffix, c.Name)
				e.nameIfUnsearched(c)
			}
		}
	}
}

func (e *erasure) nameIfUnsearched(c typemap.Column) {
	isFlattened := slices.ContainsFunc(e.search.Columns, func(name string) bool {
		return strings.HasSuffix(strings.ToLower(c.Name), "__"+strings.ToLower(e.Opts.Rules.Name(name)))
	})
	isSearched := slices.ContainsFunc(e.search.columns(), func(own upkeep.ColumnValues) bool {
		return strings.EqualFold(own.Name, c.Name)
	})
	switch {
	case e.search.mayBeInside(c.Type):
		e.cannotSearch("The values inside the column %s were not searched: erase any rows that have one there by key.", c.Name)
	case isFlattened && !isSearched:
		e.cannotSearch("%s was not searched, as its row may be another person's: to remove that too, name it among the columns.", c.Name)
	}
}

func (s search) mayBeInside(t typemap.Type) bool {
	switch t.Kind {
	case typemap.JSON:
		return true
	case typemap.Array:
		return s.mayBeInside(t.Elem())
	case typemap.Struct:
		return slices.ContainsFunc(t.Fields(), func(field typemap.Column) bool {
			isNamed := slices.ContainsFunc(s.Columns, func(name string) bool { return strings.EqualFold(name, field.Name) })
			return isNamed || s.mayBeInside(field.Type)
		})
	}
	return false
}

func (d *draft) cannotSearch(format string, args ...any) {
	d.Incomplete = true
	d.note(format, args...)
}

// findKeys gathers those of the rows that match, of the tombstones that do, and the values that are keys themselves.
func (e *erasure) findKeys(ctx context.Context) error {
	if len(e.identity) == 0 {
		return nil
	}
	var sources []upkeep.Rows
	if e.search.own != nil {
		sources = append(sources, e.sql.AllRows(e.Name()).Matching(e.search.own))
	}
	inKey := slices.DeleteFunc(slices.Clone(e.search.own), func(c upkeep.ColumnValues) bool { return e.identity.Index(c.Name) < 0 })
	switch {
	case len(inKey) > 0 && len(e.identity) == 1:
		for _, v := range inKey[0].Values {
			e.keys.add(typemap.Row{v})
		}
	case len(inKey) > 0:
		tables, err := e.tombstoneTables(ctx)
		if err != nil {
			return err
		}
		for _, table := range tables {
			sources = append(sources, table.rows.Matching(inKey))
		}
	}
	for _, child := range e.search.children {
		parents, err := e.parentsOf(ctx, child)
		if err != nil {
			return err
		}
		sources = append(sources, parents...)
	}
	for _, rows := range sources {
		keys, err := e.Conn.Query(ctx, rows.Select(e.identity))
		if err != nil {
			return err
		}
		e.keys.add(keys...)
	}
	return nil
}

// parentsOf returns rows that have the identity of each parent whose list matches. There may be none.
func (e *erasure) parentsOf(ctx context.Context, child childSearch) ([]upkeep.Rows, error) {
	matching := child.AllRows().Matching(child.match)
	if child.Carries(e.identity) {
		return []upkeep.Rows{matching}, nil
	}
	keys, err := e.stageSelected(ctx, e.columnsIn(e.Info, child.Keys()), matching)
	if keys == nil {
		return nil, err
	}
	return []upkeep.Rows{e.sql.AllRows(e.Name()).Among(*keys)}, nil
}
