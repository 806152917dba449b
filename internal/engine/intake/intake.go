// Package intake takes a load's rows, and gives a staged load: its files, and notes that
// say what they mean. It knows nothing of the warehouse, and commits nothing.
package intake

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/data/shape"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// ErrUnordered is land.ErrUnordered.
var ErrUnordered = errors.New("checkpoints need a source in cursor order")

// Config is what an intake works from.
type Config struct {
	// Opts have been given the table's hash rules.
	Opts *call.Options
	// Head is the one that the extraction begins from, with the load's definition.
	Head    ledger.Head
	Tag     audit.Tag
	Started time.Time
	Now     func() time.Time
	// Checkpoint is zero if the load commits only at its end.
	Checkpoint call.Checkpoint
	// Seed is set for a first load in ranges.
	Seed *Seed
	// Shard is set for one shard of a load.
	Shard *Split
	// Stream is true if a part may end between any two rows, as when the source is quiet.
	Stream bool
	// Earlier is what other tries of the load have committed.
	Earlier merge.Counts
	// FromWatermark is true if the source is told where to start.
	FromWatermark bool
	// KnownRejects fetches the stored bad rows. It is nil unless the source may give them again.
	KnownRejects func() (*KnownRejects, error)
}

// Seed is where a call of Seed starts, and the watermark that its last part leaves.
type Seed struct {
	Position, HandOver watermark.Mark
	// First is as in [ledger.SeedState].
	First bool
}

// Sink is where the rows of one part go.
type Sink interface {
	// Block returns the block of the staging schema that takes the next rows, after sending off a full one.
	Block() (*block.Block, error)
	WriteReject(typemap.Row) error
	// WriteChild takes a row of the child table at a place in the layout. It has been checked.
	WriteChild(child int, row typemap.Row) error
}

// Intake shapes, writes and counts each row of one call, and follows the cursor.
type Intake struct {
	Config
	cursor int // the column's position, or -1
	shaped typemap.Row
	part   part

	// Read counts the rows of all parts.
	Read int64
	rejects
	// highest is that of the cursor column, and believed the highest that is not too far in
	// the future. Reported comes from the source itself, and is preferred.
	highest, believed, reported watermark.Mark
	horizon                     time.Time // the last time that was known not to be too far
	// signalledAt is Read at the last signal, and movesMarks is true once one has been a [watermark.Moved].
	signalledAt int64
	movesMarks  bool
	// ties is nil unless a stream's rows are hashed.
	ties *ties
}

// part is what is known of the rows of one commit.
type part struct {
	sink Sink
	// filling is the sink's block. Its last uncounted rows are plain, and not yet in the summary or the marks.
	filling   *block.Block
	uncounted int
	stager    *shape.Stager
	from      ledger.Origin
	started   time.Time
	// readBefore counts the rows of earlier parts.
	readBefore int64
	// The bad rows that were written, those that were stored before, and the marks too far ahead.
	rejected, known, future int64
	// moved and repeated are as in [Notes].
	moved    watermark.Moved
	repeated int64
}

// New returns an intake that needs [Intake.StartPart].
func New(c Config) *Intake {
	in := &Intake{Config: c, cursor: c.Opts.Spec.Schema.Index(c.Opts.Cursor.Column)}
	switch {
	case c.Seed != nil:
		in.cursor, in.reported = -1, c.Seed.Position
	case in.mustGoOn():
		in.reported = c.Head.Mark // so that a source that starts again is seen to go backwards
	}
	if c.Stream && c.Opts.Layout.Hashed {
		in.ties = newTies(c.Opts.StagingSchema, len(c.Head.Hashes))
	}
	return in
}

// position orders a row of this call among those of the whole load.
func (in *Intake) position(row int64) int64 {
	if in.Shard == nil {
		return row
	}
	return int64(in.Shard.Index)*rowsPerShard + row
}

// mustGoOn reports whether an earlier try has committed rows that would be doubled if they came again.
func (in *Intake) mustGoOn() bool { return in.Earlier != merge.Counts{} && !in.Opts.Layout.Idempotent }

// StartPart sends the next rows to a sink.
func (in *Intake) StartPart(sink Sink, from ledger.Origin) (err error) {
	in.part = part{sink: sink, stager: in.Opts.SQL.NewStager(), from: from, started: in.Now(), readBefore: in.Read}
	in.part.filling, err = sink.Block()
	return err
}

// SetOrigin is for a part that was started while the one before it had yet to commit.
func (in *Intake) SetOrigin(from ledger.Origin) { in.part.from = from }

// Add takes the next row, or the error that stands for it.
func (in *Intake) Add(row typemap.Row, err error) error {
	if err := in.countPlain(); err != nil {
		return err
	}
	in.Read++
	if err == nil {
		if err = in.accept(row); err == nil {
			return nil
		}
	}
	if bad := rules.BadRow(err); bad != nil {
		return in.reject(*bad, row)
	}
	return err
}

