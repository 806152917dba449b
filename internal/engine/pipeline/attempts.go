package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/load"
)

// errStagedTwice reports files that would take the load ID from another attempt's rows.
var errStagedTwice = errors.New("the load ID was staged more than once, with different rows")

// checkOtherAttempts refuses a set that was found in the store, if it lacks rows that another attempt has staged.
func (all Destinations) checkOtherAttempts(ctx context.Context, set Set) error {
	return all.each(func(i int, d *Destination) error {
		files := set[i].Files
		others, err := files.OtherAttempts(ctx, d.store(), d.Target.Opts)
		if err != nil {
			return err
		}
		for _, other := range others {
			if d.isReadAgain(other, files) {
				continue
			}
			lacking, err := files.Lacks(ctx, d.store(), other, d.Target.Opts.Layout.Layout)
			switch {
			case errors.Is(err, fs.ErrNotExist): // a rival has committed the load, or given those files up
			case err != nil:
				return err
			case lacking > 0:
				return fmt.Errorf("%w: the last attempt, %s, lacks %d or more of those in %s. To share a load among workers, use Split and StageShard, "+
					"or give each its own ID. If the last is right, stage it under a new ID, or land it with Load or Sync",
					errStagedTwice, files.Rows.Attempt, lacking, other.Rows.Attempt)
			}
		}
		return nil
	})
}

// isReadAgain reports whether a position accounts for an earlier attempt's rows: they came from one that has moved since, or can no longer commit there.
func (d *Destination) isReadAgain(earlier, last *intake.Staged) bool {
	if earlier.Watermark.IsZero() && earlier.Moved.To == nil {
		return false
	}
	return earlier.From.Mark != last.From.Mark || !d.Table.Settings.Infers && load.Outdated(d.Target, earlier)
}
