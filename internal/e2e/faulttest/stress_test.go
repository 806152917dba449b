// Package faulttest tries to make loads on DuckDB lose, double or alter a row.
package faulttest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/landfall/landfall/internal/e2e/stress"
	"github.com/landfall/landfall/internal/tests/suite"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		runChild(role, os.Args[1:])
		return
	}
	goleak.VerifyTestMain(m)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestStress(t *testing.T) {
	stress.Run(t, "duckdb", suite.StressOptions{
		Sweeps: stress.Size(1, 16), Schedules: stress.Size(51, 10_000), Lives: stress.Size(40, 2000),
		Open: openForStress, OtherSchema: "other",
	})
}

func openForStress(t *testing.T) land.Warehouse {
	wh := must(duckdb.Open(t.Context(), "", nil))
	must(wh.DB().Exec("SET threads = 1")) // the tests fill the cores
	t.Cleanup(func() { must(0, wh.Close()) })
	return wh
}

// mutant is the library less one safeguard.
type mutant struct {
	file, old, replacement string
	// caughtBy is the quick run that must fail: "schedules" or "lives".
	caughtBy string
}

func TestMutants(t *testing.T) {
	if stress.Size(0, 1) == 0 {
		t.Skip("NOT RUN: only the full run builds mutants")
	}
	for name, m := range map[string]mutant{
		"version guard":    {"merge/upsert.go", `newer, tie := u.versionIs(">", stored),`, `newer, tie := "TRUE",`, "schedules"},
		"dedup":            {"merge/winners.go", `u.rank()+" = 1")`, `u.rank()+" >= 1")`, "schedules"},
		"tombstones":       {"merge/tombstones.go", "return b.hardDelete != nil &&", "return false &&", "schedules"},
		"partition search": {"merge/survey.go", "if s.tally.missing && !s.located {", "if false {", "schedules"},
		"head check":       {"internal/ledger/ledgersql/table.go", `+" AND "+t.is("seq", read.Seq))`, `)`, "schedules"},
		"fence":            {"internal/engine/commit/commit.go", "|| witness.Head.Seq > sent {", "|| witness.Head.Seq >= sent {", "lives"},
		"barrier":          {"internal/ledger/decide.go", "case from.Seq < max(head.Barrier, head.Own.Barrier, head.lastRemovalByFeed(), v.UndoneAt()):", "case false:", "lives"},
		"child removal":    {"merge/childsql.go", "outdated := c.distinct(c.digest)", `outdated := "FALSE"`, "lives"},
		"set check":        {"internal/engine/target/table.go", "if err := t.Opts.CheckSet(part.Set); err != nil {", "if err := t.Opts.CheckSet(part.Set); false {", "lives"},
		"definition check": {"internal/ledger/definition.go", "h.Definition.Admit(load.Definition, h.Tombstones); err != nil {", "error(nil); err != nil {", "lives"},
	} {
		t.Run(name, func(t *testing.T) {
			output := m.stress(t)
			caught := regexp.MustCompile(`--- FAIL: .*/(seed_\d+)`).FindSubmatch(output)
			if caught == nil {
				t.Fatalf("it survived:\n%s", output)
			}
			fmt.Printf("mutant without the %s: caught by the %s, at %s\n", name, m.caughtBy, caught[1])
		})
	}
}

// stress builds the mutant, and returns the output of its quick run up to the first failure.
func (m mutant) stress(t *testing.T) []byte {
	original, dir := must(filepath.Abs("../../../"+m.file)), t.TempDir()
	source := string(must(os.ReadFile(original)))
	if strings.Count(source, m.old) != 1 {
		t.Fatalf("%s no longer has %q once", m.file, m.old)
	}
	must(0, os.WriteFile(dir+"/mutant.go", []byte(strings.Replace(source, m.old, m.replacement, 1)), 0o600))
	must(0, os.WriteFile(dir+"/overlay.json", must(json.Marshal(map[string]map[string]string{"Replace": {original: dir + "/mutant.go"}})), 0o600))
	test := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-failfast", "-overlay", dir+"/overlay.json", "-run", "TestStress//"+m.caughtBy, ".")
	test.Env = append(os.Environ(), "LANDFALL_FAULTS=", "LANDFALL_SEED=")
	output, _ := test.CombinedOutput() // it is meant to fail
	return output
}
