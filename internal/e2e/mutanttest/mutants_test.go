// Package mutanttest shows that the fault runs can fail, by building the library without one safeguard at a time.
package mutanttest

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/landfall/landfall/internal/e2e/stress"
)

// mutant is the library less one safeguard. It names no file, so that it follows code that moves.
type mutant struct {
	// old must be in the library exactly once.
	old, replacement string
	// caughtBy is the quick run that must fail: "schedules" or "lives".
	caughtBy string
}

func mutants() map[string]mutant {
	return map[string]mutant{
		"version guard":    {`newer, tie := u.versionIs(">", stored),`, `newer, tie := "TRUE",`, "schedules"},
		"dedup":            {`u.rank()+" = 1")`, `u.rank()+" >= 1")`, "schedules"},
		"tombstones":       {"return b.hardDelete != nil &&", "return false &&", "schedules"},
		"partition search": {"if s.tally.missing && !s.located && s.scope.partitions != nil {", "if false {", "schedules"},
		"head check":       {`+" AND "+t.is("seq", read.Seq))`, `)`, "schedules"},
		"fence":            {"|| witness.Head.Seq > sent {", "|| witness.Head.Seq >= sent {", "lives"},
		"barrier":          {"case from.Seq < max(head.Barrier, head.Own.Barrier, head.lastRemovalByFeed(), v.UndoneAt()):", "case false:", "lives"},
		"child removal":    {"outdated, held := c.distinct(c.digest),", `outdated, held := "FALSE",`, "lives"},
		"set check":        {"t.Opts.CheckSet(part.Set); err != nil &&", "t.Opts.CheckSet(part.Set); false &&", "lives"},
		"definition check": {"h.Definition.Admit(load.Definition, h.Tombstones); err != nil {", "error(nil); err != nil {", "lives"},

		// Each of these breaks an invariant that the lives check after every step.
		"check of a table's owner":        {"if !hasColumns(info, marks...) {", "if info == nil {", "lives"},
		"masking of a reject's text":      {`if bad.Source = ""; broken &&`, "if broken &&", "lives"},
		"erasure of staged files":         {"return e.discardStagedFiles(ctx)", "return nil", "lives"},
		"discarding of a failed draft":    {"return rows.Int64() == 0, call.", "return rows.Int64() < 0, call.", "lives"},
		"status's disregard of backfills": {"isRegular := !e.Backfill && !isCorrection", "isRegular := true", "lives"},
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// library returns the text of each Go file that is no test, by its absolute path.
func library() map[string]string {
	texts := map[string]string{}
	must(0, filepath.WalkDir(must(filepath.Abs("../../..")), func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			texts[path] = string(must(os.ReadFile(path)))
		}
		return err
	}))
	return texts
}

// apply returns the file that the mutant changes, and an overlay for the go command that changes it.
func (m mutant) apply(t *testing.T, library map[string]string) (overlay string) {
	var found []string
	for path, text := range library {
		for range strings.Count(text, m.old) {
			found = append(found, path)
		}
	}
	if len(found) != 1 {
		t.Fatalf("the library has %q %d times, in %v: give this mutant the safeguard's present text", m.old, len(found), found)
	}
	original := found[0]
	dir := t.TempDir()
	changed, overlay := filepath.Join(dir, "mutant.go"), filepath.Join(dir, "overlay.json")
	must(0, os.WriteFile(changed, []byte(strings.Replace(library[original], m.old, m.replacement, 1)), 0o600))
	must(0, os.WriteFile(overlay, must(json.Marshal(map[string]map[string]string{"Replace": {original: changed}})), 0o600))
	return overlay
}

// One that no longer compiles is not caught, and so fails the next test.
func TestEachMutantStillApplies(t *testing.T) {
	library := library()
	for name, m := range mutants() {
		t.Run(name, func(t *testing.T) { m.apply(t, library) })
	}
}

func TestEachMutantIsCaught(t *testing.T) {
	stress.OnlyInFull(t, "mutants")
	library := library()
	for name, m := range mutants() {
		t.Run(name, func(t *testing.T) {
			overlay := m.apply(t, library)
			test := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-failfast", "-overlay", overlay,
				"-run", "TestStress//"+m.caughtBy, "../faulttest")
			test.Env = append(os.Environ(), "LANDFALL_FAULTS=", "LANDFALL_SEED=", "LANDFALL_SHARE=")
			output, _ := test.CombinedOutput() // it is meant to fail
			caught := regexp.MustCompile(`--- FAIL: .*/(seed_\d+)`).FindSubmatch(output)
			if caught == nil {
				t.Fatalf("it survived:\n%s", output)
			}
			fmt.Printf("mutant without the %s: caught by the %s, at %s\n", name, m.caughtBy, caught[1])
		})
	}
}
