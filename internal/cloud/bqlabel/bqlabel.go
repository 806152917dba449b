// Package bqlabel has BigQuery's rules for the labels of jobs and tables.
package bqlabel

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxLabels = 64
	maxLength = 63
)

// Refuses reports whether no label may hold a character.
func Refuses(r rune) bool {
	return r != '_' && r != '-' && !unicode.In(r, unicode.Ll, unicode.Lo, unicode.N)
}

// Valid reports whether text can be a label's value.
func Valid(text string) bool { return len(text) <= maxLength && !strings.ContainsFunc(text, Refuses) }

// Check refuses labels that BigQuery would, rather than alter them.
func Check(labels map[string]string) error {
	for key, value := range labels {
		if first, _ := utf8.DecodeRuneInString(key); !unicode.IsLetter(first) || !Valid(key) || !Valid(value) {
			return fmt.Errorf("label %.70q=%.70q: use at most %d bytes of lower-case letters, digits, _ and -, and start the key with a letter",
				key, value, maxLength)
		}
	}
	if len(labels) > maxLabels {
		return fmt.Errorf("%d labels, any of Landfall's included, are over the limit of %d", len(labels), maxLabels)
	}
	return nil
}
