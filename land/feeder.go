package land

import (
	"errors"

	"github.com/landfall/landfall/internal/engine/rowfeed"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// errFinished stops the extraction of a load that another attempt has committed.
var errFinished = errors.New("the load has committed")

// rowTaker is a loader as a [rowfeed.Taker].
type rowTaker struct{ l *loader }

func (t rowTaker) Add(row typemap.Row, err error) error { return t.l.add(row, err) }
func (t rowTaker) Reached(mark watermark.Mark) error    { return t.l.reached(mark) }
func (t rowTaker) Moved(moved watermark.Moved) error    { return t.l.moved(moved) }
func (t rowTaker) Progress()                            { t.l.report(PhaseStage) }

func (l *loader) feedConfig() rowfeed.Config {
	info := l.target.Info // a stream's committer may read it anew
	c := rowfeed.Config{Context: l.ctx, Intake: l.intake, Taker: rowTaker{l}, Lacks: func(positions []int) { l.warnOfLacking(info, positions) }}
	if s := l.stream; s != nil {
		c.Sharing = rowfeed.Sharing{Guard: s.pass, SourceFailed: func() { s.sourceFailed = true }, Stream: true}
	}
	if l.correction != nil {
		c.CheckRow = l.correction.checkRow
	}
	return c
}
