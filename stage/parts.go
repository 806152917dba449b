package stage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"
)

// partEncoder turns chunks into parts, and uploads each while it encodes the
// next. One goroutine uses it at a time.
type partEncoder struct {
	store    Store
	manifest *Manifest
	partSize int64

	spare    chan []byte // from a part that has been put
	uploads  *errgroup.Group
	uploaded atomic.Int64

	// The part being encoded; file is nil between parts.
	file   *parquet.GenericWriter[any]
	buffer *bytes.Buffer
	rows   int64
}

func (e *partEncoder) encode(ctx context.Context, c *chunk) error {
	if c.rows == 0 {
		return nil
	}
	if e.file == nil {
		e.buffer = new(bytes.Buffer)
		e.file = parquet.NewGenericWriter[any](e.buffer, writerOptions(e.manifest.Schema, c.repetitive)...)
	}
	if err := writeColumns(e.file.ColumnWriters(), c); err != nil {
		return fmt.Errorf("encode Parquet: %w", err)
	}
	e.rows += int64(c.rows)
	if e.file.Size()+int64(c.bytes) > e.partSize {
		return e.finishPart(ctx)
	}
	return nil
}

// writeColumns shares the columns out among the processors. The caller's is among them:
// encoding is the slower half, so the caller would otherwise wait.
func writeColumns(writers []*parquet.ColumnWriter, c *chunk) error {
	var taken atomic.Int64
	work := func() error {
		for i := int(taken.Add(1)) - 1; i < len(writers); i = int(taken.Add(1)) - 1 {
			if _, err := writers[i].WriteRowValues(c.column(i)); err != nil {
				return err
			}
		}
		return nil
	}
	var helpers errgroup.Group
	for range min(runtime.GOMAXPROCS(0)-1, len(writers)-1) {
		helpers.Go(work)
	}
	return errors.Join(work(), helpers.Wait())
}

func (e *partEncoder) finishPart(ctx context.Context) error {
	if e.file == nil {
		return nil
	}
	// Pages wait in the writer until now, so only now is room needed for them.
	var room []byte
	select {
	case room = <-e.spare:
	default:
	}
	if size := int(e.file.Size()) + 64<<10; cap(room) < size {
		room = make([]byte, 0, size+size/16)
	}
	*e.buffer = *bytes.NewBuffer(append(room[:0], e.buffer.Bytes()...))
	if err := e.file.Close(); err != nil {
		return fmt.Errorf("encode Parquet: %w", err)
	}
	data := e.buffer.Bytes()
	part := Part{Name: e.manifest.partName(len(e.manifest.Parts)), Rows: e.rows, Size: int64(len(data)), CRC32C: checksum(data)}
	e.manifest.Parts = append(e.manifest.Parts, part)
	e.manifest.Rows += part.Rows
	e.file, e.buffer, e.rows = nil, nil, 0

	// Go waits for a free slot, which is what keeps memory flat.
	e.uploads.Go(func() error {
		if err := e.store.Put(ctx, part.Name, data); err != nil {
			return fmt.Errorf("put %s: %w", part.Name, err)
		}
		e.uploaded.Add(part.Size)
		select {
		case e.spare <- data:
		default:
		}
		return nil
	})
	return nil
}
