package suite

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func exactTests() topic {
	return topic{
		"every type keeps its extremes":                extremesSurvive,
		"neighbouring keys and versions stay apart":    neighboursStayApart,
		"a timestamp keeps its instant, to the micro":  timestampKeepsInstant,
		"zero values are not NULL":                     zeroIsNotNull,
		"Go values land as they are":                   goValuesLand,
		"awkward strings survive as keys and values":   awkwardKeys,
		"awkward strings survive as IDs and as tokens": awkwardIDsAndTokens,
	}
}

// extremes lists, by type, values as they must read back.
func extremes(d typemap.Dialect) map[string][]string {
	everyByte := make([]byte, 256)
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	values := map[string][]string{
		"bool":      {"true", "false"},
		"int64":     {"-9223372036854775808", "9223372036854775807", "9007199254740993", "0", "-1"},
		"float64":   {"1.7976931348623157e+308", "-1.7976931348623157e+308", "5e-324", "0.30000000000000004", "NaN", "+Inf", "-Inf"},
		"string":    {"", strings.Repeat("long é ", 20_000), "\U0010ffff"},
		"string(3)": {"abc", "😀😀😀", " "},
		"bytes":     {"", "AA==", base64.StdEncoding.EncodeToString(everyByte)},
		"date":      {"0001-01-01", "9999-12-31", "1582-10-10", "1969-12-31", "2024-02-29"},
		"time":      {"00:00:00", "23:59:59.999999", "00:00:00.000001"},
		"datetime":  {"0001-01-01T00:00:00", "9999-12-31T23:59:59.999999", "1969-12-31T23:59:59.999999", "2024-03-10T02:30:00"},
		"timestamp": {"0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z", "1969-12-31T23:59:59.999999Z", "2031-05-06T07:08:09.123456Z"},
		"json": {
			`{"b": [1, 2.5, null, {"c": true}], "a": "é\"\\\n😀"}`, "null", `"text"`, `""`, "[]", "{}",
			"9223372036854775807", "-0.125",
		},
	}
	// These straddle each change in how Parquet or a warehouse stores a decimal.
	for _, size := range [][2]int{{1, 0}, {9, 2}, {10, 0}, {18, 6}, {19, 1}, {38, 0}, {38, 9}, {38, 37}, {39, 1}, {76, 38}} {
		t := typemap.Type{Kind: typemap.Decimal, Precision: size[0], Scale: size[1]}
		if _, err := d.SQLType(t); err == nil {
			values[t.String()] = decimalExtremes(t)
		}
	}
	return values
}

func decimalExtremes(t typemap.Type) []string {
	largest, smallest := strings.Repeat("9", t.Precision-t.Scale), "1"
	if t.Scale > 0 {
		largest += "." + strings.Repeat("9", t.Scale)
		smallest = "0." + strings.Repeat("0", t.Scale-1) + "1"
	}
	return []string{largest, "-" + largest, smallest, "-" + smallest}
}

// grid lays lists of values side by side: its rows start with an ID, and have
// the values of each type from the given offset on, with a NULL among them.
func grid(values map[string][]string, offset int) (schema string, lines []string) {
	height := 0
	for _, cells := range values {
		height = max(height, len(cells)+1)
	}
	schema, lines = "id:int64", numbered(height, "%d")
	for typeName, cells := range sorted(values) {
		schema += fmt.Sprintf(",c%d:%s", strings.Count(schema, ":"), typeName)
		cells = append(slices.Clone(cells), null)
		for i := range lines {
			lines[i] = line(lines[i], cells[(i+offset)%len(cells)])
		}
	}
	return schema, lines
}

func extremesSurvive(e env) {
	values := extremes(e.warehouse.Dialect())
	schema, lines := grid(values, 0)
	appended := e.table(schema, merge.Append{})
	appended.seed(lines...)
	appended.expectRows(lines...)

	upserted, rows := e.table(schema, merge.Upsert{Key: []string{"id"}}), int64(len(lines))
	upserted.seed(lines...)
	upserted.expectRows(lines...)
	upserted.load(lines...).committed(counts{Duplicate: rows})
	_, shifted := grid(values, 1)
	upserted.load(shifted...).committed(counts{Updated: rows})
	upserted.expectRows(shifted...)
}

func neighboursStayApart(e env) {
	for typeName, pair := range sorted(map[string][2]string{
		"bool":          {"false", "true"},
		"int64":         {"9223372036854775806", "9223372036854775807"},
		"decimal(38,9)": {"99999999999999999999999999999.999999998", "99999999999999999999999999999.999999999"},
		"string":        {"Z", "a"},
		"bytes":         {"fw==", "gA=="},
		"date":          {"0001-01-01", "0001-01-02"},
		"time":          {"23:59:59.999998", "23:59:59.999999"},
		"datetime":      {"9999-12-31T23:59:59.999998", "9999-12-31T23:59:59.999999"},
		"timestamp":     {"1969-12-31T23:59:59.999999Z", "1970-01-01T00:00:00Z"},
	}) {
		e.run(typeName, func(e env) {
			low, high := pair[0], pair[1]
			x := e.table("id:"+typeName+",v:"+typeName, byVersion())
			x.seed(line(low, low), line(high, high))
			x.load(line(low, high), line(low, low), line(high, low)).committed(counts{Updated: 1, Duplicate: 1, Stale: 1})
			x.expectRows(line(low, high), line(high, high))
		})
	}
}

func timestampKeepsInstant(e env) {
	x := e.table("at:timestamp", merge.Append{})
	x.seed("2031-05-06T12:38:09.123456+05:30", "2024-01-01T00:00:00.9999999Z", "1969-12-31T23:59:59.9999999Z")
	x.expectRows("2031-05-06T07:08:09.123456Z", "2024-01-01T00:00:00.999999Z", "1969-12-31T23:59:59.999999Z")
}

func zeroIsNotNull(e env) {
	x := e.table("id:int64,n:int64,f:float64,d:decimal(5,2),b:bool,s:string,y:bytes,day:date,t:time,at:timestamp,j:json", merge.Append{})
	zeros := []string{"0", "0", "0.00", "false", "", "", "1970-01-01", "00:00:00", "1970-01-01T00:00:00Z", "null"}
	var lines []string
	for id := range 200 {
		cells := slices.Clone(zeros)
		for column := range cells {
			// Each column has its own rhythm, and all share a long run of each.
			if id < 130 && id%(column+2) == 0 || id >= 170 {
				cells[column] = null
			}
		}
		lines = append(lines, line(strconv.Itoa(id), line(cells...)))
	}
	x.seed(lines...)
	x.expectRows(lines...)
}
