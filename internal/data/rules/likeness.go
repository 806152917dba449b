package rules

import (
	"slices"
	"strings"
	"unicode"
)

// A rule finds its field by an exact name. These find the names that come close, which must not land in clear unasked.

// levels parts a name where it nests, as "user.ssn" and "user__ssn" do. Underscores at the start are part of the first level.
func levels(name string) []string {
	rest := strings.TrimLeft(name, "_")
	parts := strings.Split(strings.ReplaceAll(rest, "__", "."), ".")
	parts[0] = name[:len(name)-len(rest)] + parts[0]
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

// Leaf returns the last level of a name: "ssn" for "user.ssn".
func Leaf(name string) string {
	if parts := levels(name); len(parts) > 0 {
		return parts[len(parts)-1]
	}
	return name
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Cc) }

// words returns those of a name, in lower case. A sign at its start stays on the first, since "_id" and "@id" are not "id".
func words(name string) []string {
	name = strings.TrimFunc(name, isBlank)
	rest := strings.TrimLeftFunc(name, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.Nd) })
	parts := strings.FieldsFunc(snakeCase(rest), func(r rune) bool { return r == '_' })
	if len(parts) == 0 {
		return []string{name}
	}
	parts[0] = name[:len(name)-len(rest)] + parts[0]
	return parts
}

// Letters spells a name so that all that [Rule.SnakeCase], flattening or a change of case can make of it are equal.
func Letters(name string) string {
	name = Fold(snakeCase(name))
	rest := strings.TrimLeft(name, "_")
	return name[:len(name)-len(rest)] + strings.ReplaceAll(rest, "_", "")
}

// IsInside reports whether a name is that of a member of another, in any spelling of that.
func IsInside(name, outer string) bool {
	parts := levels(name)
	for i := 1; i < len(parts); i++ {
		if Letters(strings.Join(parts[:i], ".")) == Letters(outer) {
			return true
		}
	}
	return false
}

// sameWords reports whether two names differ only in case, and in what parts their words.
func sameWords(a, b string) bool {
	return slices.EqualFunc(levels(a), levels(b), func(a, b string) bool { return strings.Join(words(a), "") == strings.Join(words(b), "") })
}

// SameButForPadding reports whether two names differ only in case, in blanks around them, or in underscores at the end.
func SameButForPadding(a, b string) bool {
	trim := func(name string) string { return strings.TrimRight(strings.TrimFunc(name, isBlank), "_") }
	return strings.EqualFold(trim(a), trim(b))
}

// Alike reports whether a field's name may be a new or a misspelt form of another: "email_address" or "emial" of "email".
func Alike(field, other string) bool {
	if strings.Join(words(field), "") == strings.Join(words(other), "") {
		return true
	}
	own, sought := words(Leaf(field)), words(Leaf(other))
	whole := strings.Join(sought, "")
	for i := range own {
		for j := i + 1; j <= len(own); j++ {
			if run := strings.Join(own[i:j], ""); run == whole || strings.TrimRightFunc(run, unicode.IsDigit) == whole {
				return true
			}
		}
	}
	isShortened := len(own) < len(sought) && slices.Equal(own, sought[:len(own)])
	return isShortened || isSlipOf([]rune(strings.Join(own, "")), []rune(whole))
}

// isSlipOf reports whether one slip of the hand turns a name into another: a letter more, less or other, or two changed round.
func isSlipOf(a, b []rune) bool {
	const shortest = 3 // any two shorter names are that close
	if min(len(a), len(b)) < shortest {
		return false
	}
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
	return swapped || len(a) <= 1 && len(b) <= 1
}
