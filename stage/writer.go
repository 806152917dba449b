package stage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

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
	ctx     context.Context // ends at the first failed upload
	parent  context.Context
	cancel  context.CancelCauseFunc
	encoder partEncoder

	// The caller fills one chunk while earlier ones wait their turn to be encoded.
	filling *chunk
	free    chan *chunk
	made    int
	// encoded is closed when the last chunk handed over is done.
	encoded    chan struct{}
	chunkBytes int
	aborted    atomic.Bool
	finished   bool
}

// NewWriter starts an attempt. The context governs all its uploads.
func NewWriter(ctx context.Context, store Store, opts Options) (*Writer, error) {
	now := cmp.Or(opts.Now, time.Now()).UTC()
	m := &Manifest{
		Format: manifestFormat, Table: opts.Table, Created: now,
		LoadID: cmp.Or(opts.LoadID, NewID(now)), Attempt: cmp.Or(opts.Attempt, NewID(now)),
		Dialect: opts.Dialect, Schema: slices.Clone(opts.Schema),
	}
	if m.Table == "" || opts.Limits.PartSize < 0 || opts.Limits.Uploads < 0 {
		return nil, errors.New("stage: a writer needs a table name, and limits that are not negative")
	}
	if err := errors.Join(CheckLoadID(m.LoadID), m.Schema.Validate(), checkCellLayout()); err != nil {
		return nil, err
	}
	w := &Writer{parent: ctx, filling: newChunk(m.Schema, m.Dialect), free: make(chan *chunk, chunksInFlight), made: 1, encoded: make(chan struct{})}
	close(w.encoded)
	w.encoder = partEncoder{store: store, manifest: m, spare: make(chan []byte, 1), partSize: cmp.Or(opts.Limits.PartSize, 16<<20)}
	w.chunkBytes = int(min(w.encoder.partSize/8, 1<<20))
	ctx, w.cancel = context.WithCancelCause(ctx)
	w.encoder.uploads, w.ctx = errgroup.WithContext(ctx)
	w.encoder.uploads.SetLimit(cmp.Or(opts.Limits.Uploads, 2))
	return w, nil
}

var errFinished = errors.New("stage: the writer is finished")

// Write adds a row, which it does not keep. A [*typemap.RowError] means that
// this row was left out and the writer can go on; any other error is fatal.
func (w *Writer) Write(row typemap.Row) error {
	if w.finished {
		return errFinished
	}
	if err := w.filling.add(row); err != nil {
		return err
	}
	if w.filling.rows < w.filling.capacity && w.filling.bytes < w.chunkBytes {
		return nil
	}
	return w.handOver()
}

// chunksInFlight lets the caller go on while a page is compressed or a part is closed.
const chunksInFlight = 3

func (w *Writer) handOver() error {
	full, turn, done := w.filling, w.encoded, make(chan struct{})
	w.encoded = done
	wide := full.bytes > 2*w.chunkBytes // a queue of such rows would multiply the memory
	go func() {
		defer close(done)
		if <-turn; w.ctx.Err() == nil && !w.aborted.Load() {
			if err := w.encoder.encode(w.ctx, full); err != nil {
				w.cancel(err)
			}
		}
		full.reset()
		w.free <- full
	}()
	if len(w.free) == 0 && w.made < chunksInFlight && !wide {
		w.filling, w.made = newChunk(w.encoder.manifest.Schema, w.encoder.manifest.Dialect), w.made+1
	} else {
		w.filling = <-w.free
	}
	if wide {
		<-done
	}
	return context.Cause(w.ctx)
}

// Uploaded returns the bytes that have reached the store so far.
func (w *Writer) Uploaded() int64 { return w.encoder.uploaded.Load() }

// Finish puts the remaining rows and then the manifest, with the given JSON, or
// nil, as its notes. After an error, call [Writer.Abort].
func (w *Writer) Finish(notes json.RawMessage) (*Manifest, error) {
	if w.finished {
		return nil, errFinished
	}
	w.finished = true
	defer w.cancel(errFinished)
	_ = w.handOver() // its error is read below, once all chunks are done
	<-w.encoded
	if err := context.Cause(w.ctx); err != nil {
		return nil, err
	}
	if err := cmp.Or(w.encoder.finishPart(w.ctx), w.encoder.uploads.Wait()); err != nil {
		return nil, err
	}
	m := w.encoder.manifest
	m.Notes = notes
	data, err := json.MarshalIndent(m, "", "  ")
	if err == nil {
		err = w.encoder.store.Put(w.parent, m.Folder()+manifestFile, data)
	}
	if err != nil {
		return nil, fmt.Errorf("put the manifest: %w", err)
	}
	return m, nil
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
	<-w.encoded
	_ = w.encoder.uploads.Wait() // its error no longer matters
	if len(w.encoder.manifest.Parts) == 0 && !wroteManifest {
		return nil
	}
	return w.encoder.manifest.Remove(ctx, w.encoder.store)
}
