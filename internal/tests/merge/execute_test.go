//go:build cgo

package merge_test

import (
	"database/sql"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func openDuckDB(t testing.TB) *sql.DB {
	db := must(sql.Open("duckdb", "?autoinstall_known_extensions=false"))
	db.SetMaxOpenConns(1)
	must(db.Exec("SET TimeZone = 'Pacific/Chatham'")) // no statement may depend on it
	t.Cleanup(func() { must(0, db.Close()) })
	return db
}

func execAll(t testing.TB, db *sql.DB, statements []merge.Statement) {
	t.Helper()
	for _, s := range statements {
		result, err := db.Exec(s.SQL)
		if err != nil {
			t.Fatalf("%v\n%s", err, s.SQL)
		}
		if got := must(result.RowsAffected()); s.Asserted && got != s.Affects {
			t.Errorf("%d rows affected, want %d\n%s", got, s.Affects, s.SQL)
		}
	}
}

func fillStaging(db *sql.DB, name merge.Name, schema typemap.Schema, rows []typemap.Row) {
	var columns []string
	for _, c := range schema {
		sqlType := must(typemap.DuckDB.SQLType(c.Type))
		columns = append(columns, `"`+c.Name+`" `+strings.Replace(sqlType, "JSON", "VARCHAR", 1))
	}
	must(db.Exec("CREATE TABLE " + name.String() + " (" + strings.Join(columns, ", ") + ")"))
	for _, row := range rows {
		var args []any
		for _, v := range row {
			args = append(args, sql.NullString{String: v.String(), Valid: !v.IsNull()})
		}
		must(db.Exec("INSERT INTO "+name.String()+" VALUES (?"+strings.Repeat(", ?", len(row)-1)+")", args...))
	}
}

func TestGoldenStatementsRunOnDuckDB(t *testing.T) {
	for _, f := range fixtures() {
		t.Run(f.name, func(t *testing.T) {
			db := openDuckDB(t)
			b, batch, rows := f.build(typemap.DuckDB)
			execAll(t, db, ddl(b, batch))
			fillStaging(db, batch.Staging, b.StagingSchema(), rows)
			execAll(t, db, must(b.Preview(batch)))
			execAll(t, db, must(b.Apply(batch)))
			execAll(t, db, ledgerStatements(typemap.DuckDB, b.LedgerName()))

			var got string
			must(0, db.QueryRow(`SELECT string_agg(id || '=' || amount, ' ' ORDER BY id, amount) FROM core."order"`).Scan(&got))
			if got != f.after {
				t.Errorf("the target holds %s, want %s", got, f.after)
			}
		})
	}
}
