package life

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// ending is how a step ended.
type ending int

const (
	ran ending = iota
	refused
	crashed
)

// aside starts the name of a count that is no step of its own.
const aside = "also: "

// Tally counts steps by their name and ending. Its zero value is ready, and lives can share it.
type Tally struct {
	mu     sync.Mutex
	counts map[string][3]int
}

func (t *Tally) add(name string, end ending) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string][3]int{}
	}
	counts := t.counts[name]
	counts[end]++
	t.counts[name] = counts
}

// Totals returns how many steps there were, and how many of them were refused.
func (t *Tally) Totals() (steps, refusals int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for name, n := range t.counts {
		if !strings.HasPrefix(name, aside) {
			steps, refusals = steps+n[ran]+n[refused]+n[crashed], refusals+n[refused]
		}
	}
	return steps, refusals
}

// String returns a table with a line for each kind of step.
func (t *Tally) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := []string{fmt.Sprintf("%-34s %7s %7s %7s", "step", "ran", "refused", "crashed")}
	for _, name := range slices.Sorted(maps.Keys(t.counts)) {
		n := t.counts[name]
		lines = append(lines, fmt.Sprintf("%-34s %7d %7d %7d", name, n[ran], n[refused], n[crashed]))
	}
	return strings.Join(lines, "\n")
}
