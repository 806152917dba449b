package summary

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

// Unit is the span of one partition, in UTC. It has the values of merge.Unit.
type Unit string

// The units.
const (
	Hour  Unit = "hour"
	Day   Unit = "day"
	Month Unit = "month"
	Year  Unit = "year"
)

// Start returns the start of the partition that is offset units from t's.
func (u Unit) Start(t time.Time, offset int) time.Time {
	t = t.UTC()
	year, month, day := t.Date()
	switch u {
	case Hour:
		return time.Date(year, month, day, t.Hour()+offset, 0, 0, 0, time.UTC)
	case Month:
		return time.Date(year, month+time.Month(offset), 1, 0, 0, 0, 0, time.UTC)
	case Year:
		return time.Date(year+offset, 1, 1, 0, 0, 0, 0, time.UTC)
	default:
		return time.Date(year, month, day+offset, 0, 0, 0, 0, time.UTC)
	}
}

// Span is a run of whole partitions, in seconds since 1970, without its end.
type Span struct {
	From  int64 `json:"from"`
	Until int64 `json:"until"`
}

// Partitions is a set of partitions. Its spans are sorted and do not touch.
type Partitions struct {
	Spans []Span `json:"spans,omitzero"`
	Null  bool   `json:"null,omitzero"`
}

// Add adds the partition of a value, and reports whether it is new.
func (p *Partitions) Add(unit Unit, v typemap.Value) bool {
	if v.IsNull() {
		added := !p.Null
		p.Null = true
		return added
	}
	t := v.Time()
	if p.covers(Span{From: t.Unix(), Until: t.Unix() + 1}) {
		return false
	}
	p.AddRange(unit, v, v)
	return true
}

// AddRange adds the partitions from that of low to that of high.
func (p *Partitions) AddRange(unit Unit, low, high typemap.Value) {
	p.addSpan(Span{From: unit.Start(low.Time(), 0).Unix(), Until: unit.Start(high.Time(), 1).Unix()})
}

func (p *Partitions) addSpan(s Span) {
	first := sort.Search(len(p.Spans), func(i int) bool { return p.Spans[i].Until >= s.From })
	last := first
	for ; last < len(p.Spans) && p.Spans[last].From <= s.Until; last++ {
		s = Span{From: min(s.From, p.Spans[last].From), Until: max(s.Until, p.Spans[last].Until)}
	}
	p.Spans = slices.Replace(p.Spans, first, last, s)
	if len(p.Spans) > maxTrackedSpans {
		p.Spans = Coarsened(p.Spans, maxTrackedSpans/2)
	}
}

func (p Partitions) covers(s Span) bool {
	i := sort.Search(len(p.Spans), func(i int) bool { return p.Spans[i].Until > s.From })
	return i < len(p.Spans) && p.Spans[i].From <= s.From && s.Until <= p.Spans[i].Until
}

// Contains reports whether the set has every partition of another.
func (p Partitions) Contains(other Partitions) bool {
	return (p.Null || !other.Null) && !slices.ContainsFunc(other.Spans, func(s Span) bool { return !p.covers(s) })
}

// Union returns the partitions that are in either set.
func (p Partitions) Union(other Partitions) Partitions {
	both := Partitions{Spans: slices.Clone(p.Spans), Null: p.Null || other.Null}
	for _, s := range other.Spans {
		both.addSpan(s)
	}
	return both
}

// Count returns the number of partitions.
func (p Partitions) Count(unit Unit) (n int64) {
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

// Coarsened returns at most limit spans that cover the given ones, by closing
// the narrowest gaps.
func Coarsened(spans []Span, limit int) []Span {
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
	joined := make([]Span, limit)
	for i := range joined {
		joined[i] = Span{From: spans[starts[i]].From, Until: spans[starts[i+1]-1].Until}
	}
	return joined
}
