package snowflaketest

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/e2e/sfdouble"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func TestColumnTypes(t *testing.T) {
	type event struct {
		At     time.Time       `land:"at"`
		Doc    json.RawMessage `land:"doc"`
		Code   string          `land:"code,size(2)"`
		Amount decimal.Decimal `land:"amount,decimal(38,2)"`
	}
	const amount = "123456789012345678901234567890123456.78"
	at := time.Date(2031, 5, 6, 7, 8, 9, 123456000, time.UTC)
	for dialect, instant := range map[typemap.Dialect]string{
		typemap.Snowflake: "TIMESTAMP_NTZ(9)", typemap.SnowflakeLTZ: "TIMESTAMP_LTZ(9)", typemap.SnowflakeTZ: "TIMESTAMP_TZ(9)",
	} {
		t.Run(instant, func(t *testing.T) {
			f := start(t)
			f.opts.Dialect = dialect
			events := must(land.NewTable[event](open(t, f.opts), "events", land.Options{Mode: merge.Append{}, Partition: merge.ByDay("at")}))
			for _, code := range []string{`\N`, ""} {
				row := event{at.In(time.FixedZone("", 9*3600)), json.RawMessage(`{"a":{"b":7}}`), code, decimal.RequireFromString(amount)}
				must(events.Load(t.Context(), land.Rows(row), nil))
			}
			f.want("SELECT code FROM events ORDER BY code", "", `\N`)
			f.want("SELECT DISTINCT GET_PATH(doc, 'a.b')::VARCHAR FROM events", "7")
			f.want("SELECT DISTINCT amount::VARCHAR FROM events", amount)
			directly(t, f.opts, func(s driver.Session) {
				var types []string
				for _, c := range must(s.Describe(t.Context(), merge.Name{Catalog: sfdouble.Database, Schema: sfdouble.Schema, Table: "events"})).Columns[:4] {
					types = append(types, c.SQLType)
				}
				if got, want := strings.Join(types, " "), instant+" VARIANT VARCHAR(2) NUMBER(38,2)"; got != want {
					t.Errorf("types = %s, want %s", got, want)
				}
				for row, err := range s.Query(t.Context(), merge.Query{SQL: `SELECT "AT" FROM events`, Columns: []typemap.Type{{Kind: typemap.Timestamp}}}) {
					if got := must(row, err)[0].Time(); !got.Equal(at) {
						t.Errorf("at = %s, want %s", got, at)
					}
				}
			})
		})
	}
}
