package suite

import (
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func hashTests() topic {
	return topic{
		"a new column doubles no row that is read again":     addedColumnDoublesNothing,
		"rows that differ only in a new column are all kept": addedColumnTellsRowsApart,
		"one more of some identical rows lands once":         addedColumnCountsIdenticalRows,
		"rows from before each of two new columns are known": twoAddedColumns,
		"a load that lacks a hashed column is refused":       missingHashedColumn,
		"a slow load without the new column doubles nothing": slowLoadLacksAddedColumn,
	}
}

// hashed appends rows of "seq|a", which have no key.
func (e env) hashed(mode merge.Mode) target {
	return e.table("seq:int64,a:string", mode).following("seq").allowing(typemap.Contract{AddColumns: true, OtherColumns: true})
}

func (x target) withColumns(schema string) target { return x.reshaped(schema, x.opts.Mode) }

func addedColumnDoublesNothing(e env) {
	for _, mode := range []merge.Mode{merge.Append{}, merge.Raw{}} {
		x := e.hashed(mode)
		x.seed("1|x", "1|x", "1|NULL")
		x.expectRecorded("salt", false)
		x = x.withColumns("seq:int64,a:string,b:string")
		rows := []string{"1|x|p", "1|x|q", "1|NULL|NULL", "2|y|r"}
		x.load(rows...).committed(counts{Inserted: 1, Duplicate: 3})
		x.load(rows...).committed(counts{Duplicate: 4})
		x.expectRows("1|x|NULL", "1|x|NULL", "1|NULL|NULL", "2|y|r")
		x.expectRecorded("salt", true)
		x.expectFormat("3")
	}
}

func addedColumnTellsRowsApart(e env) {
	x := e.hashed(merge.Append{})
	x.seed("1|x")
	x = x.withColumns("seq:int64,a:string,b:string")
	x.seed("2|y|p", "2|y|NULL")
	x.load("2|y|q", "2|y|NULL").committed(counts{Inserted: 1, Duplicate: 1})
	x.expectRows("1|x|NULL", "2|y|p", "2|y|NULL", "2|y|q")
}

func addedColumnCountsIdenticalRows(e env) {
	x := e.hashed(merge.Append{})
	x.seed("1|x", "1|x")
	x = x.withColumns("seq:int64,a:string,b:string")
	x.load("1|x|p", "1|x|q", "1|x|r").committed(counts{Inserted: 1, Duplicate: 2})
	x.load("1|x|r", "1|x|q", "1|x|p").committed(counts{Duplicate: 3})
	x.load("1|x|p", "1|x|p", "1|x|q", "1|x|r").committed(counts{Inserted: 1, Duplicate: 3})
	x.expectNamed("seq|a", "1|x", "1|x", "1|x", "1|x")
}

func twoAddedColumns(e env) {
	x := e.hashed(merge.Append{})
	x.seed("1|x")
	x.withColumns("seq:int64,a:string,b:string").load("1|x|p", "1|x|p", "1|y|q").committed(counts{Inserted: 2, Duplicate: 1})
	x = x.withColumns("c:int64,seq:int64,b:string,a:string")
	rows := []string{"7|1|p|x", "8|1|p|x", "7|1|q|y", "7|1|r|y"}
	x.load(rows...).committed(counts{Inserted: 1, Duplicate: 3})
	x.load(rows...).committed(counts{Duplicate: 4})
	x.expectRows("NULL|1|NULL|x", "NULL|1|p|x", "NULL|1|q|y", "7|1|r|y")
}

func missingHashedColumn(e env) {
	x := e.hashed(merge.Append{})
	x.seed("1|x")
	wider := x.withColumns("seq:int64,a:string,b:string")
	wider.seed("2|y|p")
	wider.expectUnchangedBy(func() { x.expectRefusedFor("Hashed columns") })
}

func slowLoadLacksAddedColumn(e env) {
	x := e.hashed(merge.Append{})
	x.seed("1|x")
	wider := x.withColumns("seq:int64,a:string,b:string")
	e.expectChanged("Hashed columns", x.sync(slowly(sourceOf("2|y"), func(watermark.Mark) { wider.seed("2|y|p") })).failed().err)
	wider.expectRows("1|x|NULL", "2|y|p")
}
