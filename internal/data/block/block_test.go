package block

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/civil"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/typemap"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func spellings() []string {
	return []string{
		"0", "-0", "007", "-12.5", "12.50", "1.", ".5", "+1", "1e3", "999999999999999999", "9223372036854775808", "9999999.99", "true", "TRUE", "é", "\xff", "abcd",
		"2024-02-29", "1900-02-29", "0000-01-01", "2026-01-02T03:04:05", "2026-01-02 23:59:59.123456789Z", "2026-01-02T03:04:05.1234567891+01:30",
		"0001-01-01T00:00:00+01", "9999-12-31T23:59:59.999999999-00:00", "1969-12-31T23:59:59.5Z", "12:00:00", `{"a":1}`, "AP8=", "",
	}
}

func checkParse(t *testing.T, text string) {
	schema := must(typemap.ParseSchema("a:int64,b:decimal(9,2),c:decimal(18,0),d:decimal(38,9),e:bool,f:date,g:datetime,h:timestamp,i:string(3),j:json,k:bytes,l:time,m:float64,n:string,o:decimal(38,18),p:decimal(20,18)"))
	b := New(schema, "")
	slot := b.Slot()
	for i, c := range schema {
		want, err := c.Type.Parse(text)
		if v := &b.Vectors[i]; v.Parse(slot, text) != (err == nil) || err == nil && v.Value(slot).String() != want.String() {
			t.Fatalf("%q as %s: the block has %s, and Type.Parse gives %s, %v", text, c.Type, v.Value(slot), want, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range spellings() {
		f.Add(text)
	}
	f.Fuzz(checkParse)
}

func TestParseAgreesWithTypemapOnNearMisses(t *testing.T) {
	const alphabet = "0123469-+.:TZ ,"
	random := rand.New(rand.NewPCG(1, 2))
	for _, text := range spellings() {
		for range 150 {
			at, letter := random.IntN(len(text)+1), string(alphabet[random.IntN(len(alphabet))])
			checkParse(t, text[:at]+letter[:random.IntN(2)]+text[min(len(text), at+random.IntN(2)):])
		}
	}
}

func TestABadByteIsFoundAnywhere(t *testing.T) {
	for length := range 70 {
		text := strings.Repeat("abcdefg", 10)[:length]
		checkParse(t, text)
		for at := range length {
			checkParse(t, text[:at]+"\x80"+text[at+1:])
		}
	}
}

func TestEveryDate(t *testing.T) {
	for year := -1; year <= 10_000; year++ {
		for _, day := range [][2]int{{0, 1}, {1, 0}, {1, 1}, {2, 28}, {2, 29}, {2, 30}, {3, 1}, {4, 31}, {year%12 + 1, 31}, {12, 31}, {13, 1}} {
			want := typemap.DateValue(civil.Date{Year: year, Month: time.Month(day[0]), Day: day[1]})
			if days, ok := daysSince1970(year, day[0], day[1]); ok != (want.Kind() == typemap.Date) || ok && days != want.Int64() {
				t.Fatalf("%d %v gave %d, %t; want %s", year, day, days, ok, want)
			}
		}
	}
}

func TestFillerAgreesWithTheEncoder(t *testing.T) {
	type row struct {
		Count  *int32
		Ratio  float64
		Flag   bool
		Name   *string          `land:",size(3)"`
		Parsed string           `land:",int64"`
		Amount decimal.Decimal  `land:",decimal(9,2)"`
		Wide   *decimal.Decimal `land:",decimal(38,2)"`
		Day    civil.Date
		At     time.Time
	}
	good := row{Count: new(int32(-5)), Ratio: -0.5, Flag: true, Parsed: "62.0", Day: civil.Date{Year: 2024, Month: 2, Day: 29}, At: time.Unix(-1, 999_999_999)}
	rows := []row{good}
	vary := func(change func(*row)) { rows = append(rows, good); change(&rows[len(rows)-1]) }
	for _, text := range []string{"-1.50", "1.5", "1.505", "9999999.99", "10000000.00", "184467440737095516.17", "-92233720368547758.08", "-92233720368547758.09", "1e36"} {
		vary(func(r *row) { r.Amount = decimal.RequireFromString(text) })
		vary(func(r *row) { r.Wide = new(decimal.RequireFromString(text)) })
	}
	for _, text := range spellings() {
		vary(func(r *row) { r.Name = &text })
		vary(func(r *row) { r.Parsed = text })
	}
	for _, year := range []int{0, 1, 9999, 10_000, 1 << 33} {
		vary(func(r *row) { r.Day, r.Count = civil.Date{Year: year, Month: 1, Day: 1}, nil })
		vary(func(r *row) { r.At = time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).Add(-time.Nanosecond) })
	}
	encoder := must(typemap.NewEncoder[row](nil))
	filler, quick, slow := NewFiller(encoder, encoder.Schema()), New(encoder.Schema(), ""), New(encoder.Schema(), "")
	for _, r := range rows {
		err := slow.Add(must(encoder.Append(nil, &r)))
		if filler.Fill(quick, &r) != (err == nil) {
			t.Fatalf("%+v: the encoder's values gave %v", r, err)
		}
		if quick.Len = slow.Len; err == nil && fmt.Sprint(quick.Row(nil, slow.Len-1)) != fmt.Sprint(slow.Row(nil, slow.Len-1)) {
			t.Errorf("got %v, want %v", quick.Row(nil, slow.Len-1), slow.Row(nil, slow.Len-1))
		}
	}
}

func TestCoerceIsExact(t *testing.T) {
	for _, c := range []struct {
		kind  typemap.Kind
		value typemap.Value
		want  string
	}{
		{typemap.Int64, typemap.Float64Value(1 << 60), "1152921504606846976"},
		{typemap.Int64, typemap.Float64Value(1 << 63), "bad"},
		{typemap.Int64, typemap.Float64Value(0.5), "bad"},
		{typemap.Float64, typemap.Int64Value(1 << 60), "1.152921504606847e+18"},
		{typemap.Float64, typemap.Int64Value(1152921504606847000), "bad"},
		{typemap.Time, TimeValue(typemap.Time, 86_400_000, time.Millisecond), "bad"},
		{typemap.Time, TimeValue(typemap.Time, -1, time.Nanosecond), "bad"},
		{typemap.Timestamp, TimeValue(typemap.DateTime, -1, time.Nanosecond), "1969-12-31T23:59:59.999999999Z"},
		{typemap.Timestamp, TimeValue(typemap.Timestamp, 1<<63-1, time.Second), "bad"},
	} {
		if got, err := Coerce(typemap.Type{Kind: c.kind}, c.value); (err != nil) != (c.want == "bad") || err == nil && got.String() != c.want {
			t.Errorf("%s as %s gave %s, %v", c.value, c.kind, got, err)
		}
	}
}
