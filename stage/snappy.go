package stage

import (
	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/compress/snappy"
)

// pagesPerTrial is how often a column's pages are compressed both ways.
const pagesPerTrial = 32

// thriftySnappy compresses one column. parquet-go always uses the thorough Snappy encoder,
// which on hashes and random numbers takes up to three times as long to save a twentieth.
type thriftySnappy struct {
	snappy.Codec
	pages    int
	thorough bool
}

func (c *thriftySnappy) Encode(dst, page []byte) ([]byte, error) {
	dst = dst[:cap(dst)]
	if c.pages++; c.pages%pagesPerTrial == 1 {
		dst = s2.EncodeSnappy(dst, page)
		quick := len(dst)
		dst = s2.EncodeSnappyBetter(dst[:cap(dst)], page)
		c.thorough = quick-len(dst) > quick/12
		return dst, nil
	}
	if c.thorough {
		return s2.EncodeSnappyBetter(dst, page), nil
	}
	return s2.EncodeSnappy(dst, page), nil
}
