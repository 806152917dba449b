package parquetwrite

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/s2"
)

// compressor returns a page in Snappy's format, in dst if there is room.
type compressor func(dst, page []byte) []byte

// snappyEncoders lists the quickest first.
func snappyEncoders() [3]compressor { return [...]compressor{wordSnappy, quickSnappy, thoroughSnappy} }

func quickSnappy(dst, page []byte) []byte { return s2.EncodeSnappy(dst[:cap(dst)], page) }

func thoroughSnappy(dst, page []byte) []byte { return s2.EncodeSnappyBetter(dst[:cap(dst)], page) }

// wordSnappy is for a page that ends in 64-bit numbers that are small or near their neighbours, as amounts, IDs and
// timestamps are. It copies each one's high bytes from a recent one that differs only in its two lowest, or else from
// the one before. A general encoder takes several times as long, and finds few other matches.
func wordSnappy(dst, page []byte) []byte {
	const word, shortestCopy, farthest = 8, 4, 2047
	var recent [256]int
	dst = binary.AppendUvarint(slices.Grow(dst[:0], s2.MaxEncodedLen(len(page))+len(page)/4+2*word), uint64(len(page)))
	written := 0
	for at := len(page)%word + word; at < len(page); at += word {
		value := binary.LittleEndian.Uint64(page[at:])
		from := recent[byte(value>>16)]
		if recent[byte(value>>16)] = at; at-from > farthest || (value^binary.LittleEndian.Uint64(page[from:]))>>16 != 0 {
			from = at - word
		}
		same := min(bits.LeadingZeros64(value^binary.LittleEndian.Uint64(page[from:]))/8, word-1)
		if same < shortestCopy {
			continue
		}
		if low := word - same; written < at {
			dst = appendLiteral(dst, page[written:at+low])
		} else { // as above, with no call to copy a few bytes
			dst = binary.LittleEndian.AppendUint64(dst, value<<8|uint64(low-1)<<2)[:len(dst)+1+low]
		}
		const copyTag = 1
		dst, written = append(dst, byte((at-from)>>8<<5|(same-shortestCopy)<<2|copyTag), byte(at-from)), at+word
	}
	return appendLiteral(dst, page[written:])
}

func appendLiteral(dst, literal []byte) []byte {
	const longestInTag, fourLengthBytes = 60, 63
	switch n := len(literal); {
	case n == 0:
	case n <= longestInTag:
		dst = append(dst, byte(n-1)<<2)
	default:
		dst = binary.LittleEndian.AppendUint32(append(dst, fourLengthBytes<<2), uint32(n-1))
	}
	return append(dst, literal...)
}
