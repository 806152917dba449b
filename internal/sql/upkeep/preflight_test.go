package upkeep_test

import (
	"strings"
	"testing"

	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func TestPruningAdviceOnBigQuery(t *testing.T) {
	schema, _ := typemap.ParseSchema("id:int64,day:date,at:timestamp")
	spec := merge.Spec{
		Dialect: typemap.BigQuery, Target: merge.Name{Table: "t"}, Schema: schema,
		Mode: merge.Upsert{Key: []string{"id"}}, Partition: merge.Partition{Column: "day"},
	}
	builder, err := loadsql.New(spec)
	if err != nil {
		t.Fatal(err)
	}
	for actual, want := range map[merge.Partition]string{
		merge.ByDay("DAY"):   "",
		merge.ByDay("at"):    "partitioned by at, which Partition does not name",
		merge.ByMonth("day"): "read more than they need",
		{}:                   "not partitioned by day",
	} {
		if got := upkeep.Of(spec, builder).PruningAdvice(actual); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%+v: got %q, want %q", actual, got, want)
		}
	}
}
