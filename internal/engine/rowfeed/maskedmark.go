package rowfeed

import (
	"fmt"
	"strconv"

	"github.com/landfall/landfall/watermark"
)

// checkMasked refuses a position that is a hashed value of the row before it. A seed's is stored encrypted, but a watermark is for all to read.
func (f *Feeder[T]) checkMasked(mark watermark.Mark) error {
	in := f.Intake
	if in.Seed != nil || in.Shard != nil || in.Opts.Spec.PerLoad.Backfill {
		return nil
	}
	text := mark.Token()
	if mark.Kind() == watermark.KindInt {
		text = strconv.FormatInt(mark.Int(), 10)
	}
	last := f.values
	if f.asRows != nil && len(last) == 0 {
		last = f.asRows.values
	}
	if column := in.Opts.Rules.HashedColumnWith(last, text); column != "" {
		return fmt.Errorf("the source's position is a value of the hashed column %q, and the watermark would hold it in clear: "+
			"report another position, such as a time", column)
	}
	return nil
}
