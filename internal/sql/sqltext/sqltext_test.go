package sqltext

import (
	"testing"
	"time"

	"github.com/landfall/landfall/typemap"
)

func TestQuoting(t *testing.T) {
	at := typemap.TimestampValue(time.Date(2026, 3, 2, 9, 0, 0, 1999, time.FixedZone("", 3600)))
	for dialect, want := range map[typemap.Dialect][3]string{
		typemap.BigQuery:     {"`a\\`\"\\\\`", `'\'\\\x0a\x00é'`, `TIMESTAMP '2026-03-02 08:00:00.000001+00:00'`},
		typemap.Snowflake:    {"\"A`\"\"\\\"", `'\'\\\x0a\x00é'`, `'2026-03-02 08:00:00.000001'::TIMESTAMP_NTZ`},
		typemap.SnowflakeLTZ: {"\"A`\"\"\\\"", `'\'\\\x0a\x00é'`, `'2026-03-02 08:00:00.000001+00:00'::TIMESTAMP_LTZ`},
		typemap.DuckDB:       {"\"a`\"\"\\\"", "('''\\\n' || chr(0) || 'é')", `TIMESTAMPTZ '2026-03-02 08:00:00.000001+00:00'`},
	} {
		s := Syntax{Dialect: dialect}
		if got := [3]string{s.Ident("a`\"\\"), s.String("'\\\n\x00é"), s.Literal(at)}; got != want {
			t.Errorf("%s:\n got %q\nwant %q", dialect, got, want)
		}
	}
}

func TestOnlyBigQueryTellsNamesApartByCase(t *testing.T) {
	for dialect, folds := range map[typemap.Dialect]bool{typemap.BigQuery: false, typemap.SnowflakeTZ: true, typemap.DuckDB: true} {
		s := Syntax{Dialect: dialect}
		if s.SameName("core", "Core") != folds || !s.SameName("core", "core") || s.SameName("core", "raw") {
			t.Errorf("%s compares names wrongly", dialect)
		}
	}
}