func (in *Intake) accept(row typemap.Row) error {
	mark, err := in.shape(row, in.Read)
	if err != nil {
		return err
	}
	if in.commitsInParts() && !mark.IsZero() && mark.Before(in.highest) {
		if err := checkShaped(in.Opts, in.shaped); err != nil {
			return err
		}
		return fmt.Errorf("%w: row %d is at %s, after one at %s", ErrUnordered, in.Read, mark, in.highest)
	}
	if err := in.part.filling.Add(in.shaped); err != nil {
		return err
	}
	for child, row := range in.part.stager.ChildRows() {
		if err := in.part.sink.WriteChild(child, row); err != nil {
			// Whatever the cause, it must not pass for a bad row: the parent has been staged.
			return errors.Join(fmt.Errorf("child table %s: %w", in.Opts.Layout.Children[child].Spec.Target, err))
		}
	}
	if !mark.IsZero() {
		if in.highest = in.highest.Advance(mark); in.believes(mark) {
			in.believed = in.believed.Advance(mark)
		}
	}
	if err := in.countShaped(); err != nil || in.ties == nil {
		return err
	}
	return in.repeatShaped(in.ties.add(mark, in.shaped, in.part.readBefore))
}

func (in *Intake) countShaped() (err error) {
	if err := in.part.stager.Count(in.shaped); err != nil {
		return err
	}
	in.part.filling, err = in.part.sink.Block()
	return err
}

// shape fills in.shaped, and returns the row's cursor.
func (in *Intake) shape(row typemap.Row, position int64) (_ watermark.Mark, err error) {
	if in.shaped, err = in.part.stager.Shape(append(in.shaped[:0], row...), in.position(position)); err != nil || in.cursor < 0 {
		return watermark.Mark{}, err
	}
	return watermark.Of(in.shaped[in.cursor]), nil
}

// believes reports whether a mark may become the watermark, and counts those that may not.
func (in *Intake) believes(mark watermark.Mark) bool {
	if in.Opts.Cursor.MaxAhead == 0 || !mark.Time().After(in.horizon) {
		return true
	}
	if in.horizon = in.Now().Add(in.Opts.Cursor.MaxAhead); mark.Time().After(in.horizon) {
		in.part.future++
		return false
	}
	return true
}

// Reach takes the source's own word for how far the rows so far bring it.
func (in *Intake) Reach(mark watermark.Mark) error {
	if err := in.countPlain(); err != nil {
		return err
	}
	if in.commitsInParts() && in.movesMarks {
		return errMixedSignals
	}
	if in.signalledAt = in.Read; in.Shard != nil { // the split has fixed the watermark
		return nil
	}
	if (in.commitsInParts() || in.mustGoOn()) && mark.Before(in.reported) {
		return fmt.Errorf("%w: it reached %s after %s", ErrUnordered, mark, in.reported)
	}
	if in.Seed != nil || in.believes(mark) {
		in.reported = in.reported.Advance(mark)
	}
	return nil
}

// FinishPart returns the notes of the rows since [Intake.StartPart], or why they cannot commit.
func (in *Intake) FinishPart(kind merge.EntryKind) (Notes, error) {
	if err := in.countPlain(); err != nil {
		return Notes{}, err
	}
	if kind == merge.KindLoad && in.Shard == nil {
		if err := cmp.Or(in.CheckRejectedShare(), in.checkLastRowsMoved()); err != nil {
			return Notes{}, err
		}
	}
	summary, err := in.part.stager.Summary()
	if in.Shard != nil && errors.Is(err, merge.ErrEmpty) { // that is for the shards together
		err = nil
	}
	n := Notes{Kind: kind, From: in.part.from, Watermark: cmp.Or(in.reported, in.believed), Summary: summary, PerLoad: in.Opts.Spec.PerLoad}
	switch {
	case in.Seed != nil && kind == merge.KindCheckpoint: // the source's position is not in the watermark's terms
		n.Seed, n.Watermark = &ledger.SeedState{Open: true, Position: in.reported.String(), HandOver: in.Seed.HandOver.String(), First: in.Seed.First}, watermark.Mark{}
	case in.Seed != nil:
		if n.Seed, n.Watermark = new(ledger.SeedState), in.Seed.HandOver; !in.believes(n.Watermark) {
			n.Watermark = watermark.Mark{}
		}
	case n.PerLoad.Backfill, in.Shard != nil:
		n.Watermark = watermark.Mark{}
	}
	n.Rejected, n.KnownRejects, n.Future, n.RereadsRejects = in.part.rejected, in.part.known, in.part.future, in.KnownRejects != nil
	n.Moved, n.Repeated, n.Split = in.part.moved, in.part.repeated, in.Shard
	if n.Watermark.Before(in.highest) {
		n.Highest = in.highest
	}
	if in.Opts.Infers {
		n.Inferred = in.Opts.Rules.In
	}
	n.Meaning, n.Hashes = new(MeaningOf(in.Opts, n.From.Mark)), in.Head.Hashes
	return n, err
}

// Discard returns a sink that keeps nothing, and refuses the rows that a store's would.
func Discard(opts *call.Options) Sink {
	rows := block.New(opts.StagingSchema, opts.Spec.Dialect)
	rows.Limit = block.Limit{Rows: 256, Text: 1 << 20}
	return discard{rows}
}

type discard struct{ rows *block.Block }

func (d discard) Block() (*block.Block, error) {
	if d.rows.Full() {
		d.rows.Reset()
	}
	return d.rows, nil
}

func (discard) WriteReject(typemap.Row) error { return nil }

func (discard) WriteChild(int, typemap.Row) error { return nil }

func checkShaped(opts *call.Options, row typemap.Row) error {
	for i := range opts.StagingSchema {
		if _, err := opts.StagingSchema[i].Fit(row[i], opts.Spec.Dialect); err != nil {
			return err
		}
	}
	return nil
}
