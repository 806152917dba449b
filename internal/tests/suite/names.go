package suite

import (
	"fmt"
	"strings"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func nameTests(otherSchema string) topic {
	tests := topic{
		"reserved words name a table and its columns": reservedWords,
		"names may have mixed case":                   mixedCase,
		"lookalike columns stay apart or are refused": lookalikeColumns,
	}
	if otherSchema != "" {
		tests["a table of the same name in another schema is another table"] = func(e env) { sameNameElsewhere(e, otherSchema) }
	}
	return tests
}

func reservedWords(e env) {
	mode := merge.Upsert{Key: []string{"order", "group"}, Version: []string{"from"}, HardDelete: "delete"}
	x := e.tableNamed("Select", "order:int64,group:string,from:int64,partition:date,select:string,delete:bool", mode).
		partitioned(merge.ByDay("partition")).following("from")
	x.seed("1|a|1|2024-01-01|x|false", "2|a|1|2024-01-01|x|false")
	x.load("1|a|2|2024-02-01|y|false", "2|a|2|NULL|NULL|true").committed(counts{Updated: 1, Deleted: 1})
	x.expectRows("1|a|2|2024-02-01|y")
}

func mixedCase(e env) {
	x := e.tableNamed("MixedCase_"+uniqueName(), "OrderID:int64,updatedAt:int64,NOTE:string",
		merge.Upsert{Key: []string{"orderid"}, Version: []string{"UpdatedAt"}})
	x.seed("1|1|a")
	x.load("1|2|b", "2|1|c").committed(counts{Inserted: 1, Updated: 1})
	x.expectRows("1|2|b", "2|1|c")
}

func lookalikeColumns(e env) {
	for _, names := range [][2]string{{"Sku", "sku"}, {"unit-cost", "unit cost"}} {
		x := e.table("a:int64,b:int64", merge.Append{})
		x.opts.Schema[0].Name, x.opts.Schema[1].Name = names[0], names[1]
		_, err := land.NewTable[typemap.Row](e.warehouse, x.name.String(), x.opts)
		if err == nil {
			x.seed("1|2")
			x.expectRows("1|2")
			continue
		}
		// A name that the warehouse cannot take at all is refused for itself.
		blamed := names[:]
		if e.warehouse.Dialect().Check(x.opts.Schema[:1]) != nil {
			blamed = names[:1]
		}
		for _, name := range blamed {
			if !strings.Contains(err.Error(), fmt.Sprintf("%q", name)) {
				e.Errorf("error %q does not name %q", err, name)
			}
		}
	}
}

func sameNameElsewhere(e env, schema string) {
	here := e.plainTable().as("shared")
	there := e.tableNamed(schema+"."+here.name.Table, "note:string", merge.Append{}).as("shared")
	here.sync(twoRows()).committed(counts{Inserted: 2})
	there.sync(e.readFrom(watermark.Mark{}, sourceOf("a"))).committed(counts{Inserted: 1})
	here.expectTwoRows()
	there.expectRows("a")
}
