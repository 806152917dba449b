package pipeline

import (
	"context"
	"errors"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

// Set is the rows of one commit: for each table of the call, in order, its files in the store.
// A stager cuts it, or it is found where another attempt left it.
type Set []Staged

// Staged is one table's share of a [Set].
type Staged struct {
	// Files is nil in a set that was found only in part.
	Files *intake.Staged
	// Part counts the checkpoints that the call has made before it.
	Part int
	// RecordOf is as in [ledger.Detail].
	RecordOf int
	// Since is where the source was told to start, and Read how many rows it had given by the end of this part.
	Since watermark.Mark
	Read  int64
}

// cut is a set whose last blocks have yet to reach the store. The stager has let go of it, so
// a stream reads on while it is sealed.
type cut []unsealed

type unsealed struct {
	Staged
	notes intake.Notes
	// files is nil for a plan, which keeps no row.
	files *intake.Files
}

// seal finishes the files. It writes the first table's manifest last, as that stands for all.
func (c cut) seal(all Destinations) (Set, error) {
	set := make(Set, len(c))
	for n := 1; n <= len(c); n++ {
		i := n % len(c)
		set[i] = c[i].Staged
		if c[i].files == nil {
			set[i].Files = &intake.Staged{Notes: c[i].notes}
			continue
		}
		var err error
		if set[i].Files, err = c[i].files.Finish(c[i].notes); err != nil {
			return nil, all[i].Conn.Blame(err)
		}
	}
	return set, nil
}

// abort removes all that a cut has put in the store.
func (c cut) abort(ctx context.Context) (err error) {
	ctx, cancel := call.Detached(ctx)
	defer cancel()
	for _, rows := range c {
		if rows.files != nil {
			err = errors.Join(err, rows.files.Abort(ctx))
		}
	}
	return err
}

// removeFiles removes a table's share of a set. If the load has committed, it first tells any late shard workers so.
func (d *Destination) removeFiles(ctx context.Context, files *intake.Staged) error {
	if files == nil || d.Conn.Session == nil {
		return nil
	}
	ctx, cancel := call.Detached(ctx)
	defer cancel()
	var markErr error
	if d.finished() {
		markErr = files.MarkCommitted(ctx, d.store())
	}
	return errors.Join(markErr, files.Remove(ctx, d.store()))
}

func (s Set) isCheckpoint() bool { return s[0].Files != nil && s[0].Files.Kind == merge.KindCheckpoint }
