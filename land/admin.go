package land

import (
	"context"
	"errors"
	"slices"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/upkeep"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/watermark"
)

// Admin inspects and repairs a table. Each change is one transaction on the ledger's
// head, like a load, so it is safe beside running loads and leaves an entry.
type Admin struct {
	target *target
	dryRun bool
}

// Admin returns the table's operations. Package land/cli offers them as commands.
func (t *Table[T]) Admin() Admin { return Admin{target: t.target} }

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
}

// amendment is a Change on its way to being a proposal.
type amendment struct {
	*attempt
	Change
	next proposal
	// rehearsal is true for a draft that no commit will follow.
	rehearsal bool
}

func (m Admin) open(ctx context.Context, a *attempt) error {
	a.opts.Budget = audit.Budget{} // it is for loads, and must not stand in the way of an erasure
	if err := a.connect(ctx); err != nil {
		return err
	}
	return a.retry(ctx, mayPass, func() error { return a.readLedger(ctx) })
}

// newLook is an attempt that changes nothing, and so takes no load ID from the clock.
func (t *target) newLook() *attempt {
	return t.newAttempt(&LoadOptions{LoadID: stage.NewID(t.clock.Now())})
}

// look reads a table's state, and records nothing.
func (m Admin) look(ctx context.Context, read func(*attempt) error) error {
	a := m.target.newLook()
	err := m.open(ctx, a)
	if err == nil {
		err = a.retry(ctx, mayPass, func() error { return read(a) })
	}
	return a.wrap(errors.Join(err, a.disconnect(ctx)))
}

// amend commits what a draft proposes. The draft runs again whenever the head has moved.
func (m Admin) amend(ctx context.Context, kind merge.EntryKind, loadID string, draft func(*amendment) error) (Change, error) {
	a := m.target.newAttempt(&LoadOptions{LoadID: loadID})
	a.kind, a.dryRun = kind, m.dryRun
	var d amendment
	prepare := func(context.Context) (proposal, error) {
		d = amendment{a, Change{Table: a.tag.Table, Kind: kind, Removed: map[string]int64{}, Before: a.mark, After: a.mark}, a.propose(kind), a.phase == PhaseBegin}
		err := draft(&d)
		d.next.head.Watermark = d.After.String()
		return d.next, err
	}
	err := m.open(ctx, a)
	// What is refused must not leave a new ledger behind, and an adoption may need DDL.
	if err == nil && (m.dryRun || !a.hasLedger || kind == merge.KindAdopt) {
		_, err = prepare(ctx)
	}
	if err == nil && !m.dryRun {
		err = a.commit(ctx, prepare)
	}
	d.Applied = err == nil && !m.dryRun
	a.entries = slices.DeleteFunc(a.entries, func(e merge.Entry) bool { return e.Attempt != a.partID() })
	_, err = a.end(ctx, err)
	return d.Change, err
}

// remove adds the deletion of the rows that there are, in the tables that exist.
func (d *amendment) remove(ctx context.Context, removals ...upkeep.Removal) error {
	for _, r := range removals {
		answer, err := d.query(ctx, r.Count())
		// Snowflake says "not found" of a table that it may not show, which must not pass for erased.
		if errors.Is(err, ErrNotFound) && (d.kind != merge.KindErase || !d.shouldExist(r.Table)) {
			continue
		}
		if err != nil {
			return err
		}
		if rows := answer[0][0].Int64(); rows > 0 {
			d.Removed[r.Table.String()], d.next.changes = rows, append(d.next.changes, r.Delete(rows))
			if r.Table == d.name {
				d.next.entry.Counts.Removed = rows
			}
		}
	}
	return nil
}

func (d *amendment) shouldExist(table merge.Name) bool {
	return table == d.name || d.head.Rejects && table == d.layout.Rejects || d.head.Tombstones && table == d.layout.Tombstones
}

// bar stops the loads whose extraction has begun.
func (d *amendment) bar() { d.next.head.Barrier = d.next.head.Seq }
