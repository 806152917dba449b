package target

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Anybody can make a table with a name that Landfall would use. So a table beside the target is ours only if it
// has the columns that Landfall gives it. Unlike a record in the ledger, those outlast a reset and a restore.

// notOurs is the error for a table that stands where one of Landfall's must go.
func notOurs(name merge.Name, role string) error {
	return fmt.Errorf("the table %s was not made by Landfall, and has the name of the target's %s: rename it", name, role)
}

// describeOwned returns nil if there is no such table, or if it lacks one of the columns that mark it as ours.
func (t *Table) describeOwned(ctx context.Context, name merge.Name, marks ...string) (*driver.TableInfo, error) {
	info, err := t.Conn.Describe(ctx, name)
	if !hasColumns(info, marks...) {
		return nil, err
	}
	return info, nil
}

func hasColumns(info *driver.TableInfo, names ...string) bool {
	return info != nil && !slices.ContainsFunc(names, func(name string) bool { return !HasColumn(info, name) })
}

// OwnedRejects describes the reject table. It returns nil if there is none, or if the table of that name is somebody else's.
func (t *Table) OwnedRejects(ctx context.Context) (*driver.TableInfo, error) {
	return t.describeOwned(ctx, t.Opts.Layout.Rejects, t.Opts.Upkeep.Rejects().Schema.Names()...)
}

// OwnedTombstones is [Table.OwnedRejects] for a tombstone table.
func (t *Table) OwnedTombstones(ctx context.Context, name merge.Name) (*driver.TableInfo, error) {
	return t.describeOwned(ctx, name, sqltext.BuriedAtColumn)
}

// list is a place to look for a child table.
type list struct {
	// suffix follows the target's name and "__".
	suffix string
	// digest is the column that ties the table to the target. It is empty if any of the suffix's will do.
	digest string
}

// digestIn returns the column by which a described table is the list's, or nothing.
func (l list) digestIn(info *driver.TableInfo) string {
	if !HasColumn(info, nested.PositionColumn) {
		return ""
	}
	for _, c := range info.Columns {
		outermost, isDigest := nested.ListOfDigest(c.Name)
		holdsList := isDigest && strings.HasPrefix(strings.ToLower(l.suffix)+"__", strings.ToLower(outermost)+"__")
		if holdsList && (l.digest == "" || strings.EqualFold(l.digest, c.Name)) {
			return c.Name
		}
	}
	return ""
}

// ChildName returns the name of the target's child table with a suffix.
func (t *Table) ChildName(suffix string) merge.Name {
	name := t.Name()
	name.Table += "__" + suffix
	return name
}

// OwnedChildren returns every child table that holds lists of the target's rows, whether or not the options
// declare it, each before its own children. One that loads rely on is among them even if it is missing.
func (t *Table) OwnedChildren(ctx context.Context) (owned []Child, _ error) {
	seen := map[string]bool{}
	for _, child := range t.declaredChildren() {
		seen[strings.ToLower(child.Suffix)] = true
		if child.Info == nil && child.InUse || child.isOurs() {
			owned = append(owned, child)
		}
	}
	// The queue grows, as a child table shows its own children.
	queue := t.knownLists()
	for _, child := range owned {
		queue = append(queue, child.lists()...)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if seen[strings.ToLower(next.suffix)] {
			continue
		}
		seen[strings.ToLower(next.suffix)] = true
		info, err := t.Conn.Describe(ctx, t.ChildName(next.suffix))
		if err != nil {
			return nil, err
		}
		if digest := next.digestIn(info); digest != "" {
			child := t.storedChild(next.suffix, digest, info)
			owned = append(owned, child)
			queue = append(queue, child.lists()...)
		}
	}
	return owned, nil
}

