package merge_test

import (
	"fmt"
	"log"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func Example() {
	schema, err := typemap.ParseSchema("id:int64,version:int64,status:string")
	if err != nil {
		log.Fatal(err)
	}
	orders, err := merge.New(merge.Spec{
		Dialect: typemap.BigQuery, Target: merge.Name{Schema: "core", Table: "orders"}, Schema: schema,
		Mode: merge.Upsert{Key: []string{"id"}, Version: []string{"version"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	statements, err := orders.Apply(merge.Batch{Staging: merge.Name{Schema: "core", Table: "incoming"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, statement := range statements {
		fmt.Println(statement.SQL)
	}
	// Output:
	// MERGE INTO `core`.`orders` AS _t
	// USING (
	//   SELECT _s.`id`, _s.`version`, _s.`status`
	//   FROM `core`.`incoming` AS _s
	//   QUALIFY ROW_NUMBER() OVER (PARTITION BY _s.`id` ORDER BY _s.`version` DESC NULLS LAST, _s.`_lf_row` DESC) = 1
	// ) AS _s
	// ON _t.`id` = _s.`id`
	// WHEN MATCHED AND (_t.`version` IS NULL OR _s.`version` > _t.`version`) THEN
	//   UPDATE SET `version` = _s.`version`, `status` = _s.`status`
	// WHEN NOT MATCHED THEN
	//   INSERT (`id`, `version`, `status`)
	//   VALUES (_s.`id`, _s.`version`, _s.`status`)
}
