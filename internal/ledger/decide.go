package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// ErrConflict is land.ErrConflict.
var ErrConflict = errors.New("another load committed first")

// Conflict matches [ErrConflict], for a cause that is no other load.
type Conflict string

func (c Conflict) Error() string { return string(c) }

func (Conflict) Unwrap() error { return ErrConflict }

// Origin is the head when an extraction began. Manifests store it.
type Origin struct {
	Seq   int64     `json:"seq"`
	Seed  SeedState `json:"seed,omitzero"`
	Loads int64     `json:"loads"`
	// Apart counts those of the Loads that were of feeds with a disjoint scope.
	Apart int64          `json:"apart,omitzero"`
	Mark  watermark.Mark `json:"watermark,omitzero"`
	// Ledger is the ledger's time of creation, if there was one.
	Ledger time.Time `json:"ledger,omitzero"`
	// Inferred is a digest of [Record.Inferred].
	Inferred string `json:"inferred,omitzero"`
}

// Origin returns what an extraction that begins now must remember.
func (h Head) Origin() Origin {
	return Origin{Seq: h.Seq, Seed: h.Seed, Loads: h.Loads, Apart: h.loadsApart(), Mark: h.Mark, Ledger: h.Created(), Inferred: h.inferredDigest()}
}

// Load is a staged load, or a part of one, that asks to commit.
type Load struct {
	Shape
	// Kind is merge.KindLoad or merge.KindCheckpoint.
	Kind merge.EntryKind
	From Origin
	Move
	Backfill bool
	// Sharded is true if its rows were read from the watermark, whether or not it moves that.
	Sharded bool
	// Commutes and Idempotent are as in [tabledef.Layout].
	Commutes, Idempotent bool
	// Removes is true if it takes away stored rows for not being in the batch.
	Removes bool
	// Hashes are the rules that its rows were hashed by.
	Hashes []tabledef.HashRule
	// Waiting names the fields that were NULL in all its rows, and so have no column.
	Waiting []string
	// Rows, Tombstones and Rejects are true if it has any.
	Rows, Tombstones, Rejects bool
}

// Follow returns the head after a load, or why the load cannot follow what has committed
// since its extraction began.
func (v View) Follow(load Load) (Head, error) {
	next, err := v.Head.Next().Admit(load.Shape)
	if err == nil && load.movesWatermark() {
		err = v.Head.AdmitCursor(load.Cursor)
	}
	if err == nil {
		v.Head.Own.Scope = next.Own.Scope // a feed's first load brings it
		err = cmp.Or(v.conflict(load, next), v.Head.checkMove(load))
	}
	if err != nil {
		return Head{}, err
	}

	next.Tombstones, next.Rejects = next.Tombstones || load.Tombstones, next.Rejects || load.Rejects
	next.Verified = load.Maintains(*next.Definition)
	next.Overwritten = (next.Overwritten || load.Mode == "overwrite") && !next.Verified
	next.Hashes = v.Head.hashesAfter(load, next.Hashes)
	if load.Inferred != nil {
		next.Inferred, next.Waiting = load.Inferred, next.stillWaiting(load)
	}
	// A backfill may come before any sync, and its rows are a lead only in terms of a cursor.
	if load.movesWatermark() || next.Cursor == nil && next.Mark.IsZero() && load.Rows && load.Cursor.Name != "" {
		next.SetCursor(load.Cursor)
	}
	next.move(load)
	if load.Kind == merge.KindLoad && !load.Backfill && (load.Removes || !load.to().IsZero()) {
		next.SetBack = load.Removes && v.Head.IsSynced()
	}
	next.trackLeads(load)
	next.countLoad(load.Removes)
	return next, nil
}

// FollowWithoutColumns is [View.Follow] for a table that infers its columns and has had no row. Only its position moves,
// and the head records what that position is in terms of.
func (v View) FollowWithoutColumns(load Load) (Head, error) {
	v.Head = v.Head.afterAnyReset()
	next, err := v.Head.Next().admitScope(load.Scope)
	if err == nil && load.movesWatermark() {
		err = v.Head.AdmitCursor(load.Cursor)
	}
	if err != nil {
		return Head{}, err
	}
	v.Head.Own.Scope = next.Own.Scope
	load.Hashes = next.Hashes
	if err := v.Head.admitAfterEmptySyncs(load.Shape); err != nil {
		return Head{}, err
	}
	load.Commutes = false // its mode is not compiled yet, so any other load may matter to its later rows
	if err := cmp.Or(v.conflict(load, next), v.Head.checkMove(load)); err != nil {
		return Head{}, err
	}
	if load.movesWatermark() {
		next.SetCursor(load.Cursor)
	}
	next.move(load)
	if load.Reached.IsZero() && v.Head.startsOver(load) { // no row holds a cursor up
		next.Place(Position{Watermark: {}})
	}
	if !load.Replaces() && !load.to().IsZero() && !next.Bound() {
		next.EmptySyncs = true
	}
	if load.Removes {
		next.noteRemoval()
	}
	return next, nil
}