// StagedTables names the tables under which the target's loads and erasures may have staged files.
func (t *Table) StagedTables(ctx context.Context) ([]merge.Name, error) {
	children, err := t.OwnedChildren(ctx)
	for _, child := range t.declaredChildren() {
		if child.Info == nil && !child.InUse { // a first load stages its rows before it makes the table
			children = append(children, child)
		}
	}
	names := []merge.Name{t.Name(), t.Opts.Layout.Rejects, t.Opts.Layout.Traces}
	for _, child := range children {
		names = append(names, child.Name)
	}
	return names, err
}

// knownLists returns those that the target's columns show, and those that the ledger has or once had.
func (t *Table) knownLists() (lists []list) {
	for _, name := range columnNames(t.Info) {
		if suffix, isDigest := nested.ListOfDigest(name); isDigest {
			lists = append(lists, list{suffix, name})
		}
	}
	for _, suffix := range t.Ledger.Head.FormerChildren {
		lists = append(lists, list{suffix: suffix})
	}
	for _, child := range t.Ledger.Head.Children {
		lists = append(lists, list{suffix: child.Name})
	}
	return lists
}

func (c Child) isOurs() bool { return list{c.Suffix, c.Digest()}.digestIn(c.Info) != "" }

// lists returns those that the child's elements hold.
func (c Child) lists() (lists []list) {
	for _, name := range columnNames(c.Info) {
		if field, isCount := nested.ListOfCount(name); isCount {
			lists = append(lists, list{c.Suffix + "__" + field, c.Digest()})
		}
	}
	return lists
}

// storedChild takes the table's word for its columns. Those before its first position are the parent's identity.
func (t *Table) storedChild(suffix, digest string, info *driver.TableInfo) Child {
	names := columnNames(info)
	keys := names[:slices.IndexFunc(names, nested.IsPositionColumn)]
	sql := t.Opts.Upkeep.StoredChild(upkeep.StoredChild{Name: t.ChildName(suffix), Keys: keys, Digest: digest, Partition: info.Partition})
	sql.NoParents = !hasColumns(t.Info, append(slices.Clone(keys), digest)...)
	return Child{Child: sql, Suffix: suffix, Info: info}
}

func columnNames(info *driver.TableInfo) []string {
	if info == nil {
		return nil
	}
	return sqltext.Each(info.Columns, func(c typemap.StoredColumn) string { return c.Name })
}

// checkOwner refuses a target that is another table's child, and a ledger that is another table's.
func (t *Table) checkOwner() error {
	if parent := t.parentTable(); parent != "" {
		return fmt.Errorf("the table %s holds the lists of the table %s: land in one of another name", t.Name(), parent)
	}
	recorded, err := merge.ParseName(t.Ledger.Head.Owner)
	if err != nil || t.SamePlace(recorded.String(), t.ownerName()) {
		return nil // most ledgers record no owner
	}
	// A ledger that was copied or renamed with its table still names the old one, whose own ledger has another name.
	stem := sqltext.Join([]string{sqltext.When(!t.SamePlace(recorded.Schema, t.Place()), recorded.Schema), recorded.Table, "ledger"}, "__")
	if t.SamePlace(stem, t.Ledger.Name.Table) {
		return fmt.Errorf("the ledger %s is that of the table %s: give this table another name, or other Bookkeeping", t.Ledger.Name, recorded)
	}
	return nil
}

// ownerName is what the ledger records of its target. It is empty if no other table's ledger could have the same name.
func (t *Table) ownerName() string {
	if strings.Count(t.Ledger.Name.Table, "__") < 2 {
		return ""
	}
	return merge.Name{Schema: t.Name().Schema, Table: t.Name().Table}.String()
}

// parentTable names the table whose child the target is, unless its ledger or its schema say that it stands alone.
func (t *Table) parentTable() string {
	if t.Ledger.Head.Bound() {
		return ""
	}
	name := t.Name().Table
	for i := 1; i < len(name); i++ {
		suffix, splits := strings.CutPrefix(name[i:], "__")
		if digest := (list{suffix: suffix}).digestIn(t.Info); splits && digest != "" && t.Opts.SQL.TargetSchema().Index(digest) < 0 {
			return name[:i]
		}
	}
	return ""
}
