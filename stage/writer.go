package stage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/parquetwrite"
	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/typemap"
)

// Limits bounds a [Writer]'s files, and with them its memory: about
// PartSize × (Uploads + 2), whatever the number of rows.
type Limits struct {
	// PartSize is the size in bytes at which a part is closed. A part passes it
	// only by its last few rows and its footer. The default is 16 MiB.
	PartSize int64
	// Uploads is how many parts are put at once. The default is 2.
	Uploads int
}

// Options says what a [Writer] stages.
type Options struct {
	Table  string
	Schema typemap.Schema
	// LoadID and Attempt default to a [NewID]. No two writers may share both.
	LoadID, Attempt string
	// Dialect, if set, also refuses values that this warehouse would alter.
	Dialect typemap.Dialect
	// Now is the manifest's time. The default is the present.
	Now    time.Time
	Limits Limits
}

// Writer stages the rows of one attempt. It is not safe for concurrent use.
// End it with [Writer.Finish] or [Writer.Abort].
type Writer struct {
	sealedNextBlock

	ctx    context.Context // ends at the first failed upload
	parent context.Context
	cancel context.CancelCauseFunc
	parts  partWriter

	// The caller fills one block while earlier ones are encoded, each on a goroutine of its own.
	filling *job
	free    chan *job
	made    int
	limit   block.Limit
	// added is closed when the last block handed over is in a part.
	added    chan struct{}
	aborted  atomic.Bool
	finished bool
}

// sealedNextBlock gives nextBlock to package land, which fills blocks itself.
type sealedNextBlock = sealed.Box[func() (*block.Block, error)]

// job is a block, and the memory for its pages.
type job struct {
	rows  *block.Block
	pages parquetwrite.Pages
}

// NewWriter starts an attempt. The context governs all its uploads.
func NewWriter(ctx context.Context, store Store, opts Options) (*Writer, error) {
	now := cmp.Or(opts.Now, time.Now()).UTC()
	m := &Manifest{
		Format: ManifestFormat, Table: opts.Table, Created: now,
		LoadID: cmp.Or(opts.LoadID, NewID(now)), Attempt: cmp.Or(opts.Attempt, NewID(now)),
		Dialect: opts.Dialect, Schema: slices.Clone(opts.Schema),
	}
	if m.Table == "" || opts.Limits.PartSize < 0 || opts.Limits.Uploads < 0 {
		return nil, errors.New("stage: a writer needs a table name, and limits that are not negative")
	}
	if err := errors.Join(CheckLoadID(m.LoadID), m.Schema.Validate()); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(m.Schema, func(c typemap.Column) bool { return c.Type.Kind.Nested() }); i >= 0 {
		return nil, fmt.Errorf("stage: column %q is nested: stage it as text, as package land does", m.Schema[i].Name)
	}
	partSize := cmp.Or(opts.Limits.PartSize, 16<<20)
	// Two more blocks than processors let the caller go on while a part is closed.
	w := &Writer{parent: ctx, free: make(chan *job, min(runtime.GOMAXPROCS(0), 16)+2), limit: blockLimit(partSize, len(m.Schema)), added: make(chan struct{})}
	close(w.added)
	w.sealedNextBlock = sealed.Seal(w.nextBlock)
	w.parts = partWriter{store: store, manifest: m, partSize: partSize, file: parquetwrite.New(m.Schema, int(min(partSize, 1<<30))), spare: make(chan []byte, 1)}
	w.filling = w.newJob()
	ctx, w.cancel = context.WithCancelCause(ctx)
	w.parts.uploads, w.ctx = errgroup.WithContext(ctx)
	w.parts.uploads.SetLimit(cmp.Or(opts.Limits.Uploads, 2))
	return w, nil
}

// blockLimit keeps a block to a small share of a part, and its pages under the 1 MiB that
// BigQuery advises. A wide table gets more, as each column of a block is a page with a header.
func blockLimit(partSize int64, columns int) block.Limit {
	size, rowBytes := int(min(partSize, 16<<20)/32), 8*columns
	return block.Limit{Rows: max(size/rowBytes, min(256, 8*size/rowBytes), 1), Text: max(size, 1)}
}

