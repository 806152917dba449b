package parquetwrite

import (
	"math"
	"sync/atomic"
)

// pagesPerTrial is how often a column's habits are put to the test.
const pagesPerTrial = 128

// habit is what has paid for a column's earlier pages. It bears only on size and speed.
type habit struct {
	pages atomic.Int64
	// varied is true if the values were too many for a dictionary.
	varied atomic.Bool
	// encoder is the place in snappyEncoders of the one to use.
	encoder atomic.Int32
}

func (h *habit) nextIsTrial() bool { return h.pages.Add(1)%pagesPerTrial == 1 }

func (h *habit) compressor(trial bool) compressor {
	if trial {
		return h.tryAll
	}
	return snappyEncoders()[h.encoder.Load()]
}

// tryAll takes a slower encoder only where it saves enough over the quicker ones: a twelfth, or for the slowest a seventh.
func (h *habit) tryAll(dst, page []byte) []byte {
	chosen, least := 0, math.MaxInt
	for i, compress := range snappyEncoders() {
		if dst = compress(dst, page); least-len(dst) > least/[...]int{2, 12, 7}[i] {
			chosen = i
		}
		least = min(least, len(dst))
	}
	h.encoder.Store(int32(chosen))
	return dst
}
