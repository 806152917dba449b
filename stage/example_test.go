package stage_test

import (
	"context"
	"fmt"
	"log"

	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

func Example() {
	ctx, store := context.Background(), new(stage.Memory)
	schema, err := typemap.ParseSchema("id:int64,amount:decimal(12,2)")
	if err != nil {
		log.Fatal(err)
	}
	w, err := stage.NewWriter(ctx, store, stage.Options{Table: "orders", LoadID: "monday", Attempt: "first", Schema: schema})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(w.Write(typemap.Row{typemap.Int64Value(1), typemap.StringValue("19.99")}))
	fmt.Println(w.Write(typemap.Row{typemap.Int64Value(2), typemap.StringValue("0.125")}))
	if _, err := w.Finish(nil); err != nil {
		log.Fatal(err)
	}

	// Later, perhaps in another process:
	manifest, err := stage.Find(ctx, store, "orders", "monday")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(manifest.Rows, manifest.Parts[0].Name)
	// Output:
	// <nil>
	// column "amount": "0.125" has more than the 2 decimal places of decimal(12,2)
	// 1 orders/load_id=monday/first/part-00000.parquet
}
