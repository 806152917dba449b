package landfall_test

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func manual() []string { return append(must(filepath.Glob("docs/*.md")), "README.md", "CHANGELOG.md") }

// A block of Go that is not a whole file is the body of a function, after these declarations.
const prelude = `package manual
import ("context"; "iter"; "log"; "os"; "testing"; "time"; "cloud.google.com/go/civil"; "github.com/shopspring/decimal")
import (%s)
type Order struct{ ID int64 }
var (
	t *testing.T; ctx context.Context; wh, old land.Warehouse; opts land.Options; orders *land.Table[Order]; webhook string
	api struct{ Orders func(context.Context, watermark.Mark) iter.Seq2[Order, error] }
	startDBT func(context.Context) error; pipeline func(context.Context, land.Warehouse) error
)
func _() error {
%s
return nil}`

func TestCodeInTheManualCompiles(t *testing.T) {
	var packages string
	exports := map[string]string{}
	list := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", "./land/...")
	for line := range strings.Lines(string(must(list.Output()))) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		if exports[path] = file; strings.Contains(path, "/landfall/") && !strings.Contains(path, "/internal/") {
			packages += strconv.Quote(path) + ";"
		}
	}
	positions := token.NewFileSet()
	imports := importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	check := func(page string, fragment bool, sources ...string) {
		var files []*ast.File
		for _, source := range sources {
			files = append(files, must(parser.ParseFile(positions, page, source, 0)))
		}
		config := types.Config{Importer: imports, Error: func(err error) {
			if !fragment || !strings.Contains(err.Error(), "and not used") {
				t.Error(err)
			}
		}}
		_, _ = config.Check("manual", positions, files, nil) // Error has been told
	}
	blocks := 0
	for _, page := range manual() {
		var wholeFiles []string
		for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			if blocks++; strings.HasPrefix(block[1], "package ") {
				wholeFiles = append(wholeFiles, block[1])
			} else {
				check(page, true, fmt.Sprintf(prelude, packages, block[1]))
			}
		}
		check(page, false, wholeFiles...)
	}
	if blocks == 0 {
		t.Error("no code was found")
	}
}

func TestLinksInTheManualResolve(t *testing.T) {
	for _, page := range manual() {
		for _, link := range regexp.MustCompile(`\]\(([^):# ]*)#?([^): ]*)\)`).FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			_, err := os.Stat(target)
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(link[2], "-", `[-,. ]+`) + `$`)
			if err != nil || link[2] != "" && !heading.Match(must(os.ReadFile(target))) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}
