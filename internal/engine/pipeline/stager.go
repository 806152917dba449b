package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/rowfeed"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/watermark"
)

// stager writes the rows of a load's jobs to the store, and cuts them into sets. It sends the warehouse nothing.
type stager struct {
	ctx context.Context
	// store is nil for a plan, which keeps no row.
	store  stage.Store
	tables []*tableStager
	// knownRejects fetches the bad rows that a table has stored.
	knownRejects func(table int) (*intake.KnownRejects, error)

	// part counts the sets that have been cut, and partStarted is when the last was.
	part        int
	partStarted time.Time
	turn        turn
	// withheldBy is the first table that has kept a part from ending, or nil.
	withheldBy *tableStager
}

// tableStager is one table's share of a stager.
type tableStager struct {
	job Job
	// blame marks an error as this table's.
	blame func(error) error
	// described is the target as it was when the job was made, or nil.
	described *driver.TableInfo
	// intake is nil until the table's columns are known, and files from the last cut on.
	intake *intake.Intake
	files  *intake.Files
	// flush is [rowfeed.Feeder.Flush] of the latest input, or nil.
	flush   func()
	lastRow rowfeed.LastRow

	// columns is what inference starts from. It is nil if the columns are declared.
	columns *infer.Table
	// survey holds the rows whose columns have yet to be inferred, or is nil.
	survey *infer.Batch

	probe cursorProbe
	// warnedOfNoColumns is true once the log has been told that the first rows show none.
	warnedOfNoColumns bool

	// dueAtNextCursor is true if a checkpoint comes before the next row, should that have a new cursor.
	dueAtNextCursor bool
	// askedSince is true once the source has asked where to start, and signalled once it has reported a position.
	askedSince, signalled bool
	// signals counts those that have reached the intake.
	signals int
	// unsignalledSince is when a stream's timer first found rows that wait for the table's first signal, or zero.
	unsignalledSince time.Time
	// unmovedFrom is the watermark that the last cut began from, if that cut did not move it.
	unmovedFrom *watermark.Mark
	// lostRows were in a survey whose second pass has failed.
	lostRows int64
	// cutRows had been read at the last cut, and landedRows at the last one that has committed.
	cutRows, landedRows int64
	// lastCut may still be uploading. The bytes of the cuts before it are in uploadedBefore.
	lastCut        *intake.Files
	uploadedBefore int64
	warnings       []string
	blankLines     atomic.Int64
}

func newStager(ctx context.Context, all Destinations, jobs []Job, knownRejects func(int) (*intake.KnownRejects, error)) *stager {
	s := &stager{ctx: ctx, knownRejects: knownRejects, partStarted: time.Now(), turn: newTurn(len(all))}
	if all[0].Conn.Session != nil {
		s.store = all[0].store()
	}
	for i, d := range all {
		t := &tableStager{job: jobs[i], blame: d.Conn.Blame, described: d.Target.Info}
		if d.Table.Settings.Infers {
			t.columns = new(d.inference())
		}
		s.tables = append(s.tables, t)
	}
	return s
}

// start makes a table's next rows go by an admitted job.
func (s *stager) start(table int, job Job) error {
	t := s.tables[table]
	if t.intake != nil && t.intake.Pending() > 0 {
		if !t.job.StagesLike(job.Config) {
			return fmt.Errorf("rows with new columns came while earlier rows could not commit: %w; "+
				"call again, to read them all in one batch, or declare the new columns", s.whyRowsWait())
		}
		t.intake.Waiting = intake.Union(t.intake.Waiting, job.Waiting)
		t.intake.Masked = t.intake.Masked.With(job.Masked)
		t.intake.Missing = intake.Union(t.intake.Missing, job.Missing)
		t.intake.Unfilled = job.Unfilled
		return nil
	}
	t.job = job
	if err := s.abortFiles(t); err != nil { // they have no row
		return err
	}
	sink, err := s.newSink(t)
	if err != nil {
		return err
	}
	if t.intake != nil {
		return t.intake.Reconfigure(job.Config, sink)
	}
	t.intake = intake.New(job.Config, func() (*intake.KnownRejects, error) { return s.knownRejects(table) })
	return t.intake.StartPart(sink, job.From)
}

func (s *stager) whyRowsWait() error {
	if slices.ContainsFunc(s.tables, (*tableStager).lacksRows) {
		return ledger.Conflict("they are fewer than MinRows")
	}
	return cmp.Or[error](s.checkRejectedShares(), ledger.Conflict("the stream was stopping"))
}

