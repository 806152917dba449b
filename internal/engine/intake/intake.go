// Package intake takes a load's rows, and gives a staged load: its files, and notes that
// say what they mean. It knows nothing of the warehouse, and commits nothing.
package intake

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/data/shape"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/tabledef"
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
	// MinRows is how many good rows it takes before a checkpoint is due.
	MinRows int64
	// Seed is set for a first load in ranges.
	Seed *Seed
	// Shard is set for one shard of a load, and Until is then the watermark that the load leaves.
	Shard *Split
	Until watermark.Mark
	// EndsAnywhere is true if a part may end between any two rows: when a stream is quiet, or another table's part ends.
	EndsAnywhere bool
	// GoesWithoutSignals is true once a stream has stopped waiting for its source's first signal.
	GoesWithoutSignals bool
	// Earlier is what other tries of the load have committed.
	Earlier merge.Counts
	// FromWatermark is true if the source is told where to start.
	FromWatermark bool
	// RereadsRejects is true if the source may give bad rows that are stored already.
	RereadsRejects bool
	// Traces are those of the table's erasures.
	Traces []erased.Trace
	// Note, Corrects and Waiting are as in [Notes].
	Note     string
	Corrects map[string][]string
	Waiting  []string
	// Masked, Missing and Unfilled are as in [Notes], and are what inference has found of all the rows.
	Masked            rules.SeenMasks
	Missing, Unfilled []string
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
	// fetchKnown returns the stored bad rows.
	fetchKnown func() (*KnownRejects, error)
	shaped     typemap.Row
	part       part
	sieve      *erased.Sieve
	// childFields has the place of each child table's fields among the sieve's columns. It is nil if none has an erased value.
	childFields []span

	// Due makes the part end where the cursor next grows, whatever its own limits say.
	Due bool
	// AskedWhereToStart is true once the source has taken the mark to read from.
	AskedWhereToStart bool
	// Read counts the rows of all parts.
	Read int64
	// missing is the last that [Intake.NoteMissing] was told.
	missing []string
	// lack is the last that [Intake.NoteLack] was told, when so many rows had been read.
	lack     Lack
	lackFrom int64
	// ignored is the last that [Intake.NoteIgnored] was told.
	ignored block.IgnoredFields
	rejects
	position
	// ties is nil unless rows are hashed, and a part may end between two that tie.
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
	// These are as in [Notes].
	erased   Erased
	moved    watermark.Moved
	newest   watermark.Mark
	repeated int64
	// missing is what [Intake.NoteMissing] has been told of its rows.
	missing []string
	// lack is that of its rows before lackFrom, or nil if there are none.
	lack *Lack
	// ignored is what [Intake.NoteIgnored] has been told of its rows.
	ignored block.IgnoredFields
}

// New returns an intake that needs [Intake.StartPart]. It asks for the stored bad rows at most once, at its own first.
func New(c Config, fetchKnown func() (*KnownRejects, error)) *Intake {
	in := &Intake{fetchKnown: fetchKnown}
	in.configure(c)
	in.start = c.Head.Mark
	switch {
	case c.Seed != nil:
		in.reported = c.Seed.Position
	case in.mustGoOn():
		in.reported = c.Head.Mark // so that a source that starts again is seen to go backwards
	}
	return in
}

func (in *Intake) configure(c Config) {
	before := in.Config
	in.Config = c
	in.newSieve()
	in.cursor = c.Opts.Spec.Schema.Index(c.Opts.Cursor.Column)
	if c.Seed != nil {
		in.cursor = -1
	} else if c.EndsAnywhere && c.Opts.Layout.Hashed && (in.ties == nil || !before.StagesLike(c)) {
		in.ties = newTies(c.Opts.StagingSchema, len(c.Head.Hashes), in.highest)
	}
}

// StagesLike reports whether rows under both configurations could be in one part.
func (c Config) StagesLike(other Config) bool {
	return slices.Equal(c.Opts.StagingSchema, other.Opts.StagingSchema) && slices.Equal(c.Opts.Spec.Schema, other.Opts.Spec.Schema) &&
		tabledef.SameHashes(c.Head.Hashes, other.Head.Hashes)
}

// Reconfigure goes on with newly inferred columns, in a new sink. The part must have no rows. It keeps its signals and its origin.
func (in *Intake) Reconfigure(c Config, sink Sink) error {
	empty := in.part
	in.configure(c)
	err := in.StartPart(sink, empty.from)
	in.part.moved = empty.moved
	in.part.future = empty.future
	return err
}