func (h *Head) trackLeads(load Load) {
	synced := !load.Reached.IsZero() && load.Seed == nil
	if synced && load.Kind == merge.KindLoad && load.From.Loads == h.Loads {
		h.endLeads()
	}
	if !load.Highest.IsZero() || load.Rows && !synced {
		h.AddLead(load.Highest)
	}
}

func (v View) conflict(load Load, next Head) error {
	head, from := v.Head, load.From
	continued := slices.ContainsFunc(v.Parts(), func(e Entry) bool { return e.Seq > from.Seq })
	switch {
	case load.Seed != nil && head.AdmitSeed(load.Idempotent) != nil:
		return head.AdmitSeed(load.Idempotent)
	case head.MovedTo != "":
		return fmt.Errorf("%w: the table's bookkeeping has moved to the schema %s: set Bookkeeping, and extract again", ErrConflict, head.MovedTo)
	case !from.Ledger.IsZero() && !from.Ledger.Equal(head.Created()), head.Loads < from.Loads, head.Mark.Before(from.Mark):
		return fmt.Errorf("%w: the watermark was set back since the extraction began, so rows before it could be missing: extract again", ErrConflict)
	case from.Seq < max(head.Barrier, head.Own.Barrier, head.lastRemovalByFeed(), v.UndoneAt()):
		return fmt.Errorf("%w: these rows were read before a replace, a snapshot or an admin change, and could reverse it: extract again", ErrConflict)
	case load.Seed != nil && head.Seed != from.Seed:
		return fmt.Errorf("%w: another seed has moved on: call again", ErrConflict)
	case head.Seed.Open && !load.Backfill:
		return ErrSeeding
	case head.Loads-head.loadsApart() != from.Loads-from.Apart && !load.Commutes:
		return fmt.Errorf("%w, and these rows could overwrite newer ones: extract again", ErrConflict)
	case !load.Idempotent && head.Mark != from.Mark && (!load.Reached.IsZero() || load.Sharded && !load.Backfill):
		return fmt.Errorf("%w from the same watermark, and these rows could be doubled: extract again", ErrConflict)
	case !load.Idempotent && continued:
		return fmt.Errorf("%w under this ID, in part, and these rows could double its rows: extract again", ErrConflict)
	case !tabledef.SameHashes(load.Hashes, next.Hashes), load.Rows && !tabledef.SameFormats(load.Hashes, head.Hashes):
		return fmt.Errorf("%w: the table's row hashes have changed since these rows were hashed: extract again", ErrConflict)
	}
	return nil
}

// AdmitSeed refuses a new seed of rows with no identity, once the table is synced: a sync may have landed some of them.
func (h Head) AdmitSeed(idempotent bool) error {
	if idempotent || h.Seed.Open || !h.Bound() && !h.EmptySyncs || h.Position().IsZero() {
		return nil
	}
	return Conflict("the table is synced, and its rows have no identity, so a seed would double them: " +
		"to add the rows from before the first sync, " + wayout.UseBackfill + "; to start again, empty the table and reset it")
}

// ErrSeeding refuses a load that would move the watermark past rows that a seed has yet to read.
const ErrSeeding = Conflict("the table's seed is unfinished: " + wayout.FinishSeed)

// BeforeCheckpoints returns the watermark from before all the checkpoints that may have
// passed over rows of an unordered source: this load's, in any try, and those of other
// unfinished loads. It reports false if none has moved the watermark.
func (v View) BeforeCheckpoints() (watermark.Mark, bool) {
	mark := v.Head.Mark
	if before := v.Head.BeforeCheckpoints; before != nil && before.Before(mark) {
		mark = *before
	}
	mark = v.earliestStart(mark)
	return mark, mark != v.Head.Mark
}

// earliestStart returns a mark, or an earlier one that a checkpoint of the load began from.
func (v View) earliestStart(mark watermark.Mark) watermark.Mark {
	for _, part := range v.Parts() {
		if since, err := watermark.Parse(part.Since); err == nil && part.Kind == merge.KindCheckpoint && part.Seq >= v.Head.CursorChangedAt && since.Before(mark) {
			mark = since
		}
	}
	return mark
}
