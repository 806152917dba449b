package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/landfall/landfall/merge"
)

// Symptom is a kind of [Finding].
type Symptom string

// The symptoms, the most urgent first.
const (
	// LoadFailed means that the table's last attempt did not commit.
	LoadFailed Symptom = "failed"
	// Overdue means that the table has gone without a load for longer than its Freshness.
	Overdue Symptom = "overdue"
	// StoppedPruning means that a load had no partition filter, or a far wider one, unlike those before.
	StoppedPruning Symptom = "stopped pruning"
	// CostJump means that a load cost far more for each row than the table's median.
	CostJump Symptom = "cost jump"
	// VolumeDrop means that a load read far fewer rows than the table's median.
	VolumeDrop Symptom = "volume drop"
)

// Finding is something in a table's history that needs a look.
type Finding struct {
	Symptom Symptom `json:"symptom"`
	Table   string  `json:"table"`
	// LoadID and At are those of the latest load that shows it.
	LoadID string    `json:"load_id"`
	At     time.Time `json:"at"`
	Detail string    `json:"detail"`
}

// FindOptions tunes [Find]. Nil gives the defaults.
type FindOptions struct {
	// Now defaults to the present.
	Now time.Time
	// Recent is how far back loads are judged, beside each table's last. The default is a day.
	Recent time.Duration
	// Factor is how many times above or below its median a figure must be. The default is 2.5.
	Factor float64
}

const (
	// A load is compared with this many before it.
	minBaseline, maxBaseline = 3, 30
	// minVolume is the median below which a drop is chance.
	minVolume = 20
	// widening is how many times the usual partitions count as no pruning.
	widening = 10
)

// Find judges each feed of each table against its own history. It gives at most one finding
// for each of those and each symptom.
func Find(loads []Load, opts *FindOptions) (found []Finding) {
	o := *cmp.Or(opts, &FindOptions{})
	o.Now, o.Recent, o.Factor = cmp.Or(o.Now, time.Now()), cmp.Or(o.Recent, 24*time.Hour), cmp.Or(o.Factor, 2.5)
	byFeed := map[string][]Load{}
	for _, l := range slices.SortedFunc(slices.Values(loads), byStart) {
		if l.Kind == merge.KindLoad || l.Kind == merge.KindCheckpoint {
			feed := l.Table + "\x00" + l.Feed()
			byFeed[feed] = append(byFeed[feed], l)
		}
	}
	for _, rule := range []struct {
		symptom Symptom
		judge   func(attempts []Load) (Load, string)
	}{
		{LoadFailed, failed}, {Overdue, o.overdue}, {StoppedPruning, o.compared(stoppedPruning)},
		{CostJump, o.compared(o.costJump)}, {VolumeDrop, o.compared(o.volumeDrop)},
	} {
		for _, feed := range slices.Sorted(maps.Keys(byFeed)) {
			if l, detail := rule.judge(byFeed[feed]); detail != "" {
				found = append(found, Finding{Symptom: rule.symptom, Table: l.Table, LoadID: l.LoadID, At: l.Started, Detail: detail})
			}
		}
	}
	return found
}

func committed(attempts []Load) []Load {
	return slices.DeleteFunc(slices.Clone(attempts), func(l Load) bool { return l.Outcome != Committed })
}

// regular leaves out backfills, which say nothing of whether a pipeline runs, unless there is nothing else.
func regular(attempts []Load) []Load {
	if others := slices.DeleteFunc(slices.Clone(attempts), func(l Load) bool { return l.Backfill }); len(others) > 0 {
		return others
	}
	return attempts
}

func failed(attempts []Load) (Load, string) {
	for _, some := range [][]Load{regular(attempts), attempts} {
		if last := some[len(some)-1]; last.Outcome == Failed || last.Outcome == Unknown {
			return last, cmp.Or(last.Error, string(last.Outcome))
		}
	}
	return Load{}, ""
}

func (o FindOptions) overdue(attempts []Load) (Load, string) {
	attempts = regular(attempts)
	limit, last := attempts[len(attempts)-1].Freshness, attempts[0]
	if loads := committed(attempts); len(loads) > 0 {
		last = loads[len(loads)-1]
	}
	age := o.Now.Sub(last.Started.Add(last.Duration))
	if limit == 0 || age <= limit {
		return last, ""
	}
	return last, fmt.Sprintf("no load for %.1f hours, and the limit is %.4g hours", age.Hours(), limit.Hours())
}

// compared judges each recent load against those before it, the newest first.
func (o FindOptions) compared(judge func(l Load, before []Load) string) func([]Load) (Load, string) {
	return func(attempts []Load) (Load, string) {
		loads := committed(attempts)
		for i, l := range slices.Backward(loads) {
			if i == 0 || i < len(loads)-1 && o.Now.Sub(l.Started) > o.Recent {
				break
			}
			if detail := judge(l, loads[max(0, i-maxBaseline):i]); detail != "" {
				return l, detail
			}
		}
		return Load{}, ""
	}
}

// median is over the loads that have the figure. It is zero if too few do.
func median(loads []Load, figure func(Load) (float64, bool)) float64 {
	var values []float64
	for _, l := range loads {
		if value, ok := figure(l); ok {
			values = append(values, value)
		}
	}
	if len(values) < minBaseline {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func stoppedPruning(l Load, before []Load) string {
	usual := median(before, func(l Load) (float64, bool) { return float64(l.Partitions), l.Partitions > 0 })
	switch {
	case l.Unpruned && slices.ContainsFunc(before, func(l Load) bool { return l.Partitions > 0 }):
		return "it ran with no partition filter, and earlier loads had one"
	case usual > 0 && float64(l.Partitions) > widening*usual:
		return fmt.Sprintf("its filter admitted %d partitions, and the median is %.0f", l.Partitions, usual)
	}
	return ""
}

func (o FindOptions) costJump(l Load, before []Load) string {
	for _, measure := range []struct {
		of    func(Cost) float64
		spell func(float64) string
	}{
		{func(c Cost) float64 { return float64(c.BytesScanned) }, func(n float64) string { return humanize.IBytes(uint64(n)) + " scanned" }},
		{Cost.credits, func(n float64) string { return fmt.Sprintf("about %.3g credits", n) }},
	} {
		total := func(l Load) (float64, bool) { return measure.of(l.Cost()), l.Read > 0 && l.Cost().Known }
		perRow := func(l Load) (float64, bool) {
			cost, known := total(l)
			return cost / float64(max(l.Read, 1)), known
		}
		cost, _ := total(l)
		own, _ := perRow(l)
		// A small batch costs more for each row at the same total, which is no jump.
		if usual := median(before, perRow); usual > 0 && own >= o.Factor*usual && cost >= 1.5*median(before, total) {
			return fmt.Sprintf("%s for %s rows: %.1f times the median for each row", measure.spell(cost), humanize.Comma(l.Read), own/usual)
		}
	}
	return ""
}

func (o FindOptions) volumeDrop(l Load, before []Load) string {
	usual := median(before, func(l Load) (float64, bool) { return float64(l.Read), true })
	if usual < minVolume || float64(l.Read)*o.Factor > usual {
		return ""
	}
	return fmt.Sprintf("%s rows, and the median is %s", humanize.Comma(l.Read), humanize.Comma(int64(usual)))
}

func byStart(a, b Load) int {
	return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Attempt, b.Attempt))
}
