package target

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/commit"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// A table must be created before the transaction that fills it, so a load that fails can leave one with inferred columns.
// The ledger therefore lists such a table as a draft before it is created. While a draft is empty and unaltered, later calls
// see no table there. A load that would create the very same table takes it over, and any other load discards it.
//
// No warehouse can drop a table only if it is still the same one, and a slow DROP could take a successor with its rows.
// So a draft is withdrawn in the ledger, and then renamed to a name that follows from that withdrawal, which can succeed only once.

// draftState is what a call knows of one table's draft.
type draftState struct {
	// isLeftover is true if the table exists, but only as the draft of another call.
	isLeftover bool
	// reliedOn is the draft as it was when the call got the table ready, or nil before that.
	reliedOn *ledger.Draft
}

// draft returns the zero Draft if the ledger lists none for a table.
func (t *Table) draft(table merge.Name) ledger.Draft {
	drafts := t.Ledger.Head.Drafts
	if i := slices.IndexFunc(drafts, func(d ledger.Draft) bool { return t.SamePlace(d.Table, table.Table) }); i >= 0 {
		return drafts[i]
	}
	return ledger.Draft{}
}

// withoutLeftover returns a table's description, or nil for a leftover draft. A draft that appears during
// the call is a running rival's, and is joined like any other table.
func (t *Table) withoutLeftover(ctx context.Context, info *driver.TableInfo) (*driver.TableInfo, error) {
	draft := t.draft(t.Name())
	firstLook := t.Info == nil && !t.wasMissing
	if !firstLook && !t.isLeftover && draft.WithdrawnAt == 0 {
		return info, nil
	}
	untouched, err := t.isUntouched(ctx, draft, info)
	if err != nil {
		return nil, err
	}
	t.isLeftover = untouched
	if untouched {
		return nil, nil //nolint:nilnil // It stands for no table.
	}
	return info, nil
}

// CheckDraftOf refuses to take for a table in use the draft that another ledger lists.
func (t *Table) CheckDraftOf(ctx context.Context, other *commit.Ledger) error {
	there := Table{Opts: t.Opts, Ledger: other}
	if untouched, err := t.isUntouched(ctx, there.draft(t.Name()), t.Info); !untouched || err != nil {
		return err
	}
	return fmt.Errorf("a load under another Bookkeeping has left the empty table %s, with the columns that it inferred: if that load has failed, drop the table", t.Name())
}

// isUntouched is false for a table that a person has filled, altered, or made anew with other columns.
func (t *Table) isUntouched(ctx context.Context, draft ledger.Draft, info *driver.TableInfo) (bool, error) {
	if draft.Table == "" || info == nil {
		return false, nil
	}
	var drafted typemap.Schema
	for _, c := range draft.Columns {
		logical, _ := typemap.ParseType(c.Type) // the zero Type matches no column
		drafted = append(drafted, typemap.Column{Name: c.Name, Type: logical})
	}
	if _, differs := t.Opts.Spec.Dialect.Compare(drafted, info.Columns, typemap.Contract{}); differs != nil {
		return false, nil
	}
	rows, err := t.Conn.Value(ctx, t.Opts.Upkeep.CountRows(t.sibling(draft.Table), info.Partition))
	return rows.Int64() == 0, call.UnlessNotFound(err) // a rival may have just discarded it
}

func (t *Table) sibling(table string) merge.Name {
	name := t.Name()
	name.Table = table
	return name
}

// ownDraft describes the table as this call would create it.
func (t *Table) ownDraft() ledger.Draft {
	sum := sha256.Sum256(fmt.Append(nil, t.Opts.SQL.Create()))
	draft := ledger.Draft{Table: t.Name().Table, DDL: fmt.Sprintf("%x", sum[:8])}
	for _, c := range t.Opts.SQL.TargetSchema() {
		draft.Columns = append(draft.Columns, tabledef.Column{Name: c.Name, Type: c.Type.String()})
	}
	return draft
}

func (t *Table) withChildren() []*Table { return append([]*Table{t}, t.children...) }

// toCreate returns those of the target and its child tables that the load has yet to create.
func (t *Table) toCreate() []*Table {
	return slices.DeleteFunc(t.withChildren(), func(table *Table) bool {
		return table.Info != nil || t.Ledger.Head.Uses(t.Name().Table, table.Name().Table)
	})
}

// draftsBesides returns the ledger's drafts without those of some tables.
func (t *Table) draftsBesides(tables []*Table) (others []ledger.Draft) {
	for _, draft := range t.Ledger.Head.Drafts {
		if !slices.ContainsFunc(tables, func(table *Table) bool { return t.SamePlace(table.Name().Table, draft.Table) }) {
			others = append(others, draft)
		}
	}
	return others
}

// DraftsAfterCommit returns the drafts that remain once the call has bound its own tables.
func (t *Table) DraftsAfterCommit() []ledger.Draft { return t.draftsBesides(t.withChildren()) }

// wantedDrafts returns what the ledger must list before the call creates a table.
func (t *Table) wantedDrafts() (drafts []ledger.Draft) {
	missing := t.toCreate()
	if !slices.Contains(missing, t) { // otherwise the children of an earlier draft go with it
		drafts = t.draftsBesides(missing)
	}
	for _, table := range missing {
		if own := table.ownDraft(); t.Opts.Infers || own.Same(t.draft(table.Name())) {
			drafts = append(drafts, own)
		}
	}
	return drafts
}

