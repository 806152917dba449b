package typemap_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/typemap"
)

func TestSQLTypes(t *testing.T) {
	for kind, want := range map[string]string{
		"bool":           "BOOL|BOOLEAN|BOOLEAN",
		"int64":          "INT64|NUMBER(38, 0)|BIGINT",
		"float64":        "FLOAT64|FLOAT|DOUBLE",
		"decimal(38,9)":  "NUMERIC(38, 9)|NUMBER(38, 9)|DECIMAL(38, 9)",
		"decimal(30)":    "BIGNUMERIC(30, 0)|NUMBER(30, 0)|DECIMAL(30, 0)",
		"decimal(38,38)": "BIGNUMERIC(38, 38)||DECIMAL(38, 38)",
		"decimal(76,38)": "BIGNUMERIC(76, 38)||",
		"decimal(39,0)":  "||",
		"string(9)":      "STRING(9)|VARCHAR(9)|VARCHAR",
		"bytes":          "BYTES|BINARY|BLOB",
		"date":           "DATE|DATE|DATE",
		"time":           "TIME|TIME|TIME",
		"datetime":       "DATETIME|TIMESTAMP_NTZ|TIMESTAMP",
		"timestamp":      "TIMESTAMP|TIMESTAMP_NTZ|TIMESTAMPTZ",
		"json":           "JSON|VARIANT|JSON",
	} {
		var got []string
		for _, dialect := range []typemap.Dialect{typemap.BigQuery, typemap.Snowflake, typemap.DuckDB} {
			name, err := dialect.SQLType(must(typemap.ParseType(kind)))
			if (err != nil) != (name == "") {
				t.Errorf("%s on %s: %q, %v", kind, dialect, name, err)
			}
			got = append(got, name)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s = %q, want %s", kind, got, want)
		}
	}
}

func TestBadSchemas(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "name:type",
		"a:int":                "use one of",
		"a:decimal":            "decimal(p,s)",
		"a:decimal(2,3)":       "decimal(p,s)",
		"a:date(3)":            "malformed",
		"Sku:string,sku:int64": `"Sku" and "sku"`,
		"a\tb:bool":            "control",
		"unit cost:bool":       "BigQuery loads only",
		"_partitiontime:date":  "reserves",
	} {
		schema, err := typemap.ParseSchema(text)
		if err == nil {
			err = typemap.BigQuery.Check(schema)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestCompareListsEveryDifference(t *testing.T) {
	stored := []typemap.StoredColumn{
		{Name: "ID", Type: must(typemap.ParseType("int64"))},
		{Name: "amount", Type: must(typemap.ParseType("decimal(12,1)")), SQLType: "DECIMAL(12,1)"},
		{Name: "extra", SQLType: "UUID"},
	}
	_, err := typemap.DuckDB.Compare(must(typemap.ParseSchema("id:int64,amount:decimal(12,2),note:string")), stored, typemap.Contract{})
	got, _ := errors.AsType[*typemap.SchemaError](err)
	want := &typemap.SchemaError{Differences: []typemap.Difference{
		{Column: "amount", Declared: "DECIMAL(12, 2)", Stored: "DECIMAL(12,1)"}, {Column: "note", Declared: "VARCHAR"}, {Column: "extra", Stored: "UUID"},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
