package landfall_test

import (
	"go/build"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// The core imports only downwards, and no cloud SDK or database driver.
func TestCoreImports(t *testing.T) {
	const module = "github.com/landfall/landfall/"
	upwards := []string{
		"internal/sealed", "internal/ledger/feedid", "internal/message/wayout", "internal/data/gofield", "typemap", "internal/data/jsonform", "internal/data/nested", "internal/data/record", "internal/data/block", "internal/data/parquetwrite",
		"internal/data/rowset", "internal/cloud/bqlabel", "internal/sql/sqltext", "internal/tabledef", "internal/ledger/ledgersql", "internal/data/parquetread", "stage",
		"internal/data/summary", "internal/data/erased", "internal/data/shape", "merge", "internal/sql/loadsql",
		"internal/data/rules", "watermark", "internal/data/gostruct", "internal/data/infer", "internal/data/handover", "internal/sql/upkeep", "audit", "internal/sql/audittable", "land/driver", "internal/engine/clock",
		"internal/engine/loadctx", "internal/sql/sqlscan", "internal/engine/session", "internal/ledger", "internal/engine/call", "internal/engine/commit", "internal/engine/target",
		"internal/engine/intake", "internal/engine/rowfeed", "internal/engine/admin", "internal/engine/load", "internal/engine/pipeline", "land/source", "land",
	}
	libraries := []string{
		"cloud.google.com/go/civil", "github.com/andybalholm/brotli", "github.com/cenkalti/backoff/", "github.com/go-json-experiment/json",
		"github.com/dustin/go-humanize", "github.com/klauspost/compress", "github.com/parquet-go/parquet-go", "github.com/shopspring/decimal", "golang.org/x/",
	}
	for level, dir := range upwards {
		pkg, err := build.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range pkg.Imports {
			standard := !strings.Contains(path, ".")
			below := slices.Contains(upwards[:level], strings.TrimPrefix(path, module))
			library := slices.ContainsFunc(libraries, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
			if !standard && !below && !library {
				t.Errorf("%s imports %s", dir, path)
			}
		}
	}
}

// "go mod tidy" downloads all that the tests of an imported package need. Tests that need more belong in internal/tests.
func TestTestsNeedNoModuleOfTheirOwn(t *testing.T) {
	list := func(args ...string) []string {
		return strings.Split(strings.TrimSpace(string(must(exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()))), "\n")
	}
	const moduleOf = "{{with .Module}}{{.Path}}{{end}}"
	roots := []string{"./land", "./land/source", "./land/cli", "./land/landtest", "./land/dbt", "./land/reconcile", "./audit/report"}
	linked := list(append([]string{"-deps", "-f", moduleOf}, roots...)...)
	packages := slices.DeleteFunc(list(append([]string{"-deps"}, roots...)...), func(path string) bool { return !strings.Contains(path, "/landfall/") })
	for _, module := range slices.Compact(slices.Sorted(slices.Values(list(append([]string{"-deps", "-test", "-f", moduleOf}, packages...)...)))) {
		if !slices.Contains(linked, module) {
			t.Errorf("a test beside the core imports %s", module)
		}
	}
}
