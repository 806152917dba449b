package stage

import (
	"bytes"
	"context"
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

// writeColumns shares the columns out among the processors.
func writeColumns(writers []*parquet.ColumnWriter, c *chunk) error {
	var group errgroup.Group
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(writers)) {
		group.Go(func() error {
			for i := int(taken.Add(1)) - 1; i < len(writers); i = int(taken.Add(1)) - 1 {
				if _, err := writers[i].WriteRowValues(c.column(i)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (e *partEncoder) finishPart(ctx context.Context) error {
	if e.file == nil {
		return nil
	}
	e.buffer.Grow(int(e.file.Size()))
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
		return nil
	})
	return nil
}
