package suite

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/landfall/landfall/merge"
)

const (
	propertyTopic       = "Property"
	defaultPropertyRuns = 34
)

func propertyTests(firstSeed, runs int) topic {
	tests := topic{}
	for i := range cmp.Or(runs, defaultPropertyRuns) {
		seed := firstSeed + i
		tests[fmt.Sprintf("seed %d matches the model", seed)] = func(e env) { matchesModel(e, newHistory(seed)) }
	}
	return tests
}

// matchesModel compares the counts and the table with the model's after every load.
func matchesModel(e env, h history) {
	x, m := h.table(e), h.model(h.layout)
	story := []string{fmt.Sprintf("%s: %+v, %+v, on %v", h.name, x.opts.Mode, x.opts.Partition, x.opts.Schema.Names())}
	defer func() {
		if e.Failed() {
			e.Log(strings.Join(story, "\n"))
		}
	}()

	committed := map[int]counts{}
	for _, d := range h.deliveries {
		loadID, lines := fmt.Sprint("load-", d.number), inputLines(d.batch)
		story = append(story, fmt.Sprintf("%s: %q", loadID, lines))
		result := x.as(loadID).load(lines...)
		if original, replay := committed[d.number]; replay {
			result.replayed(original)
		} else if tracked, ok := m.(*historyModel); ok && tracked.refuses(d.batch) {
			result.failed(merge.ErrLateVersion)
		} else {
			committed[d.number] = m.apply(loadID, d.batch)
			result.committed(committed[d.number])
		}
		_, want := h.storedLines(m.rows())
		x.expectNamed(line(h.columns(), "_load_id"), want...)
	}

	if h.anyOrder && h.determined {
		story = append(story, "compared with all the changes in one batch")
		whole := h.model(h.layout)
		whole.apply("", h.changes)
		want, _ := h.storedLines(whole.rows())
		x.expectNamed(h.columns(), want...)
	}
}
