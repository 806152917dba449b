package target

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Child is a child table, as last described.
type Child struct {
	upkeep.Child
	// Suffix follows the target's name and "__".
	Suffix string
	// Info is nil if there is no such table.
	Info *driver.TableInfo
	// InUse is true if the ledger's head records it.
	InUse bool
}

// declaredChildren returns the child tables that the options declare. The table of such a name may be somebody else's.
func (t *Table) declaredChildren() (children []Child) {
	for i, sql := range t.Opts.Upkeep.Children() {
		layout := t.Opts.Layout.Children[i]
		shared := func(name string) bool {
			return (t.Info == nil || HasColumn(t.Info, name)) && (t.children[i].Info == nil || HasColumn(t.children[i].Info, name))
		}
		sql = sql.Without(slices.DeleteFunc(slices.Clone(layout.Carried), shared))
		sql.NoParents = !HasColumn(t.Info, layout.Carried[len(layout.Carried)-1])
		sql.Uncounted = sql.NoParents || layout.Above >= 0 && !HasColumn(t.children[layout.Above].Info, layout.Length)
		suffix := strings.TrimPrefix(sql.Name.Table, t.ChildName("").Table)
		children = append(children, Child{Child: sql, Suffix: suffix, Info: t.children[i].Info, InUse: t.recorded(i) != nil})
	}
	return children
}

func (t *Table) recorded(child int) *tabledef.Child {
	recorded := t.Ledger.Head.Children
	if i := tabledef.FindChild(recorded, t.Opts.Shape.Children[child].Name); i >= 0 {
		return &recorded[i]
	}
	return nil
}

func (t *Table) checkChildrenBound() error {
	for i, child := range t.children {
		switch recorded := t.recorded(i); {
		case recorded == nil:
		case child.Info == nil:
			return fmt.Errorf("%w, whose child table %s was dropped: restore that, and adopt the target", ErrLost, child.Name())
		case child.Info.Identity != recorded.Identity:
			return fmt.Errorf("%w, whose child table %s was created anew: adopt the target if that holds the loaded rows", ErrLost, child.Name())
		}
	}
	return nil
}

// CheckHashedLists refuses a column that has become a child table, or the reverse, where rows are hashed: their hashes would change.
func (t *Table) CheckHashedLists() error {
	for _, c := range t.Opts.Spec.Schema {
		isList, inRow, inTable := c.Type.Kind == typemap.Table, "a column", "a child table"
		switch {
		case !t.Opts.Layout.Hashed:
		case isList && HasColumn(t.Info, c.Name):
			return changedList(c.Name, inRow, inTable)
		case !isList && HasColumn(t.Info, nested.DigestColumn(c).Name) && t.Opts.Spec.Schema.Index(nested.DigestColumn(c).Name) < 0:
			return changedList(c.Name, inTable, inRow)
		}
	}
	return nil
}

func changedList(name, was, now string) error {
	return fmt.Errorf("the stored row hashes cannot follow this change, so land it in a new table: %w", tabledef.Changed("The list "+name, was, now))
}

func (t *Table) childAlterations() (statements []merge.Statement, _ error) {
	for _, child := range t.declaredChildren() {
		if child.Info != nil && !child.isOurs() {
			return nil, notOurs(child.Name, "child table")
		}
	}
	for _, child := range t.children {
		own, err := child.ownAlterations(nil)
		if err != nil {
			return nil, fmt.Errorf("child table %s: %w", child.Name(), err)
		}
		if child.Info == nil && t.Info != nil {
			own = child.Opts.SQL.Create()
		}
		if child.expiresBefore(t) {
			return nil, fmt.Errorf("child table %s drops its partitions sooner than its parent: give both the same partition_expiration_days", child.Name())
		}
		statements = append(statements, own...)
	}
	return statements, nil
}

func (t *Table) expiresBefore(parent *Table) bool {
	if t.Info == nil || parent.Info == nil || t.Info.Expiry.After == 0 {
		return false
	}
	return parent.Info.Expiry.After == 0 || t.Info.Expiry.After < parent.Info.Expiry.After
}

// BindChildren returns a head that records all the child tables. It creates those that are
// missing, and makes sure that each holds just its parent's lists before it is first relied on.
func (t *Table) BindChildren(ctx context.Context, head ledger.Head) (ledger.Head, error) {
	if len(head.Children) == len(t.children) { // Admit has seen that it declares each recorded one
		return head, nil
	}
	for _, child := range t.children {
		if err := child.createIfMissing(ctx); err != nil {
			return head, err
		}
	}
	if _, err := t.childAlterations(); err != nil {
		return head, err
	}
	if !t.IsNew() || slices.ContainsFunc(t.children, func(child *Table) bool { return !child.wasMissing }) {
		if err := t.checkChildRows(ctx); err != nil {
			return head, err
		}
	}
	head.Children = slices.Clone(t.Opts.Shape.Children)
	for i, child := range t.children {
		if err := child.identify(ctx); err != nil {
			return head, err
		}
		head.Children[i].Identity = child.Info.Identity
	}
	return head, nil
}

func (t *Table) createIfMissing(ctx context.Context) error {
	if t.Info != nil {
		return nil
	}
	if err := t.Conn.Exec(ctx, t.Opts.SQL.Create()...); err != nil {
		return err
	}
	return t.Describe(ctx)
}

func (t *Table) checkChildRows(ctx context.Context) error {
	faults, err := t.ChildFaults(ctx)
	if err != nil || faults == nil {
		return err
	}
	// The tables' columns may have changed since they were described.
	now, err := t.lookIn(ctx, t.Place())
	switch {
	case err != nil:
		return err
	case now.Head.Seq != t.Ledger.Head.Seq:
		return &driver.MismatchError{Step: merge.StepHead, Want: 1}
	}
	return fmt.Errorf("%w: %s", ErrLost, faults[0])
}

// ChildFaults says of each child table that does not hold just its parent's lists how it differs. It reads all their keys.
func (t *Table) ChildFaults(ctx context.Context) (faults []string, _ error) {
	for _, child := range t.declaredChildren() {
		answer, err := t.Conn.Query(ctx, child.Census(child.Info != nil))
		if err != nil {
			return nil, err
		}
		switch orphans, rows, wanted := answer[0][0].Int64(), answer[0][1].Int64(), answer[0][2].Int64(); {
		case orphans > 0:
			faults = append(faults, fmt.Sprintf("%d rows of %s belong to no list of the table: restore both from one moment, or reset, which removes them", orphans, child.Name))
		case rows != wanted:
			faults = append(faults, fmt.Sprintf("%s has %d rows, and its parent's lists have %d: restore both from one moment, or drop both, reset and load again", child.Name, rows, wanted))
		}
	}
	return faults, nil
}
