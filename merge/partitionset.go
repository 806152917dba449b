package merge

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/landfall/landfall/typemap"
)

// maxTrackedSpans bounds a set's memory. It is above every warehouse's limit on
// partitions, so a set is exact wherever it is counted.
const maxTrackedSpans = 10_000

// span is a run of whole partitions, in seconds since 1970, without its end.
type span struct {
	From  int64 `json:"from"`
	Until int64 `json:"until"`
}

// partitionSet is a set of partitions. Its spans are sorted and do not touch.
type partitionSet struct {
	Spans []span `json:"spans,omitzero"`
	Null  bool   `json:"null,omitzero"`
}

// add adds the partition of a value, and reports whether it is new.
func (p *partitionSet) add(unit Unit, v typemap.Value) bool {
	if v.IsNull() {
		added := !p.Null
		p.Null = true
		return added
	}
	t := v.Time()
	if p.covers(span{From: t.Unix(), Until: t.Unix() + 1}) {
		return false
	}
	p.addRange(unit, v, v)
	return true
}

// addRange adds the partitions from that of low to that of high.
func (p *partitionSet) addRange(unit Unit, low, high typemap.Value) {
	p.addSpan(span{From: unit.start(low.Time(), 0).Unix(), Until: unit.start(high.Time(), 1).Unix()})
}

func (p *partitionSet) addSpan(s span) {
	first := sort.Search(len(p.Spans), func(i int) bool { return p.Spans[i].Until >= s.From })
	last := first
	for ; last < len(p.Spans) && p.Spans[last].From <= s.Until; last++ {
		s = span{From: min(s.From, p.Spans[last].From), Until: max(s.Until, p.Spans[last].Until)}
	}
	p.Spans = slices.Replace(p.Spans, first, last, s)
	if len(p.Spans) > maxTrackedSpans {
		p.Spans = coarsened(p.Spans, maxTrackedSpans/2)
	}
}

func (p partitionSet) covers(s span) bool {
	i := sort.Search(len(p.Spans), func(i int) bool { return p.Spans[i].Until > s.From })
	return i < len(p.Spans) && p.Spans[i].From <= s.From && s.Until <= p.Spans[i].Until
}

func (p partitionSet) contains(other partitionSet) bool {
	return (p.Null || !other.Null) && !slices.ContainsFunc(other.Spans, func(s span) bool { return !p.covers(s) })
}

func (p partitionSet) union(other partitionSet) partitionSet {
	both := partitionSet{Spans: slices.Clone(p.Spans), Null: p.Null || other.Null}
	for _, s := range other.Spans {
		both.addSpan(s)
	}
	return both
}

func (p partitionSet) count(unit Unit) (n int64) {
	for _, s := range p.Spans {
		from, until := time.Unix(s.From, 0).UTC(), time.Unix(s.Until, 0).UTC()
		switch years := until.Year() - from.Year(); unit {
		case Hour:
			n += (s.Until - s.From) / 3600
		case Month:
			n += int64(12*years) + int64(until.Month()-from.Month())
		case Year:
			n += int64(years)
		default:
			n += (s.Until - s.From) / (24 * 3600)
		}
	}
	if p.Null {
		n++
	}
	return n
}

// coarsened returns at most limit spans that cover the given ones, by closing
// the narrowest gaps.
func coarsened(spans []span, limit int) []span {
	if len(spans) <= limit {
		return spans
	}
	gapBefore := func(i int) int64 { return spans[i].From - spans[i-1].Until }
	starts := make([]int, len(spans)-1)
	for i := range starts {
		starts[i] = i + 1
	}
	slices.SortStableFunc(starts, func(a, b int) int { return cmp.Compare(gapBefore(b), gapBefore(a)) })
	starts = append(starts[:limit-1], 0, len(spans))
	slices.Sort(starts)
	joined := make([]span, limit)
	for i := range joined {
		joined[i] = span{From: spans[starts[i]].From, Until: spans[starts[i+1]-1].Until}
	}
	return joined
}
