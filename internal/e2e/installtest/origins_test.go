// Package installtest uses Landfall as a new user does: from a module outside the checkout.
package installtest

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	modzip "golang.org/x/mod/zip"
)

const (
	landfall = "github.com/landfall/landfall"
	checkout = "../../.."
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// origin is where a module gets Landfall. All else comes from the module cache, so nothing
// reaches the network.
type origin struct {
	// version follows from the content, so the go command's caches are never stale.
	version string
	env     []string
}

func newOrigin(proxy string, env ...string) origin {
	cache := strings.TrimSpace(string(must(exec.Command("go", "env", "GOMODCACHE").Output())))
	// No variable of the caller's may point a template at a real service.
	inherited := slices.DeleteFunc(os.Environ(), regexp.MustCompile(`^(LANDFALL|BIGQUERY|SNOWFLAKE|DUCKDB|API|SOURCE|K|GIT)_`).MatchString)
	return origin{env: slices.Concat(inherited, []string{
		"GOPROXY=" + proxy + "file://" + cache + "/cache/download", "GOSUMDB=off", "GOPRIVATE=", "GONOPROXY=", "GOWORK=off", "GIT_ALLOW_PROTOCOL=file",
		"SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true", "SF_DISABLE_MINICORE=true",
	}, env)}
}

// moduleZip packs the checkout as a proxy would, leaving out what git ignores.
func moduleZip(t *testing.T) (version string, content []byte) {
	folder, digest := t.TempDir(), sha256.New()
	// To an empty repository every file is new, so the checkout need not be one.
	git := user{t, newOrigin("", "GIT_DIR="+t.TempDir(), "GIT_WORK_TREE=."), checkout}
	git.run("git", "init")
	listed := git.run("git", "ls-files", "-z", "--others", "--exclude-standard")
	for name := range strings.SplitSeq(strings.TrimSuffix(listed, "\x00"), "\x00") {
		if !strings.HasPrefix(name, "internal/e2e/") {
			data := must(os.ReadFile(filepath.Join(checkout, name)))
			write(filepath.Join(folder, name), data)
			fmt.Fprintf(digest, "%q %q", name, data)
		}
	}
	version = fmt.Sprintf("v0.0.0-test.h%x", digest.Sum(nil)[:8])
	var packed bytes.Buffer
	must(0, modzip.CreateFromDir(&packed, module.Version{Path: landfall, Version: version}, folder))
	return version, packed.Bytes()
}

func fromZip(t *testing.T) origin {
	proxy := t.TempDir()
	version, content := moduleZip(t)
	stem := filepath.Join(proxy, landfall, "@v", version)
	write(stem+".zip", content)
	write(stem+".mod", must(os.ReadFile(checkout+"/go.mod")))
	write(stem+".info", fmt.Appendf(nil, `{"Version": %q}`, version))
	o := newOrigin("file://" + proxy + ",")
	o.version = version
	return o
}

// fromGit is a private repository, as a team would reach it.
func fromGit(t *testing.T) origin {
	repository := t.TempDir()
	version, content := moduleZip(t)
	files := must(zip.NewReader(bytes.NewReader(content), int64(len(content))))
	must(0, os.CopyFS(repository, must(fs.Sub(files, landfall+"@"+version))))
	o := newOrigin("", "GOPRIVATE="+landfall, "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repository+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+landfall,
		"GIT_AUTHOR_DATE=2026-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z")
	git := user{t, o, repository}
	git.run("git", "init")
	git.run("git", "add", ".")
	git.run("git", "-c", "user.name=Landfall", "-c", "user.email=test@example.com", "commit", "-m", "Release")
	o.version = strings.TrimSpace(git.run("git", "rev-parse", "HEAD"))
	return o
}

func write(path string, content []byte) {
	must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, content, 0o600)))
}

// user runs commands in a folder.
type user struct {
	*testing.T
	origin
	folder string
}

func (u user) run(command ...string) string {
	u.Helper()
	process := exec.CommandContext(u.Context(), command[0], command[1:]...)
	process.Dir, process.Env = u.folder, u.env
	output, err := process.CombinedOutput()
	if err != nil {
		u.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

// install makes a module of the files in the folder.
func (u user) install() {
	u.run("go", "mod", "init", "example.com/extractor")
	u.run("go", "get", landfall+"@"+u.version)
	u.run("go", "mod", "tidy")
}
