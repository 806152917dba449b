package land

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/landfall/landfall/internal/engine/admin"
	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Admin inspects and repairs a table. Each change is one transaction on the ledger's
// head, like a load, so it is safe beside running loads and leaves an entry. That of a named
// feed has the feed's watermark, marks and load IDs. Erasure, retention and changes of columns are for the whole table.
type Admin struct {
	table  *pipeline.Table
	dryRun bool
	sealedStatus
}

// Admin returns the table's operations. Package land/cli offers them as commands.
func (t *Table[T]) Admin() Admin {
	return Admin{table: t.table, sealedStatus: sealed.Seal(Admin{table: t.table}.statusOfLoads)}
}

// DryRun returns an Admin whose changes say what they would do, and do nothing.
func (m Admin) DryRun() Admin {
	m.dryRun = true
	return m
}

// Change is what an [Admin] did, or in a dry run would do.
type Change struct {
	Table string          `json:"table"`
	Kind  merge.EntryKind `json:"kind"`
	// Applied is false for a dry run.
	Applied bool `json:"applied"`
	// Removed counts rows by the name of their table, and Files staged files.
	Removed map[string]int64 `json:"removed"`
	Files   int              `json:"files"`
	// The watermark before and after.
	Before watermark.Mark `json:"watermark_before"`
	After  watermark.Mark `json:"watermark_after"`
	// Notes say what else an operator should know.
	Notes []string `json:"notes"`
	// Incomplete is true if erased values may remain in places that the Notes name, and that could not be searched or cleared.
	Incomplete bool `json:"incomplete,omitzero"`
}

// Problem is something that [Admin.Preflight] found.
type Problem struct {
	// Topic is "permissions", "schema", "keys", "pruning" or "ledger".
	Topic  string `json:"topic"`
	Detail string `json:"detail"`
	// Warning is true if loads can work in spite of it.
	Warning bool `json:"warning"`
}

// Preflight reports what would trouble loads into the table. It changes nothing, but
// reads the whole of the key columns. Rights are tried by dry runs, and the store by
// listing it, so a missing right to write files is not seen.
func (m Admin) Preflight(ctx context.Context) (problems []Problem, err error) {
	r := inspection{pipeline.NewInspection(m.table)}
	var found []admin.Problem
	if err = r.Connect(ctx); err == nil {
		err = r.Conn.Retry(ctx, func() (err error) {
			found, err = admin.Preflight(ctx, r.Target)
			return err
		})
	}
	for _, p := range found {
		problems = append(problems, Problem(p))
	}
	return problems, r.Wrap(errors.Join(err, r.Conn.Close(ctx)))
}

// Adopt takes over an existing table, if [Admin.Preflight] finds only warnings. The
// watermark becomes the table's highest cursor, unless it is lower. The table keeps its rows,
// its grants and the columns that the schema lacks. Under [Options.Infer] all columns are the schema's, unless the contract has OtherColumns.
//
// Adopting a restored table mends [ErrTargetLost], and erases again what had been erased. The ledger then forgets the loads and
// deletes that the table lacks, so that they take effect when they are sent again. That is for the table
// itself, and mends all its feeds. A named feed can adopt only before its first load, and takes the highest cursor in its scope.
func (m Admin) Adopt(ctx context.Context) (Change, error) { return m.apply(ctx, "", admin.Adopt()) }

// RedefineOptions are the options of [Admin.Redefine]. Nil gives the defaults.
type RedefineOptions struct {
	// Watermark is where syncs go on from, in terms of the new cursor. By default a new
	// cursor reads the source from the start, which a mode with no row identity refuses.
	Watermark watermark.Mark
	// FromBookkeeping names the schema that the bookkeeping is in now. It is needed only
	// if that is not the target's own, and the target's comment does not name it.
	FromBookkeeping string
	// ForgetDeletes lets a new key or version remove the tombstones. Set it only if no row from before a delete can come any more.
	ForgetDeletes bool
}

