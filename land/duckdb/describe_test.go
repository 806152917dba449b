package duckdb_test

import (
	"testing"

	"github.com/landfall/landfall/internal/engine/session"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func describe(t *testing.T, w *duckdb.Warehouse, table string) (info driver.TableInfo) {
	t.Helper()
	name, err := w.Resolve(merge.Name{Table: table})
	must(t, err)
	must(t, session.With(t.Context(), "test", w.Connect, func(s driver.Session) (err error) {
		info, err = s.Describe(t.Context(), name)
		return err
	}))
	return info
}

func sqlTypes(info driver.TableInfo) (types []string) {
	for _, c := range info.Columns {
		types = append(types, c.SQLType)
	}
	return types
}

func TestDeclaredCollationIsDescribed(t *testing.T) {
	for definition, want := range map[string]string{
		`a VARCHAR`: "VARCHAR",
		`a TEXT NOT NULL COLLATE NOCASE DEFAULT 'x'`:         "VARCHAR COLLATE nocase",
		`a VARCHAR(10) PRIMARY KEY COLLATE nocase.noaccent`:  "VARCHAR COLLATE nocase.noaccent",
		`"é, ""it's"" (a" VARCHAR COLLATE de`:                "VARCHAR COLLATE de",
		`"select" VARCHAR COLLATE nocase`:                    "VARCHAR COLLATE nocase",
		`a VARCHAR COLLATE "binary"`:                         "VARCHAR",
		`a VARCHAR COLLATE "C"`:                              "VARCHAR",
		`"a VARCHAR COLLATE nocase" VARCHAR`:                 "VARCHAR",
		`a VARCHAR DEFAULT '''), a VARCHAR COLLATE nocase,'`: "VARCHAR",
		`a VARCHAR DEFAULT ('x' COLLATE nocase)`:             "VARCHAR",
		`a VARCHAR CHECK (a COLLATE nocase <> 'x')`:          "VARCHAR",
		`a DECIMAL(12, 2)`:                                   "DECIMAL(12,2)",
	} {
		w := open(t, "", nil)
		exec(t, w, `CREATE TABLE "t (x, y" (`+definition+", n BIGINT, z VARCHAR COLLATE noaccent)")
		info := describe(t, w, "T (x, y")
		expect(t, definition, sqlTypes(info), []string{want, "BIGINT", "VARCHAR COLLATE noaccent"})
		expect(t, "a collated column's type", info.Columns[2].Type, typemap.Type{Kind: typemap.String})
	}
}

func TestDefaultCollationIsDescribed(t *testing.T) {
	w := open(t, "", nil)
	exec(t, w, `CREATE TABLE t (a VARCHAR, b VARCHAR COLLATE noaccent, c VARCHAR COLLATE "binary", j JSON)`)
	exec(t, w, "SET GLOBAL default_collation = 'nocase'")
	expect(t, "types", sqlTypes(describe(t, w, "t")), []string{"VARCHAR COLLATE nocase", "VARCHAR COLLATE noaccent", "VARCHAR COLLATE nocase", "JSON"})
}

func TestOnlyATableWithoutCommentLacksIdentity(t *testing.T) {
	w := open(t, "", nil)
	exec(t, w, "CREATE TABLE plain (a BIGINT); CREATE TABLE blank (a BIGINT); COMMENT ON TABLE blank IS ''; CREATE VIEW seen AS FROM plain")
	for table, lacks := range map[string]bool{"plain": true, "blank": false, "seen": false} {
		info := describe(t, w, table)
		expect(t, table+" lacks an identity, and is offered one", []bool{info.Identity == "", info.Identify != nil}, []bool{lacks, lacks})
		expect(t, table+"'s comment", info.Comment, "")
	}
}
