package watermark_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func at(minute, nanos int) watermark.Mark {
	return watermark.Time(time.Date(2026, 3, 2, 12, minute, 0, nanos, time.UTC).In(time.FixedZone("", -7*3600)))
}

func TestStoredExactly(t *testing.T) {
	for _, mark := range []watermark.Mark{
		{}, at(0, 700), watermark.Time(time.Time{}), watermark.Int(0), watermark.Int(math.MinInt64),
		watermark.Token(""), watermark.Token("a:'b\"\\\n\x00\xff😀"),
	} {
		var got watermark.Mark
		text, err := mark.MarshalText()
		if err != nil || got.UnmarshalText(text) != nil || got != mark {
			t.Errorf("%v came back as %v, %v", mark, got, err)
		}
	}
}

func TestUnstorableMarksAreRefused(t *testing.T) {
	for _, mark := range []watermark.Mark{watermark.Token(strings.Repeat("x", 1<<16)), watermark.Time(time.Unix(1<<40, 0))} {
		if _, err := mark.MarshalText(); err == nil {
			t.Errorf("%.40s was taken", mark)
		}
	}
	for _, text := range []string{"42", "int:4.2", "time:2026-03-02", "token:abc", ":"} {
		if mark, err := watermark.Parse(text); err == nil {
			t.Errorf("Parse(%q) = %v", text, mark)
		}
	}
}

func TestAdvance(t *testing.T) {
	for _, test := range [][3]watermark.Mark{
		{{}, watermark.Int(-5), watermark.Int(-5)},
		{watermark.Int(-5), {}, watermark.Int(-5)},
		{watermark.Int(9), watermark.Int(3), watermark.Int(9)},
		{at(0, 700), at(0, 699), at(0, 700)},
		{at(0, 700), at(0, 701), at(0, 701)},
		{watermark.Token("z"), watermark.Token("a"), watermark.Token("a")},
		{watermark.Token("z"), {}, watermark.Token("z")},
	} {
		if got := test[0].Advance(test[1]); got != test[2] {
			t.Errorf("%v.Advance(%v) = %v", test[0], test[1], got)
		}
	}
}

func TestSince(t *testing.T) {
	for _, test := range []struct {
		cursor       watermark.Cursor
		stored, want watermark.Mark
	}{
		{cursor: watermark.Cursor{Lookback: time.Hour}},
		{cursor: watermark.Cursor{Lookback: time.Hour, Start: at(8, 0)}, want: at(8, 0)},
		{watermark.Cursor{Lookback: 5 * time.Minute}, at(10, 7), at(5, 7)},
		{watermark.Cursor{Lookback: time.Hour, Start: at(8, 0)}, at(10, 0), at(8, 0)},
		{watermark.Cursor{LookbackInt: 10}, watermark.Int(3), watermark.Int(-7)},
		{watermark.Cursor{LookbackInt: 10}, watermark.Int(math.MinInt64 + 1), watermark.Int(math.MinInt64)},
		{watermark.Cursor{Start: watermark.Token("z")}, watermark.Token("a"), watermark.Token("a")},
	} {
		if got := test.cursor.Since(test.stored); got != test.want {
			t.Errorf("%+v.Since(%v) = %v, want %v", test.cursor, test.stored, got, test.want)
		}
	}
}

func TestValidate(t *testing.T) {
	schema, err := typemap.ParseSchema("id:int64,at:timestamp,price:float64")
	if err != nil {
		t.Fatal(err)
	}
	for cursor, ok := range map[watermark.Cursor]bool{
		{}: true, {Column: "AT", Lookback: 1, Start: at(0, 0)}: true, {Column: "id", LookbackInt: 1}: true,
		{Column: "nope"}: false, {Column: "price"}: false, {Column: "id", Lookback: 1}: false,
		{Column: "at", Start: watermark.Int(1)}: false, {Lookback: -1}: false,
	} {
		if err := cursor.Validate(schema); (err == nil) != ok {
			t.Errorf("%+v: %v", cursor, err)
		}
	}
}
