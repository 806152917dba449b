package parquetread

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// codecs decompresses the pages of one file. It takes memory for what a page can hold, and never just for what
// a header claims, so a few damaged bytes cannot exhaust it.
type codecs struct {
	zstd func() (*zstd.Decoder, error)
}

func newCodecs() *codecs {
	return &codecs{zstd: sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true))
	})}
}

// Each is at least the most bytes that one stored byte can stand for.
const (
	snappyRatio = 32
	lz4Ratio    = 255
	zstdRatio   = 1 << 15
)

var errPageSize = errors.New("its header gives another size")

// decode uses the memory of dst. It returns little more than size bytes, whatever the page holds.
func (c *codecs) decode(codec format.CompressionCodec, dst, page []byte, size int) ([]byte, error) {
	switch codec {
	case format.Snappy:
		if own, err := snappy.DecodedLen(page); err != nil || own != size || size > snappyRatio*len(page) {
			return dst, errPageSize
		}
		return snappy.Decode(slices.Grow(dst[:0], size)[:size], page)
	case format.Lz4Raw, format.Lz4:
		return parquet.LookupCompressionCodec(codec).Decode(slices.Grow(dst[:0], min(size, lz4Ratio*len(page))), page)
	case format.Zstd:
		decoder, err := c.zstd()
		if err != nil {
			return dst, err
		}
		return decoder.DecodeAll(page, slices.Grow(dst[:0], min(size, zstdRatio*len(page))))
	case format.Gzip:
		plain, err := gzip.NewReader(bytes.NewReader(page))
		if err != nil {
			return dst, err
		}
		return readAtMost(dst, plain, size+1)
	case format.Brotli:
		return readAtMost(dst, brotli.NewReader(bytes.NewReader(page)), size+1)
	}
	return dst, fmt.Errorf("%s is not supported: write the file with Snappy or Zstandard", codec)
}

func readAtMost(dst []byte, r io.Reader, limit int) ([]byte, error) {
	buffer := bytes.NewBuffer(dst[:0])
	_, err := buffer.ReadFrom(io.LimitReader(r, int64(limit)))
	return buffer.Bytes(), err
}
