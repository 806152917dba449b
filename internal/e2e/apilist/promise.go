package main

import (
	"errors"
	"fmt"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	promisedFile  = ".ci/api-promised.txt"
	breaksFile    = ".ci/api-breaks.txt"
	changelogFile = "CHANGELOG.md"
)

// promised returns the lines of all that is shown, and of the types that those lines name.
func promised(facts []fact, s *shown) []string {
	lines := map[string]bool{}
	reached := map[types.Object]bool{}
	// A shown type may be passed as a shown interface, and then needs its methods.
	interfaceMethods := map[string]bool{}
	// The manual names an option by its field alone, which says nothing of a type or a method of the same name.
	fields := map[string]bool{}
	for _, f := range facts {
		if field, ok := f.object.(*types.Var); ok && field.IsField() {
			fields[field.Name()] = true
		}
	}
	isPromised := func(f fact) bool {
		if f.object == nil {
			return true
		}
		name := f.object.Name()
		switch {
		case f.owner == nil:
			inManual := s.qualified[f.object.Pkg().Name()+"."+name] || s.alone[name] && !fields[name]
			return inManual || reached[f.object] || s.used[f.object]
		case !reached[f.owner]:
			return false
		case f.kind == comparability:
			return s.compared[f.owner]
		case f.kind == inherent || s.used[generic(f.object)] || s.qualified[f.owner.Name()+"."+name]:
			return true
		}
		if _, isMethod := f.object.(*types.Func); isMethod {
			return s.called[name] || s.members[name] && !fields[name] || interfaceMethods[name]
		}
		return s.members[name]
	}
	for grew := true; grew; {
		grew = false
		for _, f := range facts {
			if lines[f.line] || !isPromised(f) {
				continue
			}
			grew = true
			lines[f.line] = true
			reached[f.object] = true
			for _, named := range f.mentions {
				reached[named] = true
			}
			if f.owner != nil && types.IsInterface(f.owner.Type()) {
				interfaceMethods[f.object.Name()] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(lines))
}

// checkPromises takes the text of the three files.
func checkPromises(facts []fact, promises, breaks, changelog string) error {
	kept := map[string]bool{}
	for _, f := range facts {
		kept[f.line] = true
		kept[strings.Replace(f.line, ", method ", ", pointer method ", 1)] = true // a pointer has its value's methods
	}
	promisedLines, brokenLines := linesOf(promises), linesOf(breaks)
	var lost, unexplained, stale []string
	for _, line := range promisedLines {
		if !kept[line] && !slices.Contains(brokenLines, line) {
			lost = append(lost, line)
		}
	}
	for _, line := range brokenLines {
		name := nameIn(line)
		if kept[line] || !slices.Contains(promisedLines, line) {
			stale = append(stale, line)
		} else if !regexp.MustCompile(regexp.QuoteMeta(name) + `\b`).MatchString(changelog) {
			unexplained = append(unexplained, name)
		}
	}
	return errors.Join(
		report(lost, "The last release showed these, and they are gone or changed. Restore them, or if users gain by the break, copy the lines to "+breaksFile),
		report(unexplained, changelogFile+" must name these intended breaks, with the step to upgrade"),
		report(stale, "These are no breaks of a promise. Remove them from "+breaksFile))
}

func checkNoInternalTypes(facts []fact) error {
	var leaks []string
	for _, f := range facts {
		if f.leaks != nil {
			leaks = append(leaks, f.line+"  <- "+strings.Join(f.leaks, ", "))
		}
	}
	return report(leaks, "These exported signatures name an internal type, which users can neither write nor look up")
}

// linesOf leaves out empty lines and comments.
func linesOf(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return line == "" || line[0] == '#' })
}

var lineParts = regexp.MustCompile(`(\w+): (\w+) ([\w-]+)(?:, (?:field|method|pointer method) (\w+))?`)

// nameIn returns what a line is about, as a changelog writes it: merge.Upsert, Admin.Undo or -yes.
func nameIn(line string) string {
	parts := lineParts.FindStringSubmatch(line)
	if parts == nil {
		return line
	}
	pkg, keyword, name, member := parts[1], parts[2], parts[3], parts[4]
	switch {
	case keyword == "flag":
		return name
	case member != "":
		return name + "." + member
	}
	return pkg + "." + name
}

func report(lines []string, heading string) error {
	if lines == nil {
		return nil
	}
	return fmt.Errorf("%s:\n%s", heading, strings.Join(lines, "\n"))
}
