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
	must(exec.CommandContext(t.Context(), "go", "build", "-C", "../../..", "-ldflags=-s", "-o", program, "./examples/dbsync").Output())
	dbsync := func(dsn, args, want string) {
		t.Helper()
		run := exec.CommandContext(t.Context(), program, strings.Fields(args)...)
		run.Dir = filepath.Dir(program)
		run.Env = []string{"SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true", "SF_DISABLE_MINICORE=true", "HOME=" + run.Dir, "SOURCE_DSN=" + dsn}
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
	dbsync("port=none password = hunter2", "run", "SOURCE_DSN is not")
}
