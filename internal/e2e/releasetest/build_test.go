// Package releasetest has each earlier release's own build leave a DuckDB file, and this tree go on from it.
package releasetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const checkout = "../../.."

// build is the commit that a program was built from.
type build string

const (
	format1 build = "d3ba17d"
	format2 build = "2f5c77c"
	current build = "current"
)

func releases() []build { return []build{format1, format2} }

// buildPrograms returns the path of package pipeline's program, built against each tree.
func buildPrograms(t *testing.T) map[build]string {
	t.Helper()
	folders := map[build]string{current: "."}
	for _, release := range releases() {
		folders[release] = unpack(t, release)
	}
	programs := map[build]string{}
	for b, folder := range folders {
		programs[b] = filepath.Join(t.TempDir(), string(b))
		runIn(t, folder, "go", "build", "-buildvcs=false", "-o", programs[b], "./pipeline/serve")
	}
	return programs
}

// unpack returns this folder in a copy of a release, with today's package pipeline in it.
func unpack(t *testing.T, release build) string {
	t.Helper()
	archive := filepath.Join(t.TempDir(), "release.tar")
	out, err := exec.CommandContext(t.Context(), "git", "-C", checkout, "archive", "-o", archive, string(release)).CombinedOutput()
	if err != nil {
		t.Fatalf("these tests need commit %s, which a shallow clone lacks: run git fetch --unshallow: %v: %s", release, err, out)
	}
	tree := t.TempDir()
	runIn(t, tree, "tar", "-xf", archive, "--exclude", "internal/e2e/releasetest")
	folder := filepath.Join(tree, "internal/e2e/releasetest")
	if err := os.CopyFS(filepath.Join(folder, "pipeline"), os.DirFS("pipeline")); err != nil {
		t.Fatal(err)
	}
	return folder
}

// runIn lets a command reach the module cache, and no proxy.
func runIn(t *testing.T, folder, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}
