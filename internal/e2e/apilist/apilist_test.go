package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// release is a small module. Its manual and examples show all but Spare, Table.Hidden and Options.Unseen.
func release() map[string]string {
	return map[string]string{
		"go.mod":                "module example.com/m\ngo 1.26\n",
		"internal/inner/in.go":  "package inner\ntype Secret struct{}",
		"README.md":             "Set `Limit`.\n\n| `land.ErrFull` | It is full |\n",
		"docs/more.md":          "```go\ntable.Drop()\n```\n",
		"land/example_test.go":  "package land_test\nimport \"example.com/m/land\"\nfunc Example() { land.New[int](land.Options{}).Load(1) }",
		"examples/demo/main.go": "package main\nimport \"flag\"\nfunc main() { flag.String(\"db\", \"\", \"the file\") }",
		"land/land.go": `package land
import "example.com/m/internal/inner"
var ErrFull error
type Options struct{ Limit, Unseen int; secret inner.Secret }
type Table[T any] struct{}
func New[T any](Options) *Table[T] { return nil }
func (*Table[T]) Load(row T) {}
func (*Table[T]) Drop() {}
func (*Table[T]) Hidden() {}
func Spare() {}`,
		breaksFile: "", changelogFile: "",
	}
}

func loadFiles(t *testing.T, files map[string]string) *module {
	t.Helper()
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	m, err := load(folder)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestOnlyWhatIsShownMustStay(t *testing.T) {
	released := loadFiles(t, release())
	shown, err := released.shown()
	if err != nil {
		t.Fatal(err)
	}
	promises := strings.Join(promised(released.facts, shown), "\n")
	const dropLine = "land: type Table, pointer method Drop()"
	for name, test := range map[string]struct{ old, new, breaks, changelog, want string }{
		"a function that is not shown": {old: "Spare", new: "Other"},
		"a method that is not shown":   {old: "Hidden", new: "Other"},
		"a field that is not shown":    {old: "Unseen", new: "Other"},
		"a parameter's name":           {old: "row T", new: "value T"},
		"a method of the value":        {old: "(*Table[T]) Drop", new: "(Table[T]) Drop"},
		"a field in prose":             {old: "Limit,", new: "Most,", want: "field Limit int"},
		"a name in a table":            {old: "var ErrFull", new: "var ErrOther", want: "var ErrFull error"},
		"a method in the manual":       {old: "Drop() {}", new: "Remove() {}", want: dropLine},
		"a signature in an Example":    {old: "row T", new: "rows []T", want: "method Load(T)"},
		"a flag":                       {old: `"db"`, new: `"file"`, want: "examples/demo: flag -db VALUE"},
		"an internal type":             {old: "Spare()", new: "Spare([]inner.Secret)", want: "<- inner.Secret"},
		"an intended break":            {old: "Drop() {}", new: "Remove() {}", breaks: dropLine, changelog: "`Table.Drop` is now `Remove`."},
		"an unexplained break":         {old: "Drop() {}", new: "Remove() {}", breaks: dropLine, want: "to upgrade:\nTable.Drop"},
		"a break that is none":         {breaks: dropLine, want: "no breaks of a promise"},
	} {
		t.Run(name, func(t *testing.T) {
			files := release()
			for path, text := range files {
				files[path] = strings.Replace(text, test.old, test.new, 1)
			}
			files[promisedFile], files[breaksFile], files[changelogFile] = promises, test.breaks, test.changelog
			err := checkModule(loadFiles(t, files))
			if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
				t.Errorf("want %q, got %v", test.want, err)
			}
		})
	}
}