func (w *Writer) newJob() *job {
	w.made++
	j := &job{rows: block.New(w.parts.manifest.Schema, w.parts.manifest.Dialect)}
	j.rows.Limit = w.limit
	return j
}

var errFinished = errors.New("stage: the writer is finished")

// Write adds a row, which it does not keep. A [*typemap.RowError] means that
// this row was left out and the writer can go on; any other error is fatal.
func (w *Writer) Write(row typemap.Row) error {
	if w.finished {
		return errFinished
	}
	if err := w.filling.rows.Add(row); err != nil {
		return err
	}
	_, err := w.nextBlock()
	return err
}

// nextBlock returns the block that takes the next rows, after sending off a full one.
func (w *Writer) nextBlock() (*block.Block, error) {
	if w.finished {
		return nil, errFinished
	}
	if !w.filling.rows.Full() {
		return w.filling.rows, nil
	}
	w.handOver()
	return w.filling.rows, context.Cause(w.ctx)
}

func (w *Writer) handOver() {
	full, turn, done := w.filling, w.added, make(chan struct{})
	w.added = done
	huge := full.rows.TextBytes() > 8<<20 // a queue of such rows would multiply the memory
	go func() {
		defer close(done)
		if err := w.encode(full, turn); err != nil {
			w.cancel(err)
		}
		full.rows.Reset()
		w.free <- full
	}()
	if huge {
		<-done
	}
	if len(w.free) == 0 && w.made < cap(w.free) {
		w.filling = w.newJob()
	} else {
		w.filling = <-w.free
	}
}

// encode makes a block's pages, and adds them to the part when its turn comes.
func (w *Writer) encode(j *job, turn <-chan struct{}) (err error) {
	wanted := func() bool { return j.rows.Len > 0 && w.ctx.Err() == nil && !w.aborted.Load() }
	if wanted() {
		if j.rows.Complete != nil {
			j.rows.Complete(j.rows)
		}
		err = w.parts.file.Encode(j.rows, &j.pages)
	}
	if <-turn; err != nil || !wanted() {
		return err
	}
	return w.parts.add(w.ctx, j.rows, &j.pages)
}

// Uploaded returns the bytes that have reached the store so far.
func (w *Writer) Uploaded() int64 { return w.parts.uploaded.Load() }

// Finish puts the remaining rows and then the manifest, with the given JSON, or
// nil, as its notes. After an error, call [Writer.Abort].
func (w *Writer) Finish(notes json.RawMessage) (*Manifest, error) {
	m, err := w.FinishParts()
	if err != nil {
		return nil, err
	}
	m.Notes = notes
	if err := m.Put(w.parent, w.parts.store); err != nil {
		return nil, err
	}
	return m, nil
}

// FinishParts is [Writer.Finish] for a caller who puts the manifest, or needs none in the store.
func (w *Writer) FinishParts() (*Manifest, error) {
	if w.finished {
		return nil, errFinished
	}
	w.finished = true
	defer w.cancel(errFinished)
	w.handOver()
	<-w.added
	if err := context.Cause(w.ctx); err != nil {
		return nil, err
	}
	if err := cmp.Or(w.parts.finishPart(w.ctx), w.parts.uploads.Wait()); err != nil {
		return nil, err
	}
	return w.parts.manifest, nil
}

const abortGrace = 10 * time.Second

// Abort stops the uploads and deletes all that the writer has put. It takes a
// context of its own, because the writer's has often ended.
func (w *Writer) Abort(ctx context.Context) error {
	wroteManifest := w.finished
	w.finished = true
	w.aborted.Store(true)
	// An upload that is cut off can still land, after the delete. So those under way get time to end.
	grace, endGrace := context.WithTimeout(ctx, abortGrace)
	defer endGrace()
	context.AfterFunc(grace, func() { w.cancel(errFinished) })
	<-w.added
	_ = w.parts.uploads.Wait() // its error no longer matters
	if len(w.parts.manifest.Parts) == 0 && !wroteManifest {
		return nil
	}
	return w.parts.manifest.Remove(ctx, w.parts.store)
}
