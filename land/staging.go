package land

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// notes is what the manifest tells whichever process loads it. Its version is
// the manifest's.
type notes struct {
	// AfterLoads and From are the head's load count and watermark when the
	// extraction began.
	AfterLoads int64          `json:"after_loads"`
	From       watermark.Mark `json:"from,omitzero"`
	// Watermark is how far the extraction got.
	Watermark watermark.Mark `json:"watermark,omitzero"`
	Summary   *merge.Summary `json:"summary"`
}

func (a *attempt) newIntake(ctx context.Context) (_ *intake, err error) {
	a.enter(ctx, PhaseStage)
	a.writer, err = stage.NewWriter(ctx, a.session.Store(), stage.Options{
		Table: a.tag.Table, LoadID: a.tag.LoadID, Attempt: a.tag.Attempt, Now: a.started,
		Schema: a.sql.StagingSchema(), Dialect: a.warehouse.Dialect(), Limits: a.opts.Staging,
	})
	if err != nil {
		return nil, err
	}
	a.intake = a.target.newIntake(a.writer.Write, func() { a.report(PhaseStage) })
	return a.intake, nil
}

func (a *attempt) finishStaging(in *intake) error {
	a.notes = notes{AfterLoads: a.head.Loads, From: a.mark, Watermark: cmp.Or(in.reported, in.highest), Summary: in.stager.Summary()}
	text, err := json.Marshal(a.notes)
	if err == nil {
		a.manifest, err = a.writer.Finish(text)
	}
	return err
}

// landStaged commits the load from files that another attempt staged.
func (a *attempt) landStaged(ctx context.Context) error {
	a.enter(ctx, PhaseLoad)
	manifest, err := stage.Find(ctx, a.session.Store(), a.tag.Table, a.tag.LoadID)
	if a.entry != nil {
		a.manifest = manifest // if the attempt that committed died before its cleanup
		return nil
	}
	if err == nil {
		err = a.adopt(manifest)
	}
	if err != nil {
		return a.unlessCommitted(ctx, err)
	}
	return a.land(ctx)
}

func (a *attempt) adopt(m *stage.Manifest) error {
	if !slices.Equal(m.Schema, a.sql.StagingSchema()) || m.Dialect.Base() != a.warehouse.Dialect().Base() {
		return fmt.Errorf("%s was staged with another schema, mode or warehouse: extract again", m.Folder())
	}
	if err := json.Unmarshal(m.Notes, &a.notes); err != nil || a.notes.Summary == nil {
		return fmt.Errorf("%w: the manifest in %s lacks a table's notes", stage.ErrCorrupt, m.Folder())
	}
	a.manifest = m
	return nil
}

// loadStaging fills the staging table, unless it is filled or there are no rows.
func (a *attempt) loadStaging(ctx context.Context) error {
	if a.staging != nil {
		return nil
	}
	loaded := Loaded{Name: a.sql.StagingName(a.tag.Attempt)}
	if a.manifest.Rows > 0 {
		var err error
		loaded, err = a.session.Load(ctx, Staging{Name: loaded.Name, Schema: loosened(a.manifest.Schema), Manifest: a.manifest})
		if err != nil {
			return err
		}
	}
	if loaded.Rows != a.manifest.Rows {
		return fmt.Errorf("%w: %d rows were written, and the staging table has %d", stage.ErrCorrupt, a.manifest.Rows, loaded.Rows)
	}
	a.staging = &loaded
	return nil
}

func loosened(schema typemap.Schema) typemap.Schema {
	loose := make(typemap.Schema, len(schema))
	for i, c := range schema {
		loose[i] = typemap.Column{Name: c.Name, Type: c.Type}
		if c.Type.Kind == typemap.JSON {
			loose[i].Type.Kind = typemap.String
		}
	}
	return loose
}