// ordinal orders a row of this call among those of the whole load.
func (in *Intake) ordinal(row int64) int64 {
	if in.Shard == nil {
		return row
	}
	return int64(in.Shard.Index)*rowsPerShard + row
}

// mustGoOn reports whether an earlier try has committed rows that would be doubled if they came again.
// The checkpoints of a set count under any load ID, as they can leave one table ahead of where the others' read starts.
func (in *Intake) mustGoOn() bool {
	aheadInSet := in.Opts.Set != nil && in.Head.BeforeCheckpoints != nil && in.FromWatermark
	return (in.Earlier != merge.Counts{} || aheadInSet) && !in.Opts.Layout.Idempotent
}

// StartPart sends the next rows to a sink.
func (in *Intake) StartPart(sink Sink, from ledger.Origin) (err error) {
	in.part = part{sink: sink, stager: in.Opts.SQL.NewStager(), from: from, started: in.Now(), readBefore: in.Read, missing: in.missing}
	in.part.ignored = in.ignored.Clone()
	in.part.filling, err = sink.Block()
	in.ties.closeIfUntracked()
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
	verdict := in.judgeShaped()
	if verdict == erased.Old {
		in.part.erased.LeftOut++
		in.followCursor(mark)
		return nil
	}
	if err := in.part.filling.Add(in.shaped); err != nil {
		return err
	}
	if verdict == erased.Undated {
		in.part.erased.Undated++
	}
	if err := in.ties.checkOpen(mark); err != nil {
		return err
	}
	for child, row := range in.part.stager.ChildRows() {
		if err := in.part.sink.WriteChild(child, row); err != nil {
			// Whatever the cause, it must not pass for a bad row: the parent has been staged.
			return errors.Join(fmt.Errorf("child table %s: %w", in.Opts.Layout.Children[child].Spec.Target, err))
		}
	}
	in.followCursor(mark)
	if err := in.countShaped(); err != nil || in.ties == nil {
		return err
	}
	return in.repeatShaped(in.ties.add(mark, in.shaped, in.part.readBefore))
}

func (in *Intake) countShaped() (err error) {
	in.noteGoodKeys(in.part.filling, 1)
	if err := in.part.stager.Count(in.shaped); err != nil {
		return err
	}
	in.part.filling, err = in.part.sink.Block()
	return err
}

// shape fills in.shaped, and returns the row's cursor.
func (in *Intake) shape(row typemap.Row, position int64) (_ watermark.Mark, err error) {
	if in.shaped, err = in.part.stager.Shape(append(in.shaped[:0], row...), in.ordinal(position)); err != nil || in.cursor < 0 {
		return watermark.Mark{}, err
	}
	return watermark.Of(in.shaped[in.cursor]), nil
}

// FinishPart returns the notes of the rows since [Intake.StartPart], or why they cannot commit.
func (in *Intake) FinishPart(kind merge.EntryKind) (Notes, error) {
	if err := cmp.Or(in.countPlain(), in.checkDeleteFlag()); err != nil {
		return Notes{}, err
	}
	if kind == merge.KindLoad && in.Shard == nil {
		if err := in.CheckRejectedShare(); err != nil {
			return Notes{}, err
		}
	}
	move, err := in.move(kind)
	if err == nil && kind == merge.KindLoad {
		err = in.checkLastRows()
	}
	if err != nil {
		return Notes{}, err
	}
	summary, err := in.part.stager.Summary()
	if in.Shard != nil && errors.Is(err, merge.ErrEmpty) { // that is for the shards together
		err = nil
	}
	n := Notes{
		Kind: kind, From: in.part.from, Summary: summary, PerLoad: in.Opts.Spec.PerLoad, Split: in.Shard,
		Watermark: move.Reached, Highest: move.Highest, Moved: move.Moved, Seed: move.Seed, Future: in.part.future, Newest: in.part.newest,
		Rejected: in.part.rejected, KnownRejects: in.part.known, RereadsRejects: in.RereadsRejects, Repeated: in.part.repeated,
		Note: in.Note, Corrects: in.Corrects, Overtakes: in.overtakes(), Waiting: in.Waiting, Columnless: in.Opts.Columnless,
		Erased: in.part.erased,
	}
	n.Masked = in.Masked
	n.Unfilled = in.Unfilled
	n.Missing = Union(in.Missing, Union(in.part.missing, in.displaced()))
	n.Unpositioned = !in.goesOnFromPosition()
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
