package suite

import (
	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func guardTests() topic {
	return topic{
		"a target that holds a key twice is refused":      doubledKeyIsRefused,
		"an outside write trips the assertion":            outsideWriteIsNoticed,
		"a wrong count in any statement rolls all back":   wrongCountRollsBack,
		"an error in the last statement rolls all back":   lastStatementFails,
		"a dropped target is not silently started afresh": droppedTarget,
	}
}

func doubledKeyIsRefused(e env) {
	x := e.versionedTable()
	x.seed("1|1|a")
	x.insertDirectly("1|2|b")
	x.load("1|3|c", "2|1|d").failed(merge.ErrDuplicateKeys)
	x.expectRows("1|1|a", "1|2|b")
}

func outsideWriteIsNoticed(e env) {
	x := e.versionedTable()
	outsider := onFirstCommit(intercept.Before(func(*intercept.Call) { x.insertDirectly("1|9|theirs") }))
	x.hooked(outsider).load("1|5|ours", "2|5|ours").committed(counts{Inserted: 1, Stale: 1})
	x.expectRows("1|9|theirs", "2|5|ours")
}

// expectUndone checks that no part of a spoiled drill is left, by running it again.
func (d drill) expectUndone(x target) {
	x.Helper()
	x.expectRows(d.before...)
	x.expectWatermark(watermark.Mark{})
	x.sync(d.source()).committed(d.counts)
	x.expectRows(d.after...)
}

func onStep(step string, change func(*merge.Statement)) intercept.Hook {
	return intercept.On(intercept.Step(step), intercept.Before(func(c *intercept.Call) { change(c.Statement(step)) }))
}

func wrongCountRollsBack(e env) {
	d := laterUpsert()
	x := d.prepare(e).as("miscounted")
	for _, step := range []string{merge.StepHead, merge.StepApply, merge.StepTombstones} {
		for _, by := range []int64{-1, 1} {
			miscount := onStep(step, func(s *merge.Statement) { s.Affects += by })
			result := x.trying(1).hooked(miscount).sync(d.source()).failed(driver.ErrRolledBack)
			expect(e, "step of the mismatch", causeOf[*driver.MismatchError](result).Step, step)
		}
	}
	d.expectUndone(x)
}

func lastStatementFails(e env) {
	d := laterUpsert()
	x := d.prepare(e).as("broken")
	x.hooked(onStep(merge.StepEntry, func(s *merge.Statement) { s.SQL = x.failingUpdate() })).sync(d.source()).failed()
	d.expectUndone(x)
}

// failingUpdate parses in every dialect, and fails when its turn comes.
func (x target) failingUpdate() string {
	return "UPDATE " + x.quote(x.name) + " SET no_such_column = 1 WHERE TRUE"
}

func droppedTarget(e env) {
	x := e.plainTable()
	x.as("first").seed("1")
	e.drop(x.name)
	x.as("first").sync(e.unread()).failed(land.ErrTargetLost)
	x.sync(e.unread()).failed(land.ErrTargetLost)
	x.expectNoTable(x.name)
}