// Redefine accepts the table's present options, after a [DefinitionError]:
//
//   - A new cursor, or a feed's new scope, starts a new watermark for that feed.
//   - A new key must be unique and not NULL in the stored rows, or the error matches [ErrPreflight].
//   - So does a new key or version while there are tombstones, which cannot be put in its terms.
//   - With a new Bookkeeping, the ledger, the tombstones and the rejects move there.
//
// Loads whose extraction has begun get [ErrConflict].
func (m Admin) Redefine(ctx context.Context, opts *RedefineOptions) (Change, error) {
	opts = cmp.Or(opts, &RedefineOptions{})
	return m.apply(ctx, "", admin.Redefine(admin.RedefineOptions(*opts)))
}

// SetWatermark moves the watermark, in either direction. The zero mark makes the
// next sync a first one. Loads whose extraction has begun get [ErrConflict].
func (m Admin) SetWatermark(ctx context.Context, mark watermark.Mark) (Change, error) {
	return m.apply(ctx, "", admin.SetWatermark(mark))
}

// SetMark is [Admin.SetWatermark] for one of the marks in [Table.Marks]. The zero mark removes it.
func (m Admin) SetMark(ctx context.Context, name string, mark watermark.Mark) (Change, error) {
	return m.apply(ctx, "", admin.SetMark(name, mark))
}

// Undo removes the rows and rejects of an append or raw load, and frees its ID for
// a corrected one. It sets the watermark back to where that load began, unless rows
// of later loads would then be doubled. Its notes name the later loads to send again,
// if they may have shared rows with this one.
//
// With the ID of an erasure, which its notes give, it lets the erased rows land again. It restores none.
//
// If the ledger has no such load, the error matches [ErrNotFound]. It refuses if the table
// also holds rows of an earlier load that had the same ID. For the load of a [Tx] the error
// is a [*TableSetError]: use [Undo].
func (m Admin) Undo(ctx context.Context, loadID string) (Change, error) {
	return m.apply(ctx, loadID, admin.Undo())
}

// Reset makes the ledger forget its load IDs, watermark and tombstones, and which
// table it described. It leaves the target for the next load to create or fill, less any erased rows that a backup has brought back.
// A key that a snapshot flagged can still return at any version.
// It forgets all feeds too. That of a named feed forgets only the feed's load IDs, scope, watermark and marks.
func (m Admin) Reset(ctx context.Context) (Change, error) { return m.apply(ctx, "", admin.Reset()) }

// Erase removes one key from the target, with all its history, and from the rejects
// and tombstones. The key has a value for each key column, which may be given as text.
// The table's rules apply to it. To erase by other columns, or from several tables, see [Erase].
// It lasts as that does. Loads whose extraction has begun get [ErrConflict].
func (m Admin) Erase(ctx context.Context, key typemap.Row) (Change, error) {
	return m.apply(ctx, "", admin.Erase(key))
}

// RenameColumn renames a column of the table, when its source has, so that its values stay in one. Loads with the
// old name then get a [*DefinitionError]. If it fails, call it again: until then loads may be refused.
//
// It refuses a column that the bookkeeping goes by, such as the key, and any of a table whose rows are hashed. For those, use [Rename].
func (m Admin) RenameColumn(ctx context.Context, from, to string) (Change, error) {
	return m.apply(ctx, "", admin.RenameColumn(from, to))
}

// Retention is how long each kind of bookkeeping is kept. Zero is for ever.
type Retention struct {
	// Ledger is how long a load ID is known: an older one can commit again. It is at least a day.
	// The ID of a seed is known for ever.
	Ledger time.Duration
	// Tombstones is how long a delete holds: a row that old, whose key the table lacks, is then
	// refused with [merge.ErrMayUndoDelete]. That takes a version which is a time or the cursor. With another, the row lands.
	// A history keeps its tombstones, as its intervals end at them.
	Tombstones time.Duration
	// Rejects and Audit are how long bad rows and audit records can be looked up.
	Rejects, Audit time.Duration
	// Staging is how long a failed load can be finished from its files. It must exceed
	// the longest load.
	Staging time.Duration
}

// GC removes what is older than its retention.
func (m Admin) GC(ctx context.Context, keep Retention) (Change, error) {
	return m.apply(ctx, "", admin.GC(admin.Retention(keep)))
}

func (m Admin) apply(ctx context.Context, loadID string, change admin.Change) (Change, error) {
	changes, err := applyTogether(ctx, loadID, change, []Admin{m})
	if changes == nil {
		return Change{}, err
	}
	return changes[0], err
}