// unwantedDrafts returns those that the ledger lists, and that are not among the wanted ones.
func (t *Table) unwantedDrafts(wanted []ledger.Draft) []ledger.Draft {
	return slices.DeleteFunc(slices.Clone(t.Ledger.Head.Drafts), func(d ledger.Draft) bool { return slices.ContainsFunc(wanted, d.Same) })
}

// prepareDrafts takes over or discards the leftovers that stand where the call's tables go, and lists its own drafts.
// A ledger that does not exist yet is created with that list.
func (t *Table) prepareDrafts(ctx context.Context) error {
	if !t.Ledger.Exists || len(t.toCreate()) == 0 || !t.Opts.Infers && t.Ledger.Head.Drafts == nil {
		return nil
	}
	if err := t.Read(ctx); err != nil {
		return err
	}
	wanted := t.wantedDrafts()
	if unwanted := t.unwantedDrafts(wanted); len(unwanted) > 0 || len(wanted) != len(t.Ledger.Head.Drafts) {
		if err := t.replaceDrafts(ctx, unwanted, wanted); err != nil {
			return err
		}
	}
	for _, table := range t.withChildren() {
		table.isLeftover = false
	}
	return t.Describe(ctx)
}

func (t *Table) replaceDrafts(ctx context.Context, unwanted, wanted []ledger.Draft) error {
	leftovers, err := t.untouchedAmong(ctx, unwanted)
	if err != nil {
		return err
	}
	// A call that withdrew a draft earlier may still be about to rename it. Only the name that is taken stops that call.
	alone := !slices.ContainsFunc(unwanted, func(d ledger.Draft) bool { return d.WithdrawnAt != 0 })
	renamed, err := t.setAside(ctx, leftovers)
	if err != nil {
		return err
	}
	head := t.Ledger.Head.Next()
	head.Drafts = wanted
	if err := t.Ledger.Advance(ctx, head); err != nil || !alone {
		return err
	}
	for _, name := range renamed {
		if err := t.Conn.Exec(ctx, t.Opts.Upkeep.DropTable(name)); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) untouchedAmong(ctx context.Context, drafts []ledger.Draft) (tables []string, _ error) {
	for _, draft := range drafts {
		info, err := t.Conn.Describe(ctx, t.sibling(draft.Table))
		if err != nil {
			return nil, err
		}
		untouched, err := t.isUntouched(ctx, draft, info)
		if err != nil {
			return nil, err
		}
		if untouched && !t.Ledger.Head.Uses(t.Name().Table, draft.Table) {
			tables = append(tables, draft.Table)
		}
	}
	return tables, nil
}

// setAside withdraws the drafts of some tables, and returns the names that the tables then have.
func (t *Table) setAside(ctx context.Context, tables []string) (renamed []merge.Name, _ error) {
	if tables == nil {
		return nil, nil
	}
	head := t.Ledger.Head.Next()
	head.Drafts = slices.Clone(head.Drafts)
	for i, draft := range head.Drafts {
		if slices.Contains(tables, draft.Table) && draft.WithdrawnAt == 0 {
			head.Drafts[i].WithdrawnAt = head.Seq
		}
	}
	if err := t.Ledger.Advance(ctx, head); err != nil {
		return nil, err
	}
	for _, table := range tables {
		from := t.sibling(table)
		unique := sha256.Sum256(fmt.Append(nil, head.Created().UnixMicro(), t.draft(from).WithdrawnAt))
		to := t.sibling(fmt.Sprintf("%s__lf_draft_%x", table, unique[:4]))
		if err := t.renameOnce(ctx, from, to); err != nil {
			return nil, err
		}
		renamed = append(renamed, to)
	}
	return renamed, nil
}

// renameOnce also succeeds if a rival has done it.
func (t *Table) renameOnce(ctx context.Context, from, to merge.Name) error {
	err := t.Conn.Exec(ctx, t.Opts.Upkeep.RenameTable(from, to))
	if call.UnlessNotFound(err) == nil {
		return nil
	}
	if taken, _ := t.Conn.Describe(ctx, to); taken != nil { // the first error says more
		return nil
	}
	return fmt.Errorf("set aside the empty table %s, which a failed load left with its inferred columns: %w", from, err)
}

// relyOnDrafts notes the drafts that the call's tables are, now that they are ready.
func (t *Table) relyOnDrafts() {
	for _, table := range t.withChildren() {
		table.reliedOn = new(t.draft(table.Name()))
	}
}

// CheckDrafts refuses a load whose new tables another load has withdrawn or replaced.
func (t *Table) CheckDrafts() error {
	for _, table := range t.withChildren() {
		if draft := t.draft(table.Name()); table.reliedOn != nil && draft.Table != "" && !draft.Same(*table.reliedOn) {
			return ledger.Conflict(fmt.Sprintf("another load is creating %s with other columns: extract again", table.Name()))
		}
	}
	return nil
}

// ReliesOnDraft reports whether a rival could discard one of the call's tables.
func (t *Table) ReliesOnDraft() bool {
	return slices.ContainsFunc(t.withChildren(), func(table *Table) bool { return table.reliedOn != nil && table.reliedOn.Table != "" })
}
