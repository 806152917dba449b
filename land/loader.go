package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

var errAborted = errors.New("the batch was aborted")

// loader takes one call through the steps of a load: see [Table.land].
type loader struct {
	*run
	ctx context.Context
	// err ends the load: no later step runs.
	err error
	// dryRun removes the files at the end, and keeps the call out of the records.
	dryRun bool
	note   string
	// correction is set for a load of corrected rejects.
	correction *correction
	// first is the loader of the first table of a [Tx], and otherwise this one. Its attempt names the files of
	// all the tables, and its manifest stands for them.
	first *loader

	// since is where the source starts, and intake takes its rows. It is nil until then.
	since  watermark.Mark
	intake *intake.Intake
	part   part
	// stream is set while the rows are read and committed at once. Stopped is true if its context has ended, and all have landed.
	stream  *stream
	stopped bool
	// unneeded is true for a shard of a load that has committed.
	unneeded bool
	// survey takes the rows in place of intake, until their columns are inferred. Empty is true if there were none to infer.
	survey *survey
	empty  bool
	// inferred are the columns that came of it, and waiting the fields that showed no type.
	inferred typemap.Schema
	waiting  []string
	// cautions become the result's warnings.
	cautions []string
	// superseded is files that an earlier attempt staged, and that this one does not use.
	superseded *intake.Staged
	// What earlier parts left.
	uploaded int64
	warnings []merge.Violation
	future   int64
	reach    merge.Reach
	cleanup  error
	records  records

	// hasManifest is true once the call has staged a whole part, and tidied once it has removed what it need not leave.
	hasManifest, tidied bool
	read                int64

	result *Result
}

// part is the rows of one commit. A load has one, unless it makes checkpoints. Each field is set in its turn.
type part struct {
	number int
	files  *intake.Files
	staged *intake.Staged
	commit *load.Part
}

func (t *table) newLoader(ctx context.Context, opts *LoadOptions) *loader {
	compiled, err := t.compile(opts)
	l := &loader{run: t.newRun(opts, compiled, err), ctx: ctx}
	if l.first = l; opts != nil {
		l.note, l.invalid = opts.Note, errors.Join(l.invalid, checkNote(opts.Note))
	}
	l.progress = func() (rows, bytes int64) { return l.rowsRead(), l.bytesUploaded() }
	return l
}

func checkNote(note string) error {
	const limit = 1000
	if len(note) > limit || !utf8.ValidString(note) {
		return fmt.Errorf("a note must be UTF-8 of at most %d bytes", limit)
	}
	return nil
}

// attempt names the current part's files and entry.
func (l *loader) attempt() string { return l.attemptOf(l.part.number) }

func (l *loader) attemptOf(part int) string {
	if part == 0 {
		return l.conn.Tag.Attempt
	}
	return l.conn.Tag.Attempt + "_" + strconv.Itoa(part)
}

// active reports whether there is still something to do.
func (l *loader) active() bool {
	return l.err == nil && l.result == nil && !l.empty && !l.unneeded && !l.finished()
}

// step runs one step, unless the load has failed or committed.
func (l *loader) step(do func() error) {
	if l.active() {
		l.err = do()
	}
}

// offline reports whether the call has no session.
func (l *loader) offline() bool { return l.conn.Session == nil }

// committed returns the entry of the current part, if it has one.
func (l *loader) committed() *ledger.Entry { return l.target.Ledger.Written(l.attempt()) }

// finished reports whether the whole load has committed, in this call or another.
func (l *loader) finished() bool {
	own := l.committed()
	return own != nil && own.Kind == merge.KindLoad || l.target.Finished()
}

func (l *loader) replayed() bool {
	own := l.committed()
	return l.target.Finished() && (own == nil || own.Kind != merge.KindLoad)
}

func (l *loader) begin() error {
	l.conn.Enter(l.ctx, call.PhaseBegin)
	if err := l.connect(l.ctx); err != nil {
		return err
	}
	return l.readTable()
}

func (l *loader) readTable() error {
	err := load.Begin(l.ctx, l.target, !l.pending)
	l.since = l.startOfRead()
	return err
}

func (l *loader) finishStaging() error { return l.finishPart(merge.KindLoad) }

func (l *loader) finishPart(kind merge.EntryKind) error { return group{l}.finishPart(kind) }

func (l *loader) commit() error { return group{l}.commit() }

// endPart removes the current part's files, unless they could still be loaded, and keeps what it has to report.
func (l *loader) endPart(cause error) {
	ctx, cancel := call.Detached(l.ctx)
	defer cancel()
	p := l.part
	if p.staged != nil && l.finished() {
		l.cleanup = errors.Join(l.cleanup, p.staged.MarkCommitted(ctx, l.conn.Session.Store()))
	}
	switch {
	case l.offline():
	case p.staged != nil && (l.useless(cause) || p.files != nil && !l.first.hasManifest):
		l.cleanup = errors.Join(l.cleanup, p.staged.Remove(ctx, l.conn.Session.Store()))
	case p.staged == nil && p.files != nil:
		l.cleanup = errors.Join(l.cleanup, p.files.Abort(ctx))
	}
	if p.commit != nil {
		l.warnings = append(l.warnings, p.commit.Violations...)
		if p.commit.Survey != nil {
			l.reach = p.commit.Survey.Reach()
		}
	}
	if p.staged != nil && !l.replayed() {
		l.future += p.staged.Future
	}
	l.uploaded, l.part = l.bytesUploaded(), part{number: p.number}
}

// useless reports whether the current part's files will never be loaded.
func (l *loader) useless(cause error) bool {
	_, failedCheck := errors.AsType[*load.CheckFailure](cause)
	return l.finished() || l.dryRun || l.unneeded || l.part.staged.Kind != merge.KindLoad ||
		failedCheck || errors.Is(cause, ErrConflict) || errors.Is(cause, merge.ErrTooManyDeletes)
}

func (l *loader) rowsRead() int64 {
	switch s := l.part.staged; {
	case l.intake != nil:
		return l.intake.Read
	case s != nil:
		return s.Rows.Rows + s.Rejected + s.KnownRejects
	}
	return 0
}

func (l *loader) bytesUploaded() int64 {
	if l.part.files == nil {
		return l.uploaded
	}
	return l.uploaded + l.part.files.Uploaded()
}

func (l *loader) abort() {
	if l.result == nil {
		l.err = cmp.Or(l.err, errAborted)
		_, _ = l.end()
	}
}
