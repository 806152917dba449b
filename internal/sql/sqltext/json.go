package sqltext

import (
	"fmt"

	"github.com/landfall/landfall/typemap"
)

// ParseJSON turns an expression of JSON text into the dialect's JSON type.
func (s Syntax) ParseJSON(expr string) string { return fmt.Sprintf(s.dialect().parseJSONFormat, expr) }

// JSONText is the reverse of ParseJSON. NULL stays NULL.
func (s Syntax) JSONText(expr string) string { return fmt.Sprintf(s.dialect().jsonTextFormat, expr) }

// Equatable gives an expression in a form that has equality, which JSON, arrays and structs may lack.
func (s Syntax) Equatable(expr string, t typemap.Type) string {
	if equatable := s.dialect().nesting.equatable; t.Kind.Nested() && equatable != nil {
		return equatable(s, expr, t)
	}
	if t.Kind == typemap.JSON && !s.dialect().jsonHasEquality {
		return s.JSONText(expr)
	}
	return expr
}

// JSONMember is a place in a document.
type JSONMember struct {
	// Document is an expression of the JSON type, or if InText of JSON text.
	Document string
	InText   bool
	Path     JSONPath
}

// jsonPlace is one reading of a member's path.
type jsonPlace struct {
	document string
	inText   bool
	// path is in JSONPath, without the $.
	path string
}

func (s Syntax) callAt(function string, p jsonPlace) string {
	return function + "(" + p.document + ", " + s.String("$"+p.path) + ")"
}

// firstOf selects the reading that leads somewhere. No two do, as nothing is both an object and an array.
func (m JSONMember) firstOf(selectAt func(jsonPlace) string) string {
	found := Each(m.Path, func(path string) string { return selectAt(jsonPlace{m.Document, m.InText, path}) })
	if len(found) == 1 {
		return found[0]
	}
	return "COALESCE(" + List(found...) + ")"
}

// Extract selects a member of a document as a type, through the warehouse's own cast.
func (s Syntax) Extract(m JSONMember, t typemap.Type) string { return s.extract(m, t, "CAST") }

// TryExtract is Extract that gives NULL where the cast would fail.
func (s Syntax) TryExtract(m JSONMember, t typemap.Type) string {
	return s.extract(m, t, s.dialect().tryCast)
}

func (s Syntax) extract(m JSONMember, t typemap.Type, cast string) string {
	d := s.dialect()
	switch {
	case t.Kind == typemap.JSON:
		return m.firstOf(func(p jsonPlace) string { return d.jsonNode(s, p) })
	case t.Kind == typemap.String:
		return s.scalar(m)
	case d.fromText != nil:
		return d.fromText(s, cast, s.scalar(m), t)
	}
	return s.castBy(cast, s.scalar(m), t)
}

func (s Syntax) scalar(m JSONMember) string {
	return m.firstOf(func(p jsonPlace) string { return s.dialect().jsonScalar(s, p) })
}

// Unreadable is a condition that holds where a member has a value other than null, and TryExtract
// gives NULL all the same. It is empty if the type takes every value.
func (s Syntax) Unreadable(m JSONMember, t typemap.Type) string {
	present := s.dialect().jsonPresent
	switch {
	case t.Kind == typemap.JSON, t.Kind == typemap.String && present == nil:
		return ""
	case present == nil:
		return And(s.scalar(m)+" IS NOT NULL", s.TryExtract(m, t)+" IS NULL")
	}
	anywhere := Each(m.Path, func(path string) string { return present(s, jsonPlace{m.Document, m.InText, path}) })
	return And("("+Join(anywhere, " OR ")+")", s.TryExtract(m, t)+" IS NULL")
}
