// Package releasetest has each earlier release's own build leave a DuckDB file, and this tree go on from it.
package releasetest

import (
	"errors"
	"fmt"
	"hash/crc32"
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
// The copy keeps its path from run to run, as the go command's cache goes by paths.
func unpack(t *testing.T, release build) string {
	t.Helper()
	archive := filepath.Join(t.TempDir(), "release.tar")
	out, err := exec.CommandContext(t.Context(), "git", "-C", checkout, "archive", "-o", archive, string(release)).CombinedOutput()
	if err != nil {
		t.Fatalf("these tests need commit %s, which a shallow clone lacks: run git fetch --unshallow: %v: %s", release, err, out)
	}
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	tree := filepath.Join(os.TempDir(), fmt.Sprintf("landfall-%s-%x", release, crc32.ChecksumIEEE([]byte(here))))
	if err := errors.Join(os.RemoveAll(tree), os.Mkdir(tree, 0o700)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := os.RemoveAll(tree); err != nil {
			t.Error(err)
		}
	})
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
