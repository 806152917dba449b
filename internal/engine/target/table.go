// Package target is what one call knows of a table and its bookkeeping. It compares them
// with the call's options, and creates or alters what they lack. All DDL comes before the
// transaction, which it would commit on Snowflake and break on BigQuery.
package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/commit"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// ErrLost is land.ErrTargetLost.
var ErrLost = errors.New("the ledger no longer describes the target")

// Table is a target and its ledger, as last read.
type Table struct {
	Conn   *call.Conn
	Opts   *call.Options
	Ledger *commit.Ledger
	// Info is nil if there is no target.
	Info *driver.TableInfo

	// wasMissing is true once the call has seen that there was no target.
	wasMissing  bool
	describedAt time.Time
	// committedTo is true once a checkpoint of the call has put its columns there.
	committedTo bool
	// madeTombstones is true if the call created the tombstone table together with the ledger.
	madeTombstones bool
	checked        rowsChecked
	// foundTraces is true if there are traces of erasures that the ledger does not know of.
	foundTraces bool
	// foundColumns stand in for the inferred columns that the ledger does not record.
	foundColumns typemap.Schema
	// children share the Ledger.
	children []*Table
	places
	draftState
}

// New reads nothing.
func New(conn *call.Conn, opts *call.Options) *Table {
	t := &Table{Conn: conn, Ledger: commit.NewLedger(conn, opts.Spec.Dialect, opts.SQL.LedgerName())}
	return t.With(opts)
}

// Name returns the target's name.
func (t *Table) Name() merge.Name { return t.Opts.Spec.Target }

// Read reads the ledger and then describes the target. In this order, a target that
// another load is creating cannot look dropped.
func (t *Table) Read(ctx context.Context) error {
	if err := t.Ledger.Read(ctx); err != nil {
		return err
	}
	if err := t.lookForTraces(ctx); err != nil {
		return err
	}
	return t.Describe(ctx)
}

// Describe reads the columns and identity of the target, and of its child tables.
func (t *Table) Describe(ctx context.Context) error {
	info, err := t.Conn.Describe(ctx, t.Name())
	if err == nil {
		info, err = t.withoutLeftover(ctx, info)
	}
	if err != nil {
		return err
	}
	t.describedAt = t.Conn.Clock.Now()
	if t.Info, t.wasMissing = info, t.wasMissing || info == nil; info != nil {
		info.Identity = cmp.Or(info.Identity, "none")
	}
	return t.DescribeChildren(ctx)
}

// DescribeChildren is [Table.Describe] for the child tables alone.
func (t *Table) DescribeChildren(ctx context.Context) error {
	for _, child := range t.children {
		if err := child.Describe(ctx); err != nil {
			return err
		}
	}
	return nil
}

// IsNew reports whether the call has created the target, and nothing has committed since the ledger was made.
func (t *Table) IsNew() bool { return t.wasMissing && t.Ledger.Head.Seq == 0 }

// Head returns the ledger's head, with what the target shows and the head does not record.
func (t *Table) Head() ledger.Head { return t.Reconcile(t.Ledger.Head) }

// Reconcile is [Table.Head] for a head that may come from another ledger.
func (t *Table) Reconcile(head ledger.Head) ledger.Head {
	head.LeftoverSeq = max(head.LeftoverSeq, t.leftoverSeq)
	head.Erased = head.Erased || t.foundTraces && !head.Bound()
	head.Owner = t.ownerName()
	hashed := t.hashedColumns(head)
	head = head.Reconciled(ledger.Target{New: t.wasMissing, Columns: t.storedPaths()}, t.Opts.Shape)
	return head.ReconcileMasks(t.GivenMasks(), hashed)
}

// CheckBound makes sure that the ledger speaks of this table and these child tables, and not of earlier ones.
func (t *Table) CheckBound() error { return cmp.Or(t.CheckTargetBound(), t.checkChildrenBound()) }

// CheckTargetBound is [Table.CheckBound] for the target alone.
func (t *Table) CheckTargetBound() error {
	switch head := t.Ledger.Head; {
	case !head.Bound():
	case t.Info == nil:
		return fmt.Errorf("%w, which was dropped: %s", ErrLost, wayout.Restore)
	case t.Info.Identity != head.Identity:
		return fmt.Errorf("%w, which was created anew: %s", ErrLost, wayout.AdoptOrReset)
	}
	return nil
}

// CheckSet refuses a load ID that has committed with other tables than the call's.
func (t *Table) CheckSet() error {
	for _, part := range t.Ledger.Parts() {
		if err := t.Opts.CheckSet(part.Set); err != nil && !part.Rebuilt {
			return err
		}
	}
	return nil
}

// Finished reports whether the call's load has committed whole.
func (t *Table) Finished() bool { return t.Ledger.Finished() && t.CheckSet() == nil }

// HasColumn reports whether a described table, which may be nil, has a column.
func HasColumn(info *driver.TableInfo, name string) bool {
	return info != nil && slices.ContainsFunc(info.Columns, func(c typemap.StoredColumn) bool {
		return typemap.Schema{{Name: c.Name}}.Index(name) == 0
	})
}

// MissingColumns names the columns that an existing target has yet to be given.
func (t *Table) MissingColumns() []string {
	if t.Info == nil {
		return nil
	}
	stored := make(typemap.Schema, len(t.Info.Columns))
	for i, c := range t.Info.Columns {
		stored[i].Name = c.Name
	}
	return slices.DeleteFunc(t.Opts.SQL.TargetSchema().Names(), func(name string) bool { return stored.Index(name) >= 0 })
}

