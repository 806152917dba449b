package reconcile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/message/termtext"
)

// String lists the days and keys that differ.
func (r Report) String() string {
	var rows int64
	lines := [][]string{{"Where", "What", "Left", "Right"}}
	for _, d := range r.Days {
		rows += d.Left.Rows
		day := map[bool]string{false: d.Date.String(), true: "no day"}[d.Date.IsZero()]
		if d.Left.Rows != d.Right.Rows {
			lines = append(lines, []string{day, "rows", fmt.Sprint(d.Left.Rows), fmt.Sprint(d.Right.Rows)})
		}
		names := slices.AppendSeq(slices.Collect(maps.Keys(d.Left.Sums)), maps.Keys(d.Right.Sums))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			if left, right := d.Left.Sums[name], d.Right.Sums[name]; !left.Equal(right) {
				lines = append(lines, []string{day, "sum of " + name, left.String(), right.String()})
			}
		}
	}
	if r.Equal() {
		return fmt.Sprintf("No difference in %d rows.\n", rows)
	}
	for _, d := range r.Differences {
		key := "key " + strings.Join(d.Key, ", ")
		if d.Columns == nil {
			lines = append(lines, []string{key, "rows", fmt.Sprint(d.Rows.Left), fmt.Sprint(d.Rows.Right)})
		}
		for _, name := range slices.Sorted(maps.Keys(d.Columns)) {
			lines = append(lines, []string{key, name, d.Columns[name].Left, d.Columns[name].Right})
		}
	}
	if unlisted := r.DifferentKeys - int64(len(r.Differences)); unlisted > 0 {
		lines = append(lines, []string{fmt.Sprintf("%d more keys differ", unlisted)})
	}
	return termtext.Table(lines...)
}
