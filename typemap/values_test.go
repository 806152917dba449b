package typemap_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/typemap"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestParse(t *testing.T) {
	nines := strings.Repeat("9", 38)
	for _, test := range [][3]string{
		{"bool", "TRUE", "true"},
		{"int64", "62.0", "62"},
		{"int64", "1e3", "1000"},
		{"int64", "-9223372036854775808.0", "-9223372036854775808"},
		{"float64", "0.1", "0.1"},
		{"float64", "9007199254740992", "9.007199254740992e+15"},
		{"decimal(4,2)", "-99.990", "-99.99"},
		{"decimal(2,2)", "0", "0.00"},
		{"decimal(76,38)", nines + "." + nines, nines + "." + nines},
		{"string(2)", "é😀", "é😀"},
		{"bytes", "AP8=", "AP8="},
		{"date", "2024-02-29 00:00:00", "2024-02-29"},
		{"time", "23:59:59.9999999", "23:59:59.999999"},
		{"datetime", "2026-03-08 02:30", "2026-03-08T02:30:00"},
		{"timestamp", "2020-10-08T07:55:15.7285171-07:00", "2020-10-08T14:55:15.7285171Z"},
		{"timestamp", "2020-10-08 07:55:15+05", "2020-10-08T02:55:15Z"},
		{"timestamp", "0001-01-01T00:00:00", "0001-01-01T00:00:00Z"},
		{"json", ` {"n": 1.50} `, ` {"n": 1.50} `},
	} {
		kind := must(typemap.ParseType(test[0]))
		got, err := kind.Parse(test[1])
		if err != nil || got.String() != test[2] || !must(kind.Parse(test[2])).Equal(got) {
			t.Errorf("%s %q = %v, %v; want %s", test[0], test[1], got, err, test[2])
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for kind, texts := range map[string][]string{
		"bool":         {"", "yes"},
		"int64":        {"62.5", "9223372036854775808", "1,000", "0x10", "1e999999999", " 1"},
		"float64":      {"1e400", "1e-400", "9007199254740993", "0x1p2"},
		"decimal(4,2)": {"100", "-100.00", "0.001", ".-5", "NaN", "1e-999999999"},
		"string(2)":    {"abc", "\xff"},
		"string":       {strings.Repeat("x", 16<<20+1)},
		"bytes":        {"not base64"},
		"date":         {"2023-02-29", "01/02/2024", "2024-01-02 03:00", "0000-01-01"},
		"time":         {"24:00:00"},
		"datetime":     {"2024-01-02T03:04:05Z"},
		"timestamp":    {"1700000000", "0001-01-01T00:00:00+01:00"},
		"json":         {"", "{", "1 2", `{"a":1,"a":2}`, `"\ud800"`, strings.Repeat("[", 501) + strings.Repeat("]", 501)},
	} {
		for _, text := range texts {
			if got, err := must(typemap.ParseType(kind)).Parse(text); err == nil || len(err.Error()) > 250 {
				t.Errorf("%s %.40q = %v, %.300v", kind, text, got, err)
			}
		}
	}
}

func TestDecimalsFitExactlyOrNotAtAll(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		kind := typemap.Type{Kind: typemap.Decimal, Precision: 1 + random.IntN(40)}
		kind.Scale = random.IntN(kind.Precision + 1)
		d := decimal.New(int64(random.Uint64())>>random.IntN(64), int32(random.IntN(30)-20))
		fits := d.Truncate(int32(kind.Scale)).Equal(d) && d.Abs().LessThan(decimal.New(1, int32(kind.Precision-kind.Scale)))
		got, err := kind.Fit(typemap.DecimalValue(d))
		if (err == nil) != fits || fits && got.String() != d.StringFixed(int32(kind.Scale)) {
			t.Fatalf("%s into %s = %v, %v", d, kind, got, err)
		}
	}
	if got, err := must(typemap.ParseType("decimal(9,2)")).Fit(typemap.Float64Value(0.5)); err == nil {
		t.Errorf("a float became the decimal %v", got)
	}
}

func TestJSONNumbersThatAWarehouseWouldRound(t *testing.T) {
	column := typemap.Column{Name: "doc", Type: typemap.Type{Kind: typemap.JSON}}
	for number, keptBy := range map[string]string{
		"0.1": "bigquery snowflake", "18446744073709551615": "bigquery snowflake", "1e300": "bigquery snowflake",
		"18446744073709551617": "snowflake", "0.12345678901234567890123": "snowflake", "1e400": "", strings.Repeat("7", 39): "",
	} {
		for _, dialect := range []typemap.Dialect{typemap.BigQuery, typemap.Snowflake, typemap.DuckDB} {
			_, err := column.Fit(typemap.JSONValue(`{"n":[`+number+`]}`), dialect)
			bad, refused := errors.AsType[*typemap.RowError](err)
			if refused == strings.Contains(keptBy+" duckdb", string(dialect)) || refused && bad.Column != "doc" {
				t.Errorf("%s on %s: %v", number, dialect, err)
			}
		}
	}
}
