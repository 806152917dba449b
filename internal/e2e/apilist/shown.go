package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// shown is what a release's examples use, and what its manual names.
type shown struct {
	used, compared map[types.Object]bool
	// qualified has each pair such as "merge.Upsert" or "Admin.Undo" in the manual's code.
	qualified map[string]bool
	// members has each word of that code. Called has those before a parenthesis, and alone those in prose or tables that follow no dot.
	members, called, alone map[string]bool
}

func (m *module) shown() (*shown, error) {
	s := &shown{
		used: map[types.Object]bool{}, compared: map[types.Object]bool{},
		qualified: map[string]bool{}, members: map[string]bool{}, called: map[string]bool{}, alone: map[string]bool{},
	}
	pages, err := filepath.Glob(filepath.Join(m.folder, "docs", "*.md"))
	if err != nil {
		return nil, err
	}
	for _, page := range append(pages, filepath.Join(m.folder, "README.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			return nil, err
		}
		s.readPage(string(text))
	}
	return s, m.readExamples(s)
}

var (
	code       = regexp.MustCompile("(?s)```.*?```|`[^`]+`")
	dottedName = regexp.MustCompile(`\.?\w+(\.\w+)*\(?`)
)

// readPage goes by spelling, as prose has no types. Where a word could mean several names, it means them all.
func (s *shown) readPage(text string) {
	for _, span := range code.FindAllString(text, -1) {
		for _, name := range dottedName.FindAllString(span, -1) {
			name, isCall := strings.CutSuffix(name, "(")
			words := strings.Split(name, ".")
			if isCall {
				s.called[words[len(words)-1]] = true
			}
			if !strings.HasPrefix(span, "```") {
				s.alone[words[0]] = true
			}
			for i, word := range words {
				s.members[word] = true
				if i > 0 {
					s.qualified[words[i-1]+"."+word] = true
				}
			}
		}
	}
}

// isExample is true for a program under examples, and for a file of Example functions.
func isExample(name string) bool {
	if strings.HasSuffix(name, "_test.go") {
		return strings.HasPrefix(path.Base(name), "example")
	}
	return strings.HasPrefix(name, "examples/")
}

func (m *module) readExamples(s *shown) error {
	type packageKey struct{ folder, name string }
	files := map[packageKey][]*ast.File{}
	examples := map[packageKey][]*ast.File{}
	err := m.eachGoFile(func(name string) error {
		file, err := m.parse(name)
		if err != nil {
			return err
		}
		key := packageKey{path.Dir(name), file.Name.Name}
		files[key] = append(files[key], file)
		if isExample(name) {
			examples[key] = append(examples[key], file)
		}
		return nil
	})
	for key, shownFiles := range examples {
		info := &types.Info{Uses: map[*ast.Ident]types.Object{}, Types: map[ast.Expr]types.TypeAndValue{}}
		// The importer lacks the libraries that only an example needs. The module's own names resolve all the same.
		config := types.Config{Importer: m.imports, Error: func(error) {}}
		_, _ = config.Check(key.folder, m.positions, files[key], info)
		for _, file := range shownFiles {
			s.readFile(file, info)
		}
	}
	return err
}

func (s *shown) readFile(file *ast.File, info *types.Info) {
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.Ident:
			s.used[generic(info.Uses[node])] = true
		case *ast.BinaryExpr:
			named, ok := types.Unalias(info.TypeOf(node.X)).(*types.Named)
			if ok && (node.Op == token.EQL || node.Op == token.NEQ) {
				s.compared[named.Obj()] = true
			}
		}
	}
}

// generic returns a member of an instantiated type as it was declared.
func generic(object types.Object) types.Object {
	switch o := object.(type) {
	case *types.Func:
		return o.Origin()
	case *types.Var:
		return o.Origin()
	}
	return object
}
