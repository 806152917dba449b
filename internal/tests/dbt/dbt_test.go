package dbt_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/dbt"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// project lands lines such as "1|a", and runs the generated files as dbt would.
type project struct {
	*duckdb.Warehouse
	table *land.Table[typemap.Row]
}

func landed(t *testing.T, schema string, opts land.Options, lines ...string) project {
	wh := must(duckdb.Open(t.Context(), "", nil))
	t.Cleanup(func() { must(0, wh.Close()) })
	opts.Schema = must(typemap.ParseSchema(schema))
	var rows []typemap.Row
	for _, line := range lines {
		var row typemap.Row
		for cell := range strings.SplitSeq(line, "|") {
			row = append(row, typemap.StringValue(cell))
		}
		rows = append(rows, row)
	}
	table := must(land.NewTable[typemap.Row](wh, "shop.orders", opts))
	must(table.Load(t.Context(), land.Rows(rows...), nil))
	return project{wh, table}
}

func (p project) text(query string) (text string) {
	must(0, p.DB().QueryRow("SELECT ("+query+")::VARCHAR").Scan(&text))
	return text
}

// build creates the models, and returns how many rows fail each singular test.
func (p project) build(files []dbt.File) map[string]string {
	render := strings.NewReplacer("{{ source('shop', '", "shop.", "{{ config(severity='warn') }}", "", "{{ ref('", "", "') }}", "")
	failures := map[string]string{}
	for _, file := range files[1:] {
		if name, isModel := strings.CutPrefix(file.Path, "models/staging/shop/"); isModel {
			must(p.DB().Exec("CREATE VIEW " + strings.TrimSuffix(name, ".sql") + " AS " + render.Replace(file.Content)))
		} else {
			failures[file.Path] = p.text("SELECT count(*) FROM (" + render.Replace(file.Content) + ")")
		}
	}
	return failures
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestRawTable(t *testing.T) {
	p := landed(t, "payload:json", land.Options{Mode: merge.Raw{}, Freshness: 26 * time.Hour},
		`{"id":1,"v":2,"total":{"net":5.25}}`, `{"id":1,"v":1,"total":{"net":-1}}`, `{"id":2,"v":1,"total":{"net":-3}}`)
	files := must(dbt.Files(p.table.Definition(), &dbt.Options{
		Latest: &merge.Latest{
			Schema: must(typemap.ParseSchema("id:int64,v:int64,net:decimal(8,2)")), Paths: map[string]string{"net": "total.net"},
			Key: []string{"id"}, Version: []string{"v"},
		},
		Checks: []merge.Check{merge.InRange("net", "0", ""), merge.NotNull("net").Warning(), merge.MinRows(1)},
	}))
	expect(t, p.build(files), map[string]string{"tests/stg_orders_1_net_is_in_0.sql": "1", "tests/stg_orders_2_net_is_not_null.sql": "0", "tests/stg_orders_is_readable.sql": "0"})
	expect(t, p.text("SELECT list(net ORDER BY id) FROM stg_orders"), "[5.25, -3.00]")

	var properties struct {
		Sources []struct {
			Tables []struct {
				Config struct {
					Query     string `yaml:"loaded_at_query"`
					Freshness map[string]struct{ Count int }
				}
			}
		}
		Models []struct {
			Columns []struct {
				Tests []string `yaml:"data_tests"`
			}
		}
	}
	must(0, yaml.Unmarshal([]byte(files[0].Content), &properties))
	config := properties.Sources[0].Tables[0].Config
	expect(t, config.Freshness["error_after"].Count, 26*60)
	expect(t, p.text("("+config.Query+") BETWEEN now() - INTERVAL 1 HOUR AND now()"), "true")
	expect(t, properties.Models[0].Columns[0].Tests, []string{"unique", "not_null"})
}

func TestModelsHaveOneLiveRowForEachKey(t *testing.T) {
	key := []string{"id", "order"}
	for _, mode := range []merge.Mode{
		merge.History{Key: key, Version: "v", Deleted: "gone"},
		merge.Upsert{Key: key, Version: []string{"v"}, SoftDelete: "gone"},
		merge.Upsert{Key: key, Version: []string{"v"}, HardDelete: "gone"},
	} {
		p := landed(t, "id:int64,order:string,v:int64,gone:bool", land.Options{Mode: mode}, "1|a|1|false", "1|a|2|false", "2|a|1|false", "2|a|3|true")
		expect(t, p.build(must(dbt.Files(p.table.Definition(), nil))), map[string]string{"tests/stg_orders_1_id_order_is_unique.sql": "0"})
		expect(t, p.text("SELECT list(v) FROM stg_orders"), "[2]")
	}
}

func TestChildModelsHaveTheChildrenOfLiveRows(t *testing.T) {
	key := []string{"id"}
	for join, opts := range map[string]land.Options{
		"id, v":   {Mode: merge.History{Key: key, Version: "v", Deleted: "gone"}},
		"id":      {Mode: merge.Upsert{Key: key, Version: []string{"v"}, SoftDelete: "gone"}, Checks: []merge.Check{merge.NotNull("tags")}},
		"_row_id": {Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "v"}},
	} {
		lines := []string{`1|2|["b","c"]|false`, `1|1|["a"]|false`, `2|1|["d"]|false`, `2|3|["d"]|true`}
		if join == "_row_id" {
			lines = lines[:1]
		}
		p := landed(t, "id:int64,v:int64,tags:table<string>,gone:bool", opts, lines...)
		files := must(dbt.Files(p.table.Definition(), nil))
		for path, failed := range p.build(files) {
			expect(t, path+" "+failed, path+" 0")
		}
		expect(t, p.text("SELECT list(value ORDER BY _position) FROM stg_orders__tags LEFT JOIN stg_orders USING ("+join+")"), "[b, c]")

		var properties struct {
			Sources []struct{ Tables []struct{ Name string } }
			Models  []struct{ Name string }
		}
		must(0, yaml.Unmarshal([]byte(files[0].Content), &properties))
		expect(t, properties.Sources[0].Tables[1].Name+" "+properties.Models[1].Name, "orders__tags stg_orders__tags")
	}
}

func TestTextThatDbtWouldRunIsRefused(t *testing.T) {
	table := landed(t, "note:string", land.Options{Mode: merge.Append{}}).table.Definition()
	for want, opts := range map[string]*dbt.Options{
		"letters":    {Model: "../x"},
		"only a raw": {Latest: &merge.Latest{}},
	} {
		if _, err := dbt.Files(table, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
