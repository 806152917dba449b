package rowfeed

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/landfall/landfall/internal/data/block"
)

// Loops tells a table's loads which fields are missing from the sources that loops are reading into its structs.
// A struct has every column, so it cannot carry that itself. What is here can only keep a load from clearing a value.
type Loops struct {
	mu     sync.Mutex
	byLoop map[*loop][]int
	// missing has the places of the columns that any of the sources lacks. It is replaced when those change.
	missing atomic.Pointer[[]int]
}

// loop is one reading of a source, by anything but a load.
type loop struct {
	all *Loops
	// filled has the places of the columns that the caller has said it fills.
	filled, missing []int
}

// gives is told of each block before its rows.
func (l *loop) gives(rows *block.Block) {
	missing := rows.Missing
	if rows.Ignores {
		missing = rows.Lacking
	}
	l.lacks(slices.DeleteFunc(slices.Clone(missing), func(i int) bool { return slices.Contains(l.filled, i) }))
}

func (l *loop) lacks(positions []int) {
	if slices.Equal(positions, l.missing) {
		return
	}
	l.missing = positions
	all := l.all
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byLoop == nil {
		all.byLoop = map[*loop][]int{}
	}
	all.byLoop[l] = positions
	if len(positions) == 0 {
		delete(all.byLoop, l)
	}
	all.missing.Store(new(slices.Concat(slices.Collect(maps.Values(all.byLoop))...)))
}

// noteLoops is called before each struct that comes singly.
func (f *Feeder[T]) noteLoops() {
	if missing := f.Loops.missing.Load(); missing != f.missingInLoops {
		f.missingInLoops = missing
		f.Intake.NoteMissing(slices.Concat(f.missingInBlock, *missing))
	}
}
