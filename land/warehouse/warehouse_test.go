package warehouse_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/landfall/landfall/land/warehouse"
	"github.com/landfall/landfall/merge"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true", "SF_DISABLE_MINICORE": "true",
		"LANDFALL_WAREHOUSE": "", "DUCKDB_PATH": "", "SNOWFLAKE_DSN": "", "SNOWFLAKE_STAGE": "",
		"BIGQUERY_PROJECT": "", "BIGQUERY_DATASET": "", "BIGQUERY_LOCATION": "",
	} {
		if err := os.Setenv(name, value); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}

// No case completes BigQuery's variables, which would start a search for credentials.
func TestFromEnv(t *testing.T) {
	for variables, want := range map[string]string{
		"DUCKDB_PATH=other.duckdb":                       "other.main.t",
		"LANDFALL_WAREHOUSE=DuckDB BIGQUERY_DATASET=d":   "dev.main.t",
		"BIGQUERY_DATASET=d":                             "set LANDFALL_WAREHOUSE",
		"LANDFALL_WAREHOUSE=redshift":                    "must be duckdb, bigquery or snowflake",
		"LANDFALL_WAREHOUSE=bigquery BIGQUERY_DATASET=d": "set BIGQUERY_PROJECT and BIGQUERY_LOCATION",
		"LANDFALL_WAREHOUSE=snowflake SNOWFLAKE_STAGE=s": "set SNOWFLAKE_DSN",
		"LANDFALL_WAREHOUSE=snowflake SNOWFLAKE_STAGE=s SNOWFLAKE_DSN=u:p@127.0.0.1:1/shop/raw?account=a": "shop.raw.t",
	} {
		t.Run(variables, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for _, variable := range strings.Fields(variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			var name merge.Name
			wh, err := warehouse.FromEnv(t.Context(), "dev.duckdb")
			if err == nil {
				name, err = wh.Resolve(merge.Name{Table: "t"})
				err = errors.Join(err, wh.Close())
			}
			if got := fmt.Sprint(name, err); !strings.Contains(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestRowsDoNotGoToMemoryByDefault(t *testing.T) {
	if _, err := warehouse.FromEnv(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "set DUCKDB_PATH") {
		t.Errorf("got %v", err)
	}
}
