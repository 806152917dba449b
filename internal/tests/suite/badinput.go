package suite

import (
	"errors"
	"fmt"
	"strings"

	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func badInputTests() topic {
	return topic{
		"a bad row is named and changes nothing":       badRowIsNamed,
		"a source that fails halfway changes nothing":  sourceFailsHalfway,
		"a bad first load does not even leave a table": badFirstLoad,
	}
}

func badRowIsNamed(e env) {
	x := e.table("id:int64,v:int64,seq:int64,amount:decimal(5,2),code:string(3)!,day:date,doc:json", byVersion()).following("seq")
	const stored = "1|1|10|1.00|abc|2024-01-01|{}"
	x.seed(stored)
	for _, bad := range []struct {
		column, cell string
		code         typemap.Code
		cause        string
	}{
		{"id", null, typemap.CodeNull, "NULL"},
		{"v", null, typemap.CodeNull, "NULL"},
		{"seq", null, typemap.CodeNull, "NULL"},
		{"code", null, typemap.CodeNull, "NULL"},
		{"id", "many", typemap.CodeValue, "many"},
		{"v", "62.5", typemap.CodeValue, "62.5"},
		{"amount", "1.005", typemap.CodeValue, "decimal places"},
		{"amount", "1000", typemap.CodeValue, "too large"},
		{"amount", unchanged, typemap.CodeValue, "unchanged"},
		{"code", "abcd", typemap.CodeValue, "4 characters"},
		{"code", "\xff", typemap.CodeValue, "UTF-8"},
		{"day", "2023-02-29", typemap.CodeValue, "2023-02-29"},
		{"doc", `{"a":`, typemap.CodeValue, "JSON"},
	} {
		cells := strings.Split("2|1|12|2.00|def|2024-01-02|[]", separator)
		cells[x.opts.Schema.Index(bad.column)] = bad.cell
		result := x.load("1|2|11|9.00|new|2024-01-01|{}", line(cells...)).failed()
		expect(e, "code for "+bad.column, causeOf[*typemap.RowError](result).Code, bad.code)
		for _, want := range []string{"row 2", fmt.Sprintf("column %q", bad.column), bad.cause} {
			if !strings.Contains(result.err.Error(), want) {
				e.Errorf("error %q does not mention %s", result.err, want)
			}
		}
	}
	expect(e, "code for a short row", causeOf[*typemap.RowError](x.load("1|2").failed()).Code, typemap.CodeMalformed)
	x.expectRows(stored)
	x.expectWatermark(watermark.Int(10))
	x.expectNoFiles()
}

func sourceFailsHalfway(e env) {
	x := e.plainTable().inSmallParts()
	x.sync(twoRows()).committed(counts{Inserted: 2})
	x = x.as("halfway")
	rows := numbered(400, "%d")

	expect(e, "rows read", x.sync(sourceEndingIn(errInjected, rows...)).failed(errInjected).Read, 400)
	x.sync(sourceEndingIn(errors.Join(watermark.Reached{Mark: watermark.Int(9)}, errInjected), "3")).failed(errInjected)
	result := x.sync(sourceEndingIn(&typemap.RowError{Code: typemap.CodeMalformed, Err: errInjected}, rows...)).failed(errInjected)
	expect(e, "bad row", causeOf[*typemap.RowError](result).Row, 401)
	x.expectTwoRows()
	x.expectNoFiles()

	x.sync(upToLast("3")).committed(counts{Inserted: 1})
	x.expectRows("1", "2", "3")
}

func badFirstLoad(e env) {
	x := e.versionedTable().inSmallParts()
	x.load(append(numbered(200, "%d|1|a"), "NULL|1|a")...).failed()
	x.expectNothingWritten()
}