// Alterations returns the DDL that an existing target and its child tables need, apart from new
// fields, or why they cannot take the schema. It overlooks the unmanaged columns that the schema does not have.
func (t *Table) Alterations(unmanaged []string) ([]merge.Statement, error) {
	ofChildren, childErr := t.childAlterations()
	own, err := t.ownAlterations(unmanaged)
	return append(own, ofChildren...), cmp.Or(err, childErr)
}

func (t *Table) ownAlterations(unmanaged []string) ([]merge.Statement, error) {
	if t.Info == nil {
		return nil, nil
	}
	columns, _ := t.extendedColumns()
	if unmanaged != nil {
		undeclared := t.Opts.Upkeep.Unmanaged(columns)
		columns = slices.DeleteFunc(slices.Clone(columns), func(c typemap.StoredColumn) bool {
			return slices.Contains(unmanaged, c.Name) && slices.Contains(undeclared, c)
		})
	}
	return t.Opts.SQL.Alter(columns)
}

// Alter gives the target the columns and types that the schema has.
func (t *Table) Alter(ctx context.Context, unmanaged []string) error {
	// Another load may have widened a column further since the target was described, and
	// this DDL must not narrow it. So look again before running it, as well as after.
	const mostRounds = 4
	for round := 0; ; round++ {
		statements, err := t.Alterations(unmanaged)
		switch {
		case err != nil || len(statements) == 0:
			return err
		case round > mostRounds:
			return errors.New("the target still differs from the schema after it was altered")
		case round > 0:
			err = t.Conn.Exec(ctx, statements...)
		}
		if err == nil {
			err = t.Describe(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// describeAgainAfter spares a quick load a request. During a longer extraction the target may
// have been restored, and rows that landed there would hide the gap before them.
const describeAgainAfter = 10 * time.Second

// AfterCheckpoint readies the table for the call's next commit, which looks at the target however soon it comes.
func (t *Table) AfterCheckpoint() {
	t.Ledger.FoldCheckpoints()
	t.describedAt = time.Time{}
	t.committedTo = !t.Opts.Columnless
}

// Needs are the other tables that a load is about to write.
type Needs struct{ Tombstones, Rejects bool }

// Create makes sure that there is a target and a ledger, and that the one names the other.
func (t *Table) Create(ctx context.Context, needs Needs) error {
	if t.Opts.Columnless { // the target waits for its columns
		if t.Ledger.Exists {
			return nil
		}
		if err := t.Ledger.Create(ctx); err != nil {
			return err
		}
		return t.Describe(ctx) // another load may have made both
	}
	if err := t.prepareDrafts(ctx); err != nil {
		return err
	}
	defer t.relyOnDrafts()
	if t.Ledger.Head.Bound() && t.namesOwnLedger() {
		if t.Conn.Clock.Now().Sub(t.describedAt) < describeAgainAfter {
			return nil
		}
		return t.Describe(ctx)
	}
	if err := t.createTables(ctx, needs); err != nil {
		return err
	}
	// Another load may have created the target first, with other columns or other bookkeeping.
	if err := t.Describe(ctx); err != nil {
		return err
	}
	if err := t.CheckBound(); err != nil {
		return err
	}
	return t.Claim(ctx)
}

// createTables sends all of a first load's DDL together, which BigQuery runs as one job.
func (t *Table) createTables(ctx context.Context, needs Needs) error {
	var ddl []merge.Statement
	if t.Info == nil {
		ddl = t.Opts.SQL.Create()
	}
	if !t.Ledger.Exists && needs.Rejects {
		ddl = append(ddl, t.Opts.Upkeep.FingerprintedRejects().Create()...)
	}
	if !t.Ledger.Exists && needs.Tombstones {
		leftover, err := t.Conn.Describe(ctx, t.Opts.Layout.Tombstones)
		if err != nil {
			return err
		}
		if t.madeTombstones = leftover == nil; t.madeTombstones {
			ddl = append(ddl, t.Opts.SQL.CreateTombstones()...)
		}
	}
	return t.Ledger.CreateWith(ctx, t.wantedDrafts(), ddl)
}

// identify gives an identity to a target that has none.
func (t *Table) identify(ctx context.Context) error {
	if t.Info == nil {
		return fmt.Errorf("%w: the table was dropped just now", driver.ErrNotFound)
	}
	if t.Info.Identify == nil {
		return nil
	}
	if err := t.Conn.Exec(ctx, t.Opts.Upkeep.Identify(t.Info.Columns, t.Info.Identify)...); err != nil {
		return err
	}
	return t.Describe(ctx)
}

// Counted counts the rows of some edits, and returns the statements for those that have any.
func (t *Table) Counted(ctx context.Context, edits ...upkeep.Edit) (statements []merge.Statement, _ error) {
	for _, edit := range edits {
		rows, err := t.Conn.Value(ctx, edit.Count())
		if err != nil {
			return nil, err
		}
		if rows.Int64() > 0 {
			statements = append(statements, edit.Statement(rows.Int64()))
		}
	}
	return statements, nil
}

// With returns the same table and ledger under the options of another load. Any new child tables have yet to be described.
func (t *Table) With(opts *call.Options) *Table {
	other := *t
	other.Opts, other.children, t.Ledger.TableOptions = opts, nil, sqltext.TableOptions(opts.Spec.Table)
	for _, childOpts := range opts.Children {
		child := &Table{Conn: t.Conn, Ledger: t.Ledger}
		if i := slices.IndexFunc(t.children, func(c *Table) bool { return c.Name() == childOpts.Spec.Target }); i >= 0 {
			*child = *t.children[i]
		}
		child.Opts, other.children = childOpts, append(other.children, child)
	}
	return &other
}
