package rules

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// snakeCase joins a name's words with underscores, in lower case and without accents. Tables
// have its results for names, so they never change. It leaves its own results as they are.
func snakeCase(name string) string {
	isAccent := func(r rune) bool { return '\u0300' <= r && r <= '\u036f' }
	runes := []rune(norm.NFC.String(string(slices.DeleteFunc([]rune(norm.NFD.String(name)), isAccent))))
	var out strings.Builder
	parted := false
	for i, r := range runes {
		if r != '_' && !unicode.In(r, unicode.L, unicode.M, unicode.Nd) {
			parted = true
			continue
		}
		if out.Len() == 0 && unicode.IsDigit(r) || out.Len() > 0 && r != '_' && (parted || startsWord(runes, i)) && !strings.HasSuffix(out.String(), "_") {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(r))
		parted = false
	}
	return cmp.Or(out.String(), name)
}

// startsWord finds the capitals that start one, as in "unitPrice" and "HTTPStatus".
func startsWord(runes []rune, i int) bool {
	if !unicode.IsUpper(runes[i]) {
		return false
	}
	return !unicode.IsUpper(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])
}
