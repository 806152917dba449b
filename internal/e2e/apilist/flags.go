package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// flags returns a fact for each flag of an example, or of the commands that the examples offer.
func (m *module) flags() (facts []fact, _ error) {
	err := m.eachGoFile(func(name string) error {
		hasFlags := strings.HasPrefix(name, "examples/") || strings.HasPrefix(name, "land/cli/")
		if !hasFlags || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		file, err := m.parse(name)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if flag, ok := definedFlag(node); ok {
				facts = append(facts, fact{line: path.Dir(name) + ": flag " + flag})
			}
		}
		return nil
	})
	return facts, err
}

var flagDefiner = regexp.MustCompile(`^((Bool|String|U?[Ii]nt(64)?|Float64|Duration|Text)(Var)?|(Bool)?Func|Var)$`)

// definedFlag recognises a call such as flags.StringVar(&name, "table", "", "help"), if the name is a literal.
func definedFlag(node ast.Node) (string, bool) {
	call, ok := node.(*ast.CallExpr)
	if !ok || len(call.Args) < 3 {
		return "", false
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || !flagDefiner.MatchString(method.Sel.Name) {
		return "", false
	}
	argument := call.Args[0]
	if strings.HasSuffix(method.Sel.Name, "Var") {
		argument = call.Args[1]
	}
	literal, ok := argument.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return "", false
	}
	flag := "-" + strings.Trim(literal.Value, "\"`")
	if !strings.HasPrefix(method.Sel.Name, "Bool") {
		flag += " VALUE"
	}
	return flag, true
}

// eachGoFile visits the module's source, by paths with slashes from its root.
func (m *module) eachGoFile(visit func(name string) error) error {
	return fs.WalkDir(os.DirFS(m.folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == ".git"):
			return fs.SkipDir
		case strings.HasSuffix(name, ".go"):
			return visit(name)
		}
		return nil
	})
}

func (m *module) parse(name string) (*ast.File, error) {
	return parser.ParseFile(m.positions, filepath.Join(m.folder, name), nil, parser.SkipObjectResolution)
}