// newSink starts the files of a table's share in the current part.
func (s *stager) newSink(t *tableStager) (intake.Sink, error) {
	if s.store == nil {
		return intake.Discard(t.job.Opts), nil
	}
	tag := t.job.Tag
	tag.Attempt = attemptOf(t.job.FilesAttempt, s.part)
	files, err := intake.NewFiles(s.ctx, s.store, t.job.Opts, tag, t.job.Started)
	if err != nil {
		return nil, err
	}
	t.files = files
	return files, nil
}

// cut ends the current part, whose origin must be known: see [stager.follow]. After a checkpoint it starts the next.
func (s *stager) cut(kind merge.EntryKind) (cut, error) {
	rows := make(cut, len(s.tables))
	for i, t := range s.tables {
		t.intake.AskedWhereToStart = t.askedSince
		notes, err := t.intake.FinishPart(kind)
		if err != nil {
			return nil, t.blame(err)
		}
		rows[i] = unsealed{Staged: Staged{Part: s.part, Since: t.job.Since, Read: t.intake.Read}, notes: notes, files: t.files}
		t.unmovedFrom = nil
		if notes.Watermark.IsZero() {
			t.unmovedFrom = &notes.From.Mark
		}
	}
	s.part++
	s.partStarted = time.Now()
	s.turn.restartRun()
	for _, t := range s.tables {
		t.letGoOfFiles()
	}
	if kind != merge.KindCheckpoint {
		return rows, nil
	}
	for _, t := range s.tables {
		t.keepColumns()
		sink, err := s.newSink(t)
		if err == nil {
			err = t.intake.StartPart(sink, ledger.Origin{})
		}
		if err != nil {
			return nil, t.blame(errors.Join(err, rows.abort(s.ctx)))
		}
	}
	return rows, nil
}

func (t *tableStager) letGoOfFiles() {
	t.uploadedBefore += t.lastCut.Uploaded()
	t.lastCut = t.files
	t.files = nil
	t.cutRows = t.intake.Read
}

// follow makes the current part begin from the heads that the last one left. What that commit
// allowed holds for the rows that were read meanwhile too.
func (s *stager) follow(receipt Receipt) {
	for i, t := range s.tables {
		origin := receipt.Tables[i].Head.Origin()
		if t.unmovedFrom != nil { // that commit has not judged a rival's move of the watermark, so a later one must
			origin.Mark = *t.unmovedFrom
		}
		t.intake.SetOrigin(origin)
		t.landedRows = t.cutRows
	}
}

// hasNothingToCommit is true for a table by itself that has no columns, and no position to keep.
// In a set it commits, to hold the load ID like the others.
func (s *stager) hasNothingToCommit() bool {
	t := s.tables[0]
	opts := t.job.Opts
	if len(s.tables) > 1 || s.part > 0 || !opts.Columnless {
		return false
	}
	_, refusal := opts.SQL.NewStager().Summary() // a replace may refuse an empty batch
	// A load that leaves no row must stop the extractions that began before it.
	startsOver := opts.RemovesRows() && (refusal == nil || !t.job.Head.Position().IsZero())
	hasMoved := t.signalled && refusal == nil || t.job.Seed != nil || startsOver
	return !hasMoved
}

// close gives up a table's rows that have not been cut.
func (s *stager) close(table int) error {
	t := s.tables[table]
	if t.survey != nil {
		t.survey.Close()
		t.survey = nil
	}
	return s.abortFiles(t)
}

func (s *stager) abortFiles(t *tableStager) error {
	if t.files == nil {
		return nil
	}
	ctx, cancel := call.Detached(s.ctx)
	defer cancel()
	err := t.files.Abort(ctx)
	t.uploadedBefore += t.files.Uploaded()
	t.files = nil
	return err
}

// staged counts the rows that have reached the intake.
func (t *tableStager) staged() int64 {
	if t.intake == nil {
		return 0
	}
	return t.intake.Read
}

// surveyed counts the rows that wait for their columns.
func (t *tableStager) surveyed() int64 {
	if t.survey == nil {
		return 0
	}
	return t.survey.Len()
}

func (t *tableStager) rows() int64 { return t.staged() + t.surveyed() }

func (t *tableStager) uploaded() int64 {
	return t.uploadedBefore + t.lastCut.Uploaded() + t.files.Uploaded()
}

// uncut counts the rows of the current part.
func (s *stager) uncut() (rows int64) {
	for _, t := range s.tables {
		rows += t.rows() - t.cutRows
	}
	return rows
}

func (s *stager) unlanded() (rows int64) {
	for _, t := range s.tables {
		rows += t.rows() + t.lostRows - t.landedRows
	}
	return rows
}

// warn keeps each text once, and no more than a result should hold.
func (t *tableStager) warn(texts ...string) {
	const most = 1000
	for _, text := range texts {
		if len(t.warnings) < most && !slices.Contains(t.warnings, text) {
			t.warnings = append(t.warnings, text)
		}
	}
}
