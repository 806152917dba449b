package suite

import (
	"context"
	"iter"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func markTests() topic {
	return topic{
		"a batch commits only where every mark still is": marksAreCompared,
		"an undo and a restore take them back":           marksGoBack,
		"no rows commit without them":                    rowsNeedTheirMarks,
	}
}

type marks = map[string]watermark.Mark

// move takes one mark between two offsets, of which 0 is the start.
func move(name string, from, to int64) watermark.Moved {
	moved := watermark.Moved{From: marks{}, To: marks{name: watermark.Int(to)}}
	if from > 0 {
		moved.From[name] = watermark.Int(from)
	}
	return moved
}

func (x target) consume(moved watermark.Moved, lines ...string) outcome {
	x.Helper()
	return x.sync(sourceEndingIn(moved, lines...))
}

func (x target) expectMarks(want marks) {
	x.Helper()
	got, err := x.open().Marks(x.ctx)
	x.must(err)
	expect(x.env, "marks", got, want)
}

func marksAreCompared(e env) {
	x := e.plainTable()
	both := watermark.Moved{To: marks{"p0": watermark.Int(2), "p1": watermark.Int(1)}}
	x.as("late").stage(sourceEndingIn(both, "1", "2", "11")).staged(3)
	x.sync(slowly(sourceEndingIn(move("p1", 0, 1), "11"), func(watermark.Mark) {
		x.consume(move("p2", 0, 1), "21").committed(counts{Inserted: 1})
	})).committed(counts{Inserted: 1})
	x.as("late").loadStaged().failed(land.ErrConflict).saying(`"p1" is at int:1`)
	x.consume(move("p1", 2, 3), "13").failed(land.ErrConflict)
	x.consume(move("p1", 1, 2), "12").committed(counts{Inserted: 1})
	x.by("other").consume(move("p1", 0, 7)).committed(counts{})
	x.expectMarks(marks{"p1": watermark.Int(2), "p2": watermark.Int(1)})
	x.expectRows("11", "12", "21")
	x.expectFormat("3")
	x.did(x.admin().SetMark(x.ctx, "p2", watermark.Mark{}))
	x.expectMarks(marks{"p1": watermark.Int(2)})
}

func marksGoBack(e env) {
	x := e.plainTable()
	x.as("a").consume(move("p0", 0, 1), "1").committed(counts{Inserted: 1})
	restore := x.backUp()
	x.consume(move("p0", 1, 2), "2").committed(counts{Inserted: 1})
	x.as("b").consume(move("p1", 0, 1), "11").committed(counts{Inserted: 1})
	x.did(x.admin().Undo(x.ctx, "b"))
	x.expectMarks(marks{"p0": watermark.Int(2)})
	x.consume(move("p0", 2, 3), "3").committed(counts{Inserted: 1})
	restore()
	x.expectMarks(marks{"p0": watermark.Int(1)})
	x.consume(move("p0", 1, 2), "2").committed(counts{Inserted: 1})
	x.did(x.admin().Undo(x.ctx, "a"))
	x.expectMarks(marks{"p0": watermark.Int(2)})
}

func rowsNeedTheirMarks(e env) {
	x := e.plainTable().with(func(o *land.Options) { o.Checkpoint.Rows = 2 })
	x.sync(script("1", move("p", 0, 1), "2", "3", move("p", 1, 3), "4")).after(counts{Inserted: 3}).failed().saying("after its last")
	x.sync(script("4", move("p", 3, 4), "9", move("p", 8, 9))).failed(land.ErrConflict)
	x.sync(script("4", move("p", 3, 4), watermark.Reached{Mark: watermark.Int(1)})).failed().saying("no watermark.Reached")
	x.consume(move("p", 3, 2)).failed().saying("would go back")
	x.expectMarks(marks{"p": watermark.Int(3)})
	x.expectRows("1", "2", "3")
}

// script yields each line and error, and runs each function in its turn.
func script(steps ...any) source {
	return func(ctx context.Context, _ watermark.Mark) iter.Seq2[typemap.Row, error] {
		return func(yield func(typemap.Row, error) bool) {
			for i, more := 0, true; more && i < len(steps); i++ {
				switch step := steps[i].(type) {
				case string:
					more = yield(parseRow(step), nil)
				case error:
					more = yield(nil, step)
				case func(context.Context):
					step(ctx)
				}
			}
		}
	}
}
