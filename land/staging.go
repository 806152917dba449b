package land

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// notes is what the manifest tells whichever process loads it. Its version is
// the manifest's.
type notes struct {
	Kind merge.EntryKind `json:"kind"`
	From origin          `json:"from"`
	// Watermark is how far the extraction got.
	Watermark watermark.Mark `json:"watermark,omitzero"`
	Summary   *merge.Summary `json:"summary"`
	// Rejected counts the bad rows, which have a manifest of their own.
	Rejected int64         `json:"rejected,omitzero"`
	PerLoad  merge.PerLoad `json:"per_load,omitzero"`
	// Seed is set for a part of a first load in ranges, and is the head's after it.
	Seed *merge.SeedState `json:"seed,omitzero"`
}

// origin is the head when an extraction began.
type origin struct {
	Seq   int64           `json:"seq"`
	Seed  merge.SeedState `json:"seed,omitzero"`
	Loads int64           `json:"loads"`
	Mark  watermark.Mark  `json:"watermark,omitzero"`
}

func originOf(head merge.Head) origin {
	mark, _ := watermark.Parse(head.Watermark) // it was parsed when the head was read
	return origin{Seq: head.Seq, Loads: head.Loads, Mark: mark, Seed: head.Seed}
}

// spool is rows on their way to a staging table. Each field is set in its turn.
type spool struct {
	writer   *stage.Writer
	manifest *stage.Manifest
	table    *merge.Name
}

// storeSink writes an attempt's rows to its store.
type storeSink struct {
	*attempt
	ctx context.Context
}

func (s storeSink) write(row typemap.Row) error { return s.rows.writer.Write(row) }

func (s storeSink) progress() { s.report(PhaseStage) }

func (a *attempt) startIntake(ctx context.Context) error {
	if a.head.Seed.Open && !a.spec.PerLoad.Backfill {
		return errSeeding
	}
	a.origin, a.intake = originOf(a.head), a.newIntake(storeSink{a, ctx})
	if a.seeding != nil {
		a.intake.cursor, a.intake.reported = -1, a.seeding.position
	}
	return a.startWriting(ctx)
}

func (a *attempt) startWriting(ctx context.Context) (err error) {
	a.enter(ctx, PhaseStage)
	a.rows.writer, err = a.newWriter(ctx, a.name, a.stagingSchema)
	return err
}

func (a *attempt) newWriter(ctx context.Context, table merge.Name, schema typemap.Schema) (*stage.Writer, error) {
	return stage.NewWriter(ctx, a.session.Store(), stage.Options{
		Table: table.String(), LoadID: a.tag.LoadID, Attempt: a.partID(), Now: a.started,
		Schema: schema, Dialect: a.warehouse.Dialect(), Limits: a.opts.Staging,
	})
}

// finishStaging writes the rows' manifest last, so that it stands for the rejects too.
func (a *attempt) finishStaging(kind merge.EntryKind) (err error) {
	if a.notes, err = a.intake.close(); err != nil {
		return err
	}
	a.notes.Kind, a.notes.From = kind, a.origin
	if a.seeding != nil {
		a.seeding.annotate(&a.notes)
	} else if a.spec.PerLoad.Backfill {
		a.notes.Watermark = watermark.Mark{}
	}
	if a.rejects.writer != nil {
		if a.rejects.manifest, err = a.rejects.writer.Finish(nil); err != nil {
			return err
		}
		a.notes.Rejected = a.rejects.manifest.Rows
	}
	text, err := json.Marshal(a.notes)
	if err == nil {
		a.rows.manifest, err = a.rows.writer.Finish(text)
	}
	return err
}

// fill loads a spool's staging table, unless that is done or there are no rows.
func (a *attempt) fill(ctx context.Context, s *spool, name merge.Name) error {
	if s.table != nil {
		return nil
	}
	loaded := driver.Loaded{Name: name}
	if s.manifest.Rows > 0 {
		var err error
		if loaded, err = a.session.Load(ctx, driver.Staging{Name: name, Schema: loosened(s.manifest.Schema), Manifest: s.manifest}); err != nil {
			return err
		}
	}
	if loaded.Rows != s.manifest.Rows {
		return fmt.Errorf("%w: %d rows were written, and the staging table has %d", stage.ErrCorrupt, s.manifest.Rows, loaded.Rows)
	}
	s.table = &loaded.Name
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

// removeFiles keeps a finished manifest for as long as it could still be loaded.
func (a *attempt) removeFiles(ctx context.Context, cause error) error {
	var failedCheck *CheckError
	useless := a.entry != nil || a.dryRun || a.notes.Kind != merge.KindLoad ||
		errors.Is(cause, ErrConflict) || errors.Is(cause, merge.ErrTooManyDeletes) || errors.As(cause, &failedCheck)
	if a.rows.manifest != nil && !useless {
		return nil
	}
	ctx, cancel := detached(ctx)
	defer cancel()
	return errors.Join(a.remove(ctx, a.rows), a.remove(ctx, a.rejects))
}

func (a *attempt) remove(ctx context.Context, s spool) error {
	switch {
	case s.manifest != nil:
		return s.manifest.Remove(ctx, a.session.Store())
	case s.writer != nil:
		return s.writer.Abort(ctx)
	}
	return nil
}
