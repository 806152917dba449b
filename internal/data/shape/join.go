package shape

import (
	"cmp"
	"slices"

	"github.com/landfall/landfall/internal/data/summary"
)

// JoinSummaries returns the summary of a batch whose rows several stagers have shared, or why the
// mode refuses it as a whole.
func (p *Plan) JoinSummaries(shares []*summary.Summary) (*summary.Summary, error) {
	whole := p.NewStager()
	sharesWithRows := 0
	sharesWithBound := map[string]int{} // by column
	for _, share := range shares {
		bounds, err := share.ParseBounds(p.Roles, p.Bounded)
		if err != nil {
			return nil, err
		}
		for _, r := range bounds {
			i := slices.IndexFunc(whole.bounds, func(own summary.Bound) bool { return own.Column.Name == r.Column.Name })
			whole.bounds[i].Add(r.Low)
			whole.bounds[i].Add(r.High)
			sharesWithBound[r.Column.Name]++
		}
		whole.summary.Add(share)
		if !share.IsEmpty() {
			sharesWithRows++
		}
	}
	// A share leaves out a bound that would make an unwieldy literal, so its rows may lie anywhere.
	whole.bounds = slices.DeleteFunc(whole.bounds, func(r summary.Bound) bool { return sharesWithBound[r.Column.Name] < sharesWithRows })
	joined, err := whole.Summary()
	return joined, cmp.Or(err, p.CheckPartitions(joined.Partitions))
}
