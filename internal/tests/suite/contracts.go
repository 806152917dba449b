package suite

import (
	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func contractTests() topic {
	return topic{
		"two runs race to add one column":           raceToAddDeclaredColumn,
		"types widen, and never narrow":             typesWiden,
		"a slow load does not narrow a wider rival": slowLoadDoesNotNarrow,
		"no option drops a column or changes a key": contractLimits,
	}
}

func (x target) allowing(contract typemap.Contract) target {
	return x.with(func(o *land.Options) { o.Contract = contract })
}

func raceToAddDeclaredColumn(e env) {
	x := e.plainTable()
	x.seed("1")
	x = x.reshaped("id:int64,note:string!", merge.Append{}).allowing(typemap.Contract{AddColumns: true})
	rival := intercept.On(intercept.First(intercept.Exec), intercept.Before(func(*intercept.Call) { x.seed("2|b") }))
	x.hooked(rival).seed("3|c")
	x.expectRows("1|NULL", "2|b", "3|c")
}

func typesWiden(e env) {
	narrow := e.table("n:int64,amount:decimal(4,2),code:string(2)", merge.Append{}).allowing(typemap.Contract{Widen: true})
	narrow.seed("1|99.99|ab")
	wide := narrow.reshaped("n:decimal(25,0),amount:decimal(12,2),code:string(5)", merge.Append{})
	wide.seed("1000000000000000000000000|1234.56|abcde")
	narrow.seed("2|0.01|c")
	wide.expectRows("1|99.99|ab", "1000000000000000000000000|1234.56|abcde", "2|0.01|c")

	lossy := wide.reshaped("n:float64,amount:decimal(13,1),code:string(5)", merge.Append{})
	expect(e, "differences", differingColumns(lossy.sync(e.unread())), []string{"n", "amount"})
}

func slowLoadDoesNotNarrow(e env) {
	x := e.table("amount:decimal(4,2)", merge.Append{}).allowing(typemap.Contract{Widen: true})
	x.seed("1.00")
	widest := x.reshaped("amount:decimal(20,2)", merge.Append{})
	x.reshaped("amount:decimal(6,2)", merge.Append{}).
		sync(slowly(sourceOf("1000.00"), func(watermark.Mark) { widest.seed("2.00") })).committed(counts{Inserted: 1})
	widest.allowing(typemap.Contract{}).seed("100000000.00")
}

func contractLimits(e env) {
	x := e.table("id:decimal(5,0),v:int64,note:string", byVersion()).allowing(typemap.Contract{AddColumns: true, Widen: true})
	x.seed("1|1|kept")
	fewer := x.reshaped("id:decimal(5,0),v:int64", byVersion())
	expect(e, "differences", differingColumns(fewer.sync(e.unread())), []string{"note"})
	expect(e, "differences", differingColumns(x.reshaped("id:decimal(9,0),v:int64,note:string", byVersion()).sync(e.unread())), []string{"id"})

	fewer.allowing(typemap.Contract{OtherColumns: true}).load("1|2", "2|1").committed(counts{Inserted: 1, Updated: 1})
	x.expectRows("1|2|kept", "2|1|NULL")
}
