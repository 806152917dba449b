package pglog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/watermark"
)

// batchBytes ends a batch early, at the next commit, when the mirror is far behind.
const batchBytes = 512 << 20

// run is one connection to the source, and what it has read of the ledgers.
type run struct {
	*mirror
	source *source
	// state is that of the position's ledger, and targets has each table's.
	state   *state
	targets map[string]*state
	stream  *stream
}

// run is the mirror's steps, in order.
func (m *mirror) run(ctx context.Context) error {
	r, err := m.connect(ctx)
	if err != nil {
		return err
	}
	defer r.source.close(ctx)
	defer r.stopFollowing()
	if owner := r.state.marks[ownerMark].Token(); owner != "" && owner != r.owner() {
		return fmt.Errorf("the warehouse holds the mirror %s, and this is %s: give it another Name and Into", owner, r.owner())
	}
	if err := r.source.check(ctx, r.opts.Schema); err != nil {
		return err
	}
	if err := r.fixEnd(ctx); err != nil {
		return err
	}
	if r.state.position.IsZero() {
		if err := r.copyAll(ctx); err != nil || r.opts.Once {
			return err
		}
	}
	if server := r.state.marks[serverMark].Token(); server != r.source.server {
		return fmt.Errorf("%w: the position is in the log of the server %s, and this is %s: %s", ErrSlotLost, server, r.source.server, startAgain)
	}
	for {
		began := time.Now()
		caughtUp, err := r.landBatch(ctx)
		switch {
		case err != nil:
			return err
		case caughtUp && r.opts.Once:
			return r.awaitConfirmation(ctx)
		case caughtUp:
			if err := sleep(ctx, r.opts.Every-time.Since(began)); err != nil {
				return err
			}
		}
	}
}

func (r *run) fixEnd(ctx context.Context) (err error) {
	if r.opts.Once && r.end.lsn == 0 {
		if err = r.source.awaitFlush(ctx); err == nil {
			r.end, err = r.source.now(ctx)
		}
	}
	return err
}

// copyAll makes a new slot, and lands its snapshot. One that an interrupted copy left is of no use, as its snapshot has gone.
func (r *run) copyAll(ctx context.Context) error {
	if err := r.claimSlot(ctx); err != nil {
		return err
	}
	err := r.copyFromNewSlot(ctx)
	if err != nil && !errors.Is(err, land.ErrOutcomeUnknown) && !errors.Is(err, land.ErrConflict) {
		ctx, cancel := call.Detached(ctx)
		defer cancel()
		_, _ = r.source.dropSlot(ctx), r.source.dropPublications(ctx) // the next run sees to any that are left
	}
	return err
}

func (r *run) copyFromNewSlot(ctx context.Context) error {
	if err := cmp.Or(r.source.dropSlot(ctx), r.source.createPublications(ctx)); err != nil {
		return err
	}
	tables, err := r.discover(ctx)
	if err != nil {
		return err
	}
	r.log.InfoContext(ctx, "creating the replication slot, which waits for the source's open transactions", "slot", r.source.slot)
	defer r.source.guardWrites(ctx, r.opts.Schema)()
	snap, err := r.source.firstSnapshot(ctx)
	if err != nil {
		return err
	}
	defer snap.close(ctx)
	if tables, err = r.rediscover(ctx, snap, tables); err != nil {
		return err
	}
	return r.commit(ctx, snap.lsn, &batch{asOf: snap.time}, tables, snap)
}

// claimSlot records the slot's name before it exists, so that only this mirror's own is ever dropped.
func (r *run) claimSlot(ctx context.Context) error {
	if !r.state.marks[slotMark].IsZero() {
		return nil
	}
	switch slot, err := r.source.slotState(ctx); {
	case err != nil:
		return err
	case slot.exists:
		return fmt.Errorf("%w: %s exists, and the ledger is empty: if no other warehouse reads it, %s", ErrSlotAhead, r.source.slot, startAgain)
	}
	marks := map[string]watermark.Mark{slotMark: watermark.Token(r.source.slot), ownerMark: watermark.Token(r.owner())}
	return landShares(ctx, []share{{table: r.position, state: r.state, marks: marks}}, watermark.Mark{})
}

// landBatch commits the changes up to the present, and reports false if they were too many for one batch.
func (r *run) landBatch(ctx context.Context) (caughtUp bool, err error) {
	b, goal, err := r.startBatch(ctx)
	if err != nil {
		return false, err
	}
	defer b.close()
	if err := r.stream.readUntil(goal, b, batchBytes); err != nil {
		return false, err
	}
	tables, err := r.discover(ctx)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(tables, func(t *table) bool { return r.needsCopy(t, b, tables) }) {
		return true, r.commitWithCopies(ctx, b, tables)
	}
	position := r.stream.position
	changed := slices.ContainsFunc(tables, func(t *table) bool {
		return b.tables[t.OID] != nil || len(t.columns) != r.targets[t.Name].shape().Columns
	})
	if changed || r.opts.Once || time.Since(r.committedAt) >= r.opts.IdleEvery {
		if err := r.commit(ctx, position, b, tables, nil); err != nil {
			return false, err
		}
		r.stream.confirm(position)
	}
	return position >= goal.lsn, nil
}

func (r *run) startBatch(ctx context.Context) (b *batch, goal moment, err error) {
	if r.stream == nil {
		if r.stream, err = r.source.follow(ctx, r.state.lsn()); err == nil {
			_, err = r.discover(ctx) // for the targets' positions
		}
	}
	if goal = r.end; err == nil && !r.opts.Once {
		goal, err = r.source.now(ctx)
	}
	b = &batch{tables: map[uint32]*changes{}, described: map[uint32]bool{}, held: map[uint32]pglogrepl.LSN{}}
	for _, s := range r.targets { // one is ahead if a batch that took several commits was cut short
		b.held[s.shape().OID] = max(b.held[s.shape().OID], pglogrepl.LSN(s.shape().Position))
	}
	return b, goal, err
}

// commitWithCopies reads on to a new snapshot, so that the copies and the other tables show one moment.
func (r *run) commitWithCopies(ctx context.Context, b *batch, tables []*table) error {
	defer r.source.guardWrites(ctx, r.opts.Schema)()
	r.log.InfoContext(ctx, "taking a snapshot for a copy, which waits for the source's open transactions")
	snap, err := r.source.laterSnapshot(ctx)
	if err != nil {
		return err
	}
	defer snap.close(ctx)
	if tables, err = r.rediscover(ctx, snap, tables); err != nil {
		return err
	}
	if err := r.stream.readUntil(snap.moment, b, math.MaxInt64); err != nil {
		return err
	}
	if err := r.commit(ctx, snap.lsn, b, tables, snap); err != nil {
		return err
	}
	// Before its minor releases of May 2025, a server could go on taking a table for unpublished, if a transaction was open when it joined.
	r.stream.confirm(snap.lsn)
	err = r.awaitConfirmation(ctx)
	r.stopFollowing()
	return err
}

// awaitConfirmation lets the server hear of the last commit before the connection goes.
func (r *run) awaitConfirmation(ctx context.Context) error {
	return poll(ctx, 2*time.Second, func() (bool, error) {
		slot, err := r.source.slotState(ctx)
		return slot.confirmed >= r.state.lsn(), err
	})
}

func (r *run) stopFollowing() {
	if r.stream != nil {
		r.stream.close()
		r.stream = nil
	}
}
