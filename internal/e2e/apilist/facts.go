package main

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// fact is one thing that a program can rely on. A later tree keeps it if it has the same line.
type fact struct {
	line string
	// object is the name that the fact is about. It is nil for a flag.
	object types.Object
	// owner is the type of a field or a method.
	owner *types.TypeName
	kind  factKind
	// mentions has the named types in the line.
	mentions []*types.TypeName
	// leaks has those of them that are internal, and have no public alias.
	leaks []string
}

// factKind is zero for a plain declaration.
type factKind int

const (
	// inherent is a member that programs use without naming it, such as an embedded field.
	inherent factKind = iota + 1
	comparability
)

type lister struct {
	facts []fact
	// aliases has the public alias of an internal type.
	aliases map[*types.TypeName]*types.TypeName
	// sealed are the interfaces that only the module's own types implement.
	sealed []*types.TypeName
	// prefix is the module's path, with a slash.
	prefix string
}

func listFacts(packages []*types.Package, prefix string) []fact {
	l := &lister{aliases: map[*types.TypeName]*types.TypeName{}, prefix: prefix}
	var objects []types.Object
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				objects = append(objects, object)
			}
		}
	}
	for _, object := range objects {
		name, isType := object.(*types.TypeName)
		if !isType {
			continue
		}
		if target := internalTarget(name); target != nil {
			l.aliases[target] = name
		}
		if in, ok := name.Type().Underlying().(*types.Interface); ok && isSealed(in) {
			l.sealed = append(l.sealed, name)
		}
	}
	for _, object := range objects {
		l.addObject(object)
	}
	return l.facts
}

// internalTarget returns the internal type that an alias stands for, or nil.
func internalTarget(name *types.TypeName) *types.TypeName {
	named, ok := types.Unalias(name.Type()).(*types.Named)
	if ok && named.Obj().Pkg() != nil && isInternal(named.Obj().Pkg().Path()) {
		return named.Obj()
	}
	return nil
}

func isSealed(in *types.Interface) bool {
	return slices.ContainsFunc(slices.Collect(in.Methods()), func(m *types.Func) bool { return !m.Exported() })
}

// add completes a fact whose line is some text, and then a type unless that is nil.
func (l *lister) add(f fact, text string, t types.Type) {
	pkg := f.object.Pkg()
	if f.owner != nil {
		pkg = f.owner.Pkg()
		text = "type " + f.owner.Name() + ", " + text
	}
	f.line = strings.TrimPrefix(pkg.Path(), l.prefix) + ": " + text
	if t != nil {
		f.line += l.spell(t, &f)
	}
	l.facts = append(l.facts, f)
}

var (
	qualifiedName = regexp.MustCompile(`«(.*?)»\.(\w+)`)
	// No program depends on the name of a parameter or a result.
	parameterName = regexp.MustCompile(`(\(|, )(?:_|[a-z]\w*) `)
)

// spell writes a type, and notes in the fact which others it names.
func (l *lister) spell(t types.Type, f *fact) string {
	if sig, ok := t.(*types.Signature); ok && sig.Results().Len() == 1 && sig.Results().At(0).Name() != "" && sig.TypeParams() == nil {
		t = withUnnamedResult(sig)
	}
	packages := map[string]*types.Package{}
	text := types.TypeString(t, func(pkg *types.Package) string {
		packages[pkg.Path()] = pkg
		return "«" + pkg.Path() + "»"
	})
	text = qualifiedName.ReplaceAllStringFunc(text, func(match string) string {
		parts := qualifiedName.FindStringSubmatch(match)
		pkg, name := packages[parts[1]], parts[2]
		named, _ := pkg.Scope().Lookup(name).(*types.TypeName)
		if alias := l.aliases[named]; alias != nil {
			named, pkg, name = alias, alias.Pkg(), alias.Name()
		}
		f.mentions = append(f.mentions, named)
		if isInternal(pkg.Path()) {
			f.leaks = append(f.leaks, pkg.Name()+"."+name)
		}
		return pkg.Name() + "." + name
	})
	text = parameterName.ReplaceAllString(text, "$1")
	if _, isFunc := f.object.(*types.Func); isFunc {
		return strings.TrimPrefix(text, "func")
	}
	return " " + text
}

// withUnnamedResult drops the parentheses that only a named result has.
func withUnnamedResult(sig *types.Signature) *types.Signature {
	result := types.NewParam(0, nil, "", sig.Results().At(0).Type())
	return types.NewSignatureType(nil, nil, nil, sig.Params(), types.NewTuple(result), sig.Variadic())
}

func (l *lister) addObject(object types.Object) {
	f := fact{object: object}
	switch o := object.(type) {
	case *types.Const:
		l.add(f, fmt.Sprintf("const %s = %s,", o.Name(), o.Val().ExactString()), o.Type())
	case *types.Var:
		l.add(f, "var "+o.Name(), o.Type())
	case *types.Func:
		l.add(f, "func "+o.Name(), o.Type())
	case *types.TypeName:
		l.addType(o)
	}
}

func (l *lister) addType(o *types.TypeName) {
	t := types.Unalias(o.Type())
	if o.IsAlias() && internalTarget(o) == nil {
		l.add(fact{object: o}, "type "+o.Name()+" =", t)
		return
	}
	switch under := t.Underlying().(type) {
	case *types.Interface:
		l.addInterface(o, under)
		return
	case *types.Struct:
		l.addStruct(o, under)
	default:
		l.add(fact{object: o}, "type "+o.Name(), under)
	}
	l.addMethods(o, t)
}

func (l *lister) addStruct(o *types.TypeName, s *types.Struct) {
	l.add(fact{object: o}, "type "+o.Name()+" struct", nil)
	for field := range s.Fields() {
		f := fact{object: field, owner: o}
		if field.Embedded() {
			f.kind = inherent
		}
		if field.Exported() {
			l.add(f, "field "+field.Name(), field.Type())
		}
	}
	if types.Comparable(o.Type()) {
		l.add(fact{object: o, owner: o, kind: comparability}, "comparable", nil)
	}
}

func (l *lister) addMethods(o *types.TypeName, t types.Type) {
	calledByStandardLibrary := []string{"Error", "Unwrap", "Is", "String", "MarshalJSON", "UnmarshalJSON", "MarshalText", "UnmarshalText"}
	ofValue := types.NewMethodSet(t)
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		m := selection.Obj()
		if !m.Exported() {
			continue
		}
		f := fact{object: m, owner: o}
		if slices.Contains(calledByStandardLibrary, m.Name()) {
			f.kind = inherent
		}
		if ofValue.Lookup(m.Pkg(), m.Name()) == nil {
			l.add(f, "pointer method "+m.Name(), m.Type())
		} else {
			l.add(f, "method "+m.Name(), m.Type())
		}
	}
	for _, sealed := range l.sealed {
		if types.AssignableTo(t, sealed.Type()) {
			l.add(fact{object: o, owner: o, kind: inherent}, "implements", sealed.Type())
		}
	}
}

// addInterface has all the methods in one line if a user can implement them, as one more would then be a break.
func (l *lister) addInterface(o *types.TypeName, in *types.Interface) {
	var names []string
	for m := range in.Methods() {
		if m.Exported() {
			names = append(names, m.Name())
			l.add(fact{object: m, owner: o, kind: inherent}, "method "+m.Name(), m.Type())
		}
	}
	slices.Sort(names)
	if isSealed(in) {
		names = []string{"unexported methods"}
	}
	l.add(fact{object: o}, fmt.Sprintf("type %s interface { %s }", o.Name(), strings.Join(names, ", ")), nil)
}
