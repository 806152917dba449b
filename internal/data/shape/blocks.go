package shape

import (
	"bytes"
	"slices"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

// PlainUntil returns where a run of a block's rows ends that need nothing of [Stager.Shape] but the
// added columns: they delete nothing, lack no required value, keep their whole key, and lie in the scope.
func (s *Stager) PlainUntil(b *block.Block, from, to int) int {
	for _, i := range s.required {
		if null := bytes.IndexByte(b.Vectors[i].Present[from:to], 0); null >= 0 {
			to = from + null
		}
	}
	if s.hardDelete >= 0 {
		if deleted := slices.Index(b.Vectors[s.hardDelete].Numbers[from:to], 1); deleted >= 0 {
			to = from + deleted
		}
	}
	for _, i := range s.keyInstants {
		to = b.Vectors[i].WholeMicrosecondsUntil(from, to)
	}
	return s.inScopeUntil(b, from, to)
}

// CountPlain is [Stager.Shape] and [Stager.Count] for the plain rows at the end of a block of the
// staging schema. Position is that of the first.
func (s *Stager) CountPlain(b *block.Block, from int, position int64) error {
	s.addColumns(b, from, position)
	s.summary.Rows += int64(b.Len - from)
	for n, i := range s.bounded {
		low, high := b.Vectors[i].Extremes(from, b.Len)
		s.bounds[n].Add(low)
		s.bounds[n].Add(high)
		if i == s.cursor {
			s.countOlderHashes(low)
		}
	}
	if s.partition < 0 {
		return nil
	}
	// Rows of one day, or of one hour, share a partition.
	v, hour := &b.Vectors[s.partition], int64(3600e6)
	if v.Column.Type.Kind == typemap.Date {
		hour = 1
	}
	for row, start, end := from, int64(0), int64(0); row < b.Len; row++ {
		if n := v.Numbers[row]; v.Present[row] == 1 {
			if start <= n && n < end {
				continue
			}
			start = n - (n%hour+hour)%hour
			end = start + hour
		}
		if err := s.countPartition(v.Value(row)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stager) addColumns(b *block.Block, from int, position int64) {
	added := b.Vectors[len(s.columns):]
	for i := range added {
		for v, row := &added[i], from; row < b.Len; row++ {
			switch v.Column.Type.Kind {
			case typemap.Bool: // no partial column is unchanged
				v.SetNumber(row, 0)
			case typemap.Int64:
				v.SetNumber(row, position+int64(row-from))
			default:
				v.SetNull(row)
			}
		}
	}
	if s.plan.Hashed {
		b.Complete = s.plan.hashBlock
	}
}

// hashBlock fills a block's hash columns. Many goroutines may run it at once.
func (p *Plan) hashBlock(rows *block.Block) {
	s := p.NewStager()
	width := len(p.Declared)
	var row typemap.Row
	for index := range rows.Len {
		row = row[:0]
		for i := range width {
			row = append(row, rows.Vectors[i].Peek(index))
		}
		row = s.appendHashes(row)
		for i := width; i < len(row); i++ {
			_ = rows.Vectors[i].Set(index, row[i]) // a hash fits
		}
	}
}
