// Package jsonform compares JSON by meaning, as the clouds do not keep a document's text.
package jsonform

import "github.com/go-json-experiment/json/jsontext"

// Canonical respells a document, so that those that mean the same are the same text.
// Integers keep all their digits. What is not JSON stays as it is.
func Canonical(text string) string {
	document := jsontext.Value(text)
	if document.Format(jsontext.ReorderRawObjects(true), jsontext.CanonicalizeRawFloats(true)) != nil {
		return text
	}
	return string(document)
}

// Ordered is [Canonical] but for numbers, which keep their text, so that no two that differ become one.
func Ordered(text string) string {
	document := jsontext.Value(text)
	if document.Format(jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false)) != nil {
		return text
	}
	return string(document)
}
