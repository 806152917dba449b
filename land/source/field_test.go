package source_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/civil"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
)

func firstRow(text string, opts source.Options) typemap.Row {
	for row, err := range source.Read(strings.NewReader(text), nil, &opts) {
		return must(row, err)
	}
	return nil
}

func got[T any](row typemap.Row, name string) string {
	value, err := source.NewField[T](name).Get(row)
	if bad, ok := errors.AsType[*typemap.RowError](err); ok {
		return fmt.Sprint("bad ", bad.Code, " on line ", bad.Line, " ", strings.Contains(bad.Error(), "secret"))
	}
	return fmt.Sprint(must(value, err))
}

func TestAFieldIsReadAsTheFileWritesIt(t *testing.T) {
	german := source.Options{Format: source.CSV, DecimalMark: ',', GroupMark: '.', DateLayout: "02.01.2006", Nulls: []string{"-"}}
	csv := firstRow("Zip;Amount;Day;None;Key\n00501;1.234,50;04.03.2026;-;secret", german)
	object := firstRow(`{"big":9007199254740993,"ship":{"city":"Bonn"}}`, source.Options{Format: source.JSON})
	for i, c := range [][2]string{
		{got[string](csv, "zip"), "00501"},
		{got[decimal.Decimal](csv, "amount"), "1234.5"},
		{got[civil.Date](csv, "day"), "2026-03-04"},
		{got[*int64](csv, "none"), "<nil>"},
		{got[*string](csv, "missing"), "<nil>"},
		{got[string](csv, "none"), "bad null on line 2 false"},
		{got[int64](csv, "amount"), "bad value on line 2 false"},
		{got[int8](csv, "zip"), "bad value on line 2 false"},
		{got[int64](csv, "key"), "bad value on line 2 false"},
		{got[int64](object, "BIG"), "9007199254740993"},
		{got[float64](object, "big"), "bad value on line 1 false"},
		{got[map[string]string](object, "ship"), "map[city:Bonn]"},
		{got[*string](firstRow("a,b\nsecret", source.Options{Format: source.CSV}), "a"), "bad malformed on line 2 false"},
		{got[*string](firstRow(`{"a":"secret"} x`, source.Options{Format: source.JSON}), "a"), "bad malformed on line 1 false"},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d gave %s, want %s", i, c[0], c[1])
		}
	}
	if _, err := source.NewField[int64]("a").Get(typemap.Row{typemap.Int64Value(1)}); err == nil || !strings.Contains(err.Error(), "nil schema") {
		t.Errorf("a row of values gave %v", err)
	}
	if _, err := source.NewField[chan int]("zip").Get(csv); err == nil {
		t.Error("a channel was read")
	}
}

func TestAFieldThatIsSetReadsBack(t *testing.T) {
	for _, c := range []struct {
		text string
		opts source.Options
	}{
		{"a,b\n\"x,\"\"y\",2", source.Options{Format: source.CSV, Nulls: []string{"N/A"}}},
		{"a; b; c\r\"x,\"\"y\"; 2\r", source.Options{Format: source.CSV, DecimalMark: ',', DateLayout: "02.01.2006", Ragged: true}},
		{"a,b\n\"x,\\\"y\",2", source.Options{Format: source.CSV, DecimalMark: ',', BackslashEscapes: true}},
		{`{"a":"x,\"y", "b":2}`, source.Options{Format: source.JSON, DateLayout: "02.01.2006"}},
	} {
		first := firstRow(c.text, c.opts)
		for _, text := range []string{"", " ", "N/A", "a,b;c", "\"\\\"\\", "1\r2\n3"} {
			row := must(source.NewField[string]("new").Set(first, text))
			row = must(source.NewField[decimal.Decimal]("B").Set(row, decimal.New(-15, -1)))
			row = must(source.NewField[civil.Date]("day").Set(row, civil.Date{Year: 2026, Month: 3, Day: 4}))
			all := []string{got[string](row, "a"), got[float64](row, "b"), got[string](row, "new"), got[civil.Date](row, "day"), got[int](first, "b")}
			if want := `x,"y|-1.5|` + text + "|2026-03-04|2"; strings.Join(all, "|") != want {
				t.Errorf("%q with %q gave %q", c.text, text, all)
			}
		}
	}
}

func TestAFieldIsNotSetToWhatWouldReadAsAnotherValue(t *testing.T) {
	row := firstRow("a\n1", source.Options{Format: source.CSV, TimestampLayout: "02.01.2006 15:04", Nulls: []string{"-1"}})
	marked := source.Options{Format: source.CSV, DecimalMark: ',', GroupMark: '.', DateLayout: "2006-02-01"}
	cell := firstRow("a\n1", marked)
	marked.Format = source.JSON
	object := firstRow("{}", marked)
	amount, day := decimal.New(1234, -3), civil.Date{Year: 2026, Month: 3, Day: 4}
	bare := must(source.NewField[json.RawMessage]("v").Set(cell, json.RawMessage("[1.234]")))
	text := must(source.NewField[*string]("v").Set(object, new("1.234")))
	if all := got[[]float64](bare, "v") + got[int](text, "v"); all != "[1.234]1234" {
		t.Errorf("the ways out gave %s", all)
	}
	errorOf := func(_ typemap.Row, err error) error { return err }
	for name, err := range map[string]error{
		"seconds":     errorOf(source.NewField[time.Time]("at").Set(row, time.Unix(1, 0))),
		"a NULL word": errorOf(source.NewField[int]("n").Set(row, -1)),
		"no date":     errorOf(source.NewField[civil.Date]("day").Set(row, civil.Date{})),
		"broken JSON": errorOf(source.NewField[json.RawMessage]("doc").Set(row, json.RawMessage(`1,"a":2`))),
		"decimals":    errorOf(source.NewField[[]decimal.Decimal]("v").Set(cell, []decimal.Decimal{amount})),
		"a member":    errorOf(source.NewField[struct{ Net decimal.Decimal }]("v").Set(object, struct{ Net decimal.Decimal }{amount})),
		"json.Number": errorOf(source.NewField[json.Number]("v").Set(object, "1.234")),
		"a bare cell": errorOf(source.NewField[json.RawMessage]("v").Set(cell, json.RawMessage("1.234"))),
		"dates":       errorOf(source.NewField[[]civil.Date]("v").Set(cell, []civil.Date{day})),
		"a blank row": errorOf(source.NewField[*int]("a").Set(row, nil)),
	} {
		if _, ok := errors.AsType[*typemap.RowError](err); !ok {
			t.Errorf("%s: %v", name, err)
		}
	}
}
