package source_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
)

// A bad row is reported with its place, and reading goes on.
func ExampleRead() {
	schema, err := typemap.ParseSchema("id:int64,amount:decimal(12,2)")
	if err != nil {
		log.Fatal(err)
	}
	file := strings.NewReader("ID;Amount\r\n1;19.9\r\n2;1.005\r\n3;\r\n")
	for row, err := range source.Read(file, schema, &source.Options{Name: "orders.csv"}) {
		if err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(row)
		}
	}
	// Output:
	// [1 19.90]
	// orders.csv, row 2, line 3, column "amount": "1.005" has more than the 2 decimal places of decimal(12,2)
	// [3 NULL]
}
