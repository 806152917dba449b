package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall/landfall/typemap"
)

// A reject does not always hold its row as the source gave it. These checks refuse
// the corrections that would then land a wrong value with no error.

// checkNulls refuses a null that may stand for a value. A source leaves out each value that it
// cannot read, and the reject names only the first.
func (c correction) checkNulls() error {
	stored := c.storedValues()
	if stored[c.Column] != nil || c.Code == string(typemap.CodeNull) {
		return nil
	}
	var edited map[string]json.RawMessage
	_ = json.Unmarshal([]byte(c.text), &edited) // a line of CSV was not copied from the reject
	var doubtful []string
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		if stored[name] == nil && string(edited[name]) == "null" {
			doubtful = append(doubtful, name)
		}
	}
	if doubtful == nil {
		return nil
	}
	return fmt.Errorf("its null for %q may stand for a value that could not be read: write the source's value there, or take the member out if that is NULL", doubtful)
}

// checkUndeclared refuses a row that still lacks the field for which it was rejected. A reject's values are only those of the table's columns.
func (c correction) checkUndeclared() error {
	stored := c.storedValues()
	var edited map[string]json.RawMessage
	_ = json.Unmarshal([]byte(c.text), &edited) // a line of CSV was not copied from the reject
	if c.Column == "" || stored == nil || edited == nil {
		return nil
	}
	for name := range stored {
		if inside, found := strings.CutPrefix(strings.ToLower(c.Column), strings.ToLower(name)); found && (inside == "" || inside[0] == '.' || inside[0] == '[') {
			return nil
		}
	}
	for name := range edited {
		if _, found := stored[name]; !found {
			return nil
		}
	}
	return fmt.Errorf("the reject lacks %q, and any other field that had no column: add each from the source, as null if it has no value", c.Column)
}

// storedValues returns nil for a reject that has its row's own text.
func (c correction) storedValues() (values map[string]*string) {
	if c.FromValues {
		_ = json.Unmarshal([]byte(c.Source), &values) // it has this form
	}
	return values
}

// checkOneSource refuses to read lines of two files under one header, as their columns may be in another order.
func checkOneSource(lines []correction) error {
	for _, c := range lines {
		if first := lines[0]; c.LoadID != first.LoadID || c.File != first.File {
			return fmt.Errorf("%s and %s are lines of different files, and -header is that of one: land each file's rows by themselves, as from rejects export -load", first, c)
		}
	}
	return nil
}
