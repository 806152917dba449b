package parquetread

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// checkDeltas refuses a page in a delta encoding that claims more than it can hold. The library would make room for any claim.
func (d *decoder) checkDeltas(name format.Encoding, body []byte, count int) error {
	if name != format.DeltaBinaryPacked && name != format.DeltaLengthByteArray && name != format.DeltaByteArray {
		return nil
	}
	rest, err := skipDeltas(body, count)
	if err != nil || name != format.DeltaByteArray {
		return err
	}
	// That run had the length that each value shares with the one before. The next has the length of its remainder.
	if _, err := skipDeltas(rest, count); err != nil {
		return err
	}
	if d.int32s, err = parquet.DeltaBinaryPacked.DecodeInt32(d.int32s, body); err != nil {
		return damaged("a page's prefixes cannot be read")
	}
	shared := 0
	for _, length := range d.int32s {
		shared += max(int(length), 0)
	}
	if shared > maxPageBytes {
		return fmt.Errorf("a page is over the limit of %d MiB", maxPageBytes>>20)
	}
	return nil
}

// skipDeltas returns what follows a run of DELTA_BINARY_PACKED, which must have count values.
func skipDeltas(body []byte, count int) ([]byte, error) {
	const mostInABlock = 1 << 16 // the library's limit
	cutShort := false
	next := func() uint64 {
		value, n := binary.Uvarint(body)
		cutShort = cutShort || n <= 0
		body = body[max(n, 0):]
		return value
	}
	inBlock := next()
	miniblocks := next()
	claimed := next()
	next() // the first value
	switch {
	case claimed != uint64(count):
		return nil, damaged("a page has %d values in place of %d", claimed, count)
	case miniblocks == 0 || inBlock < miniblocks || inBlock > mostInABlock:
		return nil, damaged("a page's deltas are in blocks of an impossible size")
	}
	inMiniblock := int(inBlock / miniblocks)
	for left := count - 1; left > 0 && !cutShort; {
		next() // the block's lowest delta
		widths := body[:min(int(miniblocks), len(body))]
		body = body[len(widths):]
		for _, width := range widths {
			if left > 0 { // a writer may leave out the padding of the last one
				body = body[min(inMiniblock*int(width)/8, len(body)):]
			}
			left -= inMiniblock
		}
	}
	if cutShort {
		return nil, damaged("a page's deltas are cut short")
	}
	return body, nil
}
