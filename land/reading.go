package land

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/engine/loadctx"
	"github.com/landfall/landfall/internal/engine/rowfeed"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// sourceStart is where a source starts to read.
type sourceStart int

const (
	fromTheStart sourceStart = iota // it is not told the watermark
	fromTheWatermark
)

// startOfRead returns the mark that a source is given.
func (l *loader) startOfRead() watermark.Mark {
	opts, head := l.target.Opts, l.target.Head()
	switch followsColumn := head.Cursor != nil && head.Cursor.Name != ""; {
	case opts.Spec.PerLoad.Snapshot != nil:
		return watermark.Mark{}
	case !opts.Layout.Incremental && followsColumn: // a replace between syncs needs more than the changes
		return opts.Cursor.Since(watermark.Mark{})
	}
	return opts.Cursor.Since(head.Mark)
}

// startReading makes the intake, and the files of its first part.
func (l *loader) startReading(start sourceStart, checkpoint call.Checkpoint) error {
	return l.whenColumnsAreKnown(func() error { return l.startIntake(start, checkpoint, nil) })
}

func (l *loader) startIntake(start sourceStart, checkpoint call.Checkpoint, seed *intake.Seed) error {
	t := l.target
	head, opts, err := l.admit()
	if err != nil {
		return err
	}
	config := intake.Config{
		Opts: opts, Head: head, Tag: l.conn.Tag, Started: l.conn.Started, Now: l.clock.Now,
		Checkpoint: checkpoint, Seed: seed, Stream: l.stream != nil, Earlier: ledger.Total(t.Ledger.Parts()), FromWatermark: start == fromTheWatermark,
	}
	if start == fromTheStart || seed == nil && t.Opts.Spec.PerLoad.Backfill {
		if err := l.checkRestart(); err != nil {
			return err
		}
		config.Earlier.Read = 0 // those rows are read again
	}
	if load.RereadsRejects(t) && l.correction == nil { // or a row that is still bad would pass for a duplicate
		config.KnownRejects = func() (*intake.KnownRejects, error) { return load.KnownRejects(l.ctx, t) }
	}
	l.intake = intake.New(config)
	return l.startPart(head.Origin())
}

// admit returns the head with the load's definition, and the options for the table's hash rules.
func (l *loader) admit() (ledger.Head, *call.Options, error) {
	head, err := load.Admit(l.target)
	if err = cmp.Or(err, l.checkCorrectedIdentity()); err != nil {
		return head, nil, err
	}
	if head.Seed.Open && !l.target.Opts.Spec.PerLoad.Backfill {
		return head, nil, ledger.ErrSeeding
	}
	opts, err := l.target.Opts.Given(tabledef.Stored{Hashes: head.Hashes})
	return head, opts, err
}

// checkRestart refuses a source that starts again, where the rows that an earlier try committed would not be recognised.
func (l *loader) checkRestart() error {
	if l.target.Opts.Layout.Idempotent || l.target.Ledger.Parts() == nil {
		return nil
	}
	return ledger.Conflict("an earlier try of this load committed some of its rows, which have no identity and would be doubled: " +
		"go on from the watermark with Sync, or undo the load and send it again")
}

func (l *loader) startPart(from ledger.Origin) (err error) {
	l.conn.Enter(l.ctx, call.PhaseStage)
	l.part.files, err = l.startFiles(l.conn.Session.Store(), l.first.attempt(), from)
	return err
}

// startFiles sends the intake's next rows to new files.
func (l *loader) startFiles(store stage.Store, attempt string, from ledger.Origin) (*intake.Files, error) {
	tag := l.conn.Tag
	tag.Attempt = attempt
	files, err := intake.NewFiles(l.ctx, store, l.intake.Opts, tag, l.conn.Started)
	if err != nil {
		return nil, err
	}
	return files, l.intake.StartPart(files, from)
}

// readAll adds all that a source gives.
func readAll[T any](l *loader, encoder *typemap.Encoder[T], extract Extract[T]) error {
	reader := readerFor(l, encoder)
	read := func(ctx context.Context) error {
		return reader.ReadAll(ctx, extract(loadctx.With(ctx, l.conn.Tag, l.conn.Log), l.since))
	}
	if l.stream != nil {
		return l.rewindIfUnordered(l.stream.run(read))
	}
	return l.rewindIfUnordered(read(l.ctx))
}

// readerFor returns nil if the load takes no rows.
func readerFor[T any](l *loader, encoder *typemap.Encoder[T]) rowfeed.Reader[T] {
	switch {
	case l.survey != nil:
		batch := l.survey.Batch
		return rowfeed.Surveyor[T]{Batch: func() *infer.Batch { return batch }}
	case l.intake != nil:
		return rowfeed.NewFeeder(l.feedConfig(), encoder)
	}
	return nil
}

// warnOfLacking is told of the incoming columns that a source has no field for. An upsert then clears what they held.
func (l *loader) warnOfLacking(info *driver.TableInfo, positions []int) {
	opts := l.intake.Opts
	for _, i := range positions {
		if i >= len(opts.Rules.In) || opts.Shape.Mode != "upsert" {
			return
		}
		name := l.rules.Name(opts.Rules.In[i].Name)
		lower, stored := strings.ToLower(name), opts.Spec.Schema.Index(name)
		if stored < 0 || lower == opts.Shape.SoftDelete || opts.Shape.Update != nil && !slices.Contains(opts.Shape.Update, lower) {
			continue
		}
		caution := fmt.Sprintf("the source lacks the column %q, so it is NULL in each row that this load updates", name)
		if target.HasColumn(info, nested.Flatten(opts.Spec.Schema[stored : stored+1])[0].Name) && !slices.Contains(l.cautions, caution) {
			l.cautions = append(l.cautions, caution)
		}
	}
}
