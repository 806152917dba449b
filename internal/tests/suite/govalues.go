package suite

import (
	"time"

	"cloud.google.com/go/civil"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

type goRow struct {
	ID     int64           `land:"id"`
	Amount decimal.Decimal `land:"amount,decimal(12,2)"`
	Count  *int64          `land:"n"`
	Note   *string         `land:"note"`
	Data   []byte          `land:"data"`
	Day    civil.Date      `land:"day"`
	At     time.Time       `land:"at"`
	Tags   []string        `land:"tags"`
}

func goValuesLand(e env) {
	x := e.table("id:int64,amount:decimal(12,2),n:int64,note:string,data:bytes,day:date,at:timestamp,tags:json", merge.Append{})
	table, err := land.NewTable[goRow](e.warehouse, x.name.String(), land.Options{Mode: x.opts.Mode})
	e.must(err)
	leapDay := civil.Date{Year: 2024, Month: time.February, Day: 29}
	e.outcome(table.Load(e.Context(), land.Rows(
		goRow{Day: leapDay},
		goRow{ID: 1, Count: new(int64(0)), Note: new(""), Data: []byte{}, Day: leapDay, Tags: []string{}},
		goRow{
			ID: 2, Amount: decimal.New(-1999, -2), Data: []byte{0xff}, Day: leapDay, Tags: []string{"a", "b"},
			At: time.Date(2024, time.January, 1, 1, 0, 0, 0, time.FixedZone("", 14*3600)),
		},
	), nil)).committed(counts{Inserted: 3})
	x.expectRows(
		"0|0.00|NULL|NULL|NULL|2024-02-29|0001-01-01T00:00:00Z|NULL",
		"1|0.00|0|||2024-02-29|0001-01-01T00:00:00Z|[]",
		`2|-19.99|NULL|NULL|/w==|2024-02-29|2023-12-31T11:00:00Z|["a","b"]`)
}
