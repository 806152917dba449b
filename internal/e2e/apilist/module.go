package main

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
)

// module is a tree of source, and its exported API.
type module struct {
	folder    string
	positions *token.FileSet
	imports   types.Importer
	facts     []fact
}

// load reads the packages that a user can import from the compiler's own summaries, and the flags from their source.
func load(folder string) (*module, error) {
	modulePath, err := goList(folder, "-m")
	if err != nil {
		return nil, err
	}
	prefix := modulePath[0] + "/"
	importable, err := goList(folder, "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...")
	if err != nil {
		return nil, err
	}
	var public []string
	for _, path := range importable {
		if strings.HasPrefix(path, prefix) && !isInternal(path) {
			public = append(public, path)
		}
	}
	lines, err := goList(folder, append([]string{"-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, public...)...)
	if err != nil {
		return nil, err
	}
	summaries := map[string]string{}
	for _, line := range lines {
		path, summary, _ := strings.Cut(line, " ")
		summaries[path] = summary
	}
	m := &module{folder: folder, positions: token.NewFileSet()}
	m.imports = importer.ForCompiler(m.positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(summaries[path]) })
	var packages []*types.Package
	for _, path := range public {
		pkg, err := m.imports.Import(path)
		if err != nil {
			return nil, err
		}
		packages = append(packages, pkg)
	}
	flags, err := m.flags()
	m.facts = append(listFacts(packages, prefix), flags...)
	return m, err
}

func goList(folder string, args ...string) ([]string, error) {
	list := exec.Command("go", append([]string{"list"}, args...)...)
	list.Dir = folder
	list.Stderr = os.Stderr
	output, err := list.Output()
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' }), err
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }
