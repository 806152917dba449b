//go:build unix

package sourcetest

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheDbsyncTemplateReadsPostgres(t *testing.T) {
	s, program := postgres(t), filepath.Join(t.TempDir(), "dbsync")
	must(exec.CommandContext(t.Context(), "go", "build", "-C", "../../..", "-o", program, "./examples/dbsync").Output())
	dbsync := func(dsn, args, want string, variables ...string) {
		t.Helper()
		run := exec.CommandContext(t.Context(), program, strings.Fields(args)...)
		run.Dir = filepath.Dir(program)
		run.Env = []string{"SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true", "SF_DISABLE_MINICORE=true", "HOME=" + run.Dir, "SOURCE_DSN=" + dsn}
		run.Env = append(run.Env, variables...)
		output, err := run.CombinedOutput()
		if got := strings.Join(strings.Fields(string(output)), " "); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Fatalf("want %q, got %v:\n%s", want, err, output)
		}
	}
	s.exec(`CREATE TABLE countries (code text PRIMARY KEY); INSERT INTO countries VALUES ('NZ');
		CREATE TABLE customers (id int PRIMARY KEY, updated_at timestamptz);
		CREATE TABLE orders (id int PRIMARY KEY, placed_on date, updated_at timestamptz);
		INSERT INTO orders SELECT n, '2020-01-01', '2020-01-01' FROM generate_series(1, 20) AS n`)
	dbsync("", "run", "orders done 200 200")
	dbsync(s.dsn, "run", "orders done 20 20") // though they are older than the made-up ones
	s.exec("DELETE FROM orders WHERE id = 7")
	dbsync(s.dsn, "run orders -snapshot -yes", "orders done 19 0 0 0 19 0 0 1")
	s.exec(`UPDATE orders SET placed_on = '2020-02-02', updated_at = '2019-12-31 23:59:00' WHERE id = 1;
		CREATE TABLE heap (n int); INSERT INTO heap VALUES (1), (1); CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM orders;
		CREATE TABLE secret (n int); REVOKE SELECT ON secret FROM reader; CREATE TABLE "Twin" (n int); CREATE TABLE twin (n int)`)
	dbsync(s.dsn, "run", "orders done 19 0 1") // though its time went back
	for _, want := range []string{"heap done 2 2", "secret failed", "totals done 1 1", "differs only by case"} {
		dbsync(s.dsn, "run", want)
	}
	dbsync(s.dsn, "help", "Tables: countries, heap A feed", "SOURCE_INCLUDE=c*, h*", "SOURCE_EXCLUDE=customers")
	dbsync(strings.Replace(s.dsn, "reader@", "nobody@", 1), "status", "totals ok")
	dbsync("port=none password = hunter2", "run", "SOURCE_DSN is not")
}
