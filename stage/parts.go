package stage

import (
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/parquetwrite"
)

// partWriter gathers encoded blocks into parts, and uploads each while the next is
// gathered. One goroutine uses it at a time.
type partWriter struct {
	store    Store
	manifest *Manifest
	partSize int64
	file     *parquetwrite.File

	spare    chan []byte // from a part that has been put
	uploads  *errgroup.Group
	uploaded atomic.Int64
}

func (p *partWriter) add(ctx context.Context, b *block.Block, pages *parquetwrite.Pages) error {
	if err := p.file.Add(b, pages); err != nil {
		return fmt.Errorf("encode Parquet: %w", err)
	}
	if p.file.Size() < p.partSize {
		return nil
	}
	return p.finishPart(ctx)
}

func (p *partWriter) finishPart(ctx context.Context) error {
	rows := p.file.Rows()
	if rows == 0 {
		return nil
	}
	var room []byte
	select {
	case room = <-p.spare:
	default:
	}
	data, err := p.file.Finish(room)
	if err != nil {
		return fmt.Errorf("encode Parquet: %w", err)
	}
	part := Part{Name: p.manifest.partName(len(p.manifest.Parts)), Rows: rows, Size: int64(len(data)), CRC32C: checksum(data)}
	p.manifest.Parts = append(p.manifest.Parts, part)
	p.manifest.Rows += part.Rows

	// Go waits for a free slot, which is what keeps memory flat.
	p.uploads.Go(func() error {
		if err := p.store.Put(ctx, part.Name, data); err != nil {
			return fmt.Errorf("put %s: %w", part.Name, err)
		}
		p.uploaded.Add(part.Size)
		select {
		case p.spare <- data:
		default:
		}
		return nil
	})
	return nil
}
