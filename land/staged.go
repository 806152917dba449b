package land

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
)

// landStaged commits the load from files that another attempt staged.
func (a *attempt) landStaged(ctx context.Context) error {
	a.enter(ctx, PhaseLoad)
	manifest, err := stage.Find(ctx, a.session.Store(), a.tag.Table, a.tag.LoadID)
	if err == nil {
		err = a.adopt(ctx, manifest)
	}
	switch {
	case a.entry != nil: // any files are those of an attempt that died before its cleanup
		a.rows.manifest = manifest
		return nil
	case err != nil:
		return a.unlessCommitted(ctx, err)
	}
	return a.land(ctx)
}

func (a *attempt) adopt(ctx context.Context, m *stage.Manifest) error {
	if !slices.Equal(m.Schema, a.stagingSchema) || m.Dialect.Base() != a.warehouse.Dialect().Base() {
		return fmt.Errorf("%w: %s was staged with another schema, mode or warehouse: extract again", fs.ErrNotExist, m.Folder())
	}
	if err := json.Unmarshal(m.Notes, &a.notes); err != nil || a.notes.Summary == nil {
		return fmt.Errorf("%w: the manifest in %s lacks a table's notes", stage.ErrCorrupt, m.Folder())
	}
	if a.notes.Kind != merge.KindLoad {
		return fmt.Errorf("%w: %s holds only a checkpoint: extract again", fs.ErrNotExist, m.Folder())
	}
	if err := errors.Join(a.specialize(a.notes.PerLoad), a.adoptRejects(ctx, m)); err != nil {
		return err
	}
	a.rows.manifest = m
	return nil
}

// resume is landStaged for a caller who can extract again. It reports false, and
// leaves the attempt as it was, if there are no files that could commit.
func (a *attempt) resume(ctx context.Context) (bool, error) {
	if a.entry != nil {
		return true, nil
	}
	own := *a.target
	err := a.landStaged(ctx)
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, stage.ErrCorrupt) && !errors.Is(err, ErrConflict) {
		return true, err
	}
	a.cleanup = errors.Join(a.remove(ctx, a.rows), a.remove(ctx, a.rejects))
	*a.target, a.part, a.firstMark = own, part{}, a.mark
	return false, nil
}
