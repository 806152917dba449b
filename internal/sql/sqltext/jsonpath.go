package sqltext

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxBareNumbers bounds the SQL, as each such step doubles a path's readings.
const maxBareNumbers = 3

// JSONPath lists the readings of a path, each spelled as ."items"[0]."sku".
type JSONPath []string

// MemberPath is the path to a member of the document itself, whatever dots or brackets its name has.
func MemberPath(name string) (JSONPath, error) {
	step, err := memberStep(name)
	return JSONPath{step}, err
}

// ParseJSONPath reads names with dots between, each followed by any indexes in brackets.
// A name that is a number is read both as a member and as an index, and a first "$" both as a member and as the document.
func ParseJSONPath(text string) (JSONPath, error) {
	path, err := parseSteps(text)
	if err != nil || !strings.HasPrefix(text, "$.") && !strings.HasPrefix(text, "$[") {
		return path, err
	}
	fromRoot, err := parseSteps(strings.TrimPrefix(text[1:], "."))
	return append(path, fromRoot...), err
}

func parseSteps(text string) (JSONPath, error) {
	path := JSONPath{""}
	for i, part := range strings.Split(text, ".") {
		name, indexes, err := cutIndexes(part)
		if err != nil {
			return nil, fmt.Errorf("path %q: %w", text, err)
		}
		if i == 0 && name == "" && indexes != "" { // the document is an array
			path = path.then(indexes)
			continue
		}
		member, err := memberStep(name)
		switch {
		case err != nil:
			return nil, fmt.Errorf("path %q: %w", text, err)
		case !isIndex(name):
			path = path.then(member + indexes)
		case len(path) == 1<<maxBareNumbers:
			return nil, fmt.Errorf("path %q: at most %d names can be numbers: write an array's index in brackets, as in items[0]", text, maxBareNumbers)
		default:
			path = append(path.then(member+indexes), path.then("["+name+"]"+indexes)...)
		}
	}
	return path, nil
}

func (p JSONPath) then(steps string) JSONPath {
	return Each(p, func(before string) string { return before + steps })
}

func memberStep(name string) (string, error) {
	unquotable := func(r rune) bool { return strings.ContainsRune(`"'\*`, r) || unicode.IsControl(r) }
	if name == "" || !utf8.ValidString(name) || strings.ContainsFunc(name, unquotable) {
		return "", errors.New(`a path cannot have an empty name, a control character or any of " ' \ *, and must be UTF-8`)
	}
	return `."` + name + `"`, nil
}

// cutIndexes splits "grid[1][2]" into "grid" and "[1][2]".
func cutIndexes(part string) (name, indexes string, _ error) {
	start := strings.IndexAny(part, "[]")
	if start < 0 {
		return part, "", nil
	}
	for rest := part[start:]; rest != ""; {
		inside, opened := strings.CutPrefix(rest, "[")
		index, after, closed := strings.Cut(inside, "]")
		if !opened || !closed || !isIndex(index) {
			return "", "", errors.New("brackets end a name and hold an index from 0 to 2147483647 with no leading zero, as in items[0].sku")
		}
		rest = after
	}
	return part[:start], part[start:], nil
}

// isIndex leaves "007" and long IDs to be members only.
func isIndex(text string) bool {
	n, err := strconv.ParseUint(text, 10, 31)
	return err == nil && strconv.FormatUint(n, 10) == text
}
