package admin

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/typemap"
)

// finding is what a stored bad row has of an erasure. A higher one outweighs a lower.
type finding int

const (
	hasNothing finding = iota
	mayHaveErased
	hasErased
)

// rejectFinder tells whether a bad row has one of an erasure's keys, or one of its values as a whole field.
type rejectFinder struct {
	*erasure
	// rowKeys has the keys by the text that rejects are stored with. The values are nil for a former key.
	rowKeys map[string]typemap.Row
	// columns has, in lower case, those of the target that are searched, and the path of each field of a child that is.
	columns map[string]bool
	// texts are the values as they were given and as they landed, in lower case if a rule may have changed theirs.
	texts     map[string]bool
	foldsCase bool
	// hasText is false if no column is a string. A number could be that of any field, so it counts only under its name.
	hasText bool
}

func (e *erasure) newRejectFinder(rowKeys map[string]typemap.Row) *rejectFinder {
	f := &rejectFinder{erasure: e, rowKeys: rowKeys, columns: map[string]bool{}, texts: map[string]bool{}}
	values := slices.Clone(e.search.Values)
	for _, c := range e.search.columns() {
		f.columns[strings.ToLower(c.Name)] = true
		f.hasText = f.hasText || c.Type.Kind == typemap.String
		values = append(values, c.Values...)
	}
	for _, c := range e.search.own {
		f.foldsCase = f.foldsCase || e.Opts.Rules.Converts(c.Name)
	}
	for _, v := range values {
		f.texts[f.normal(v.String())] = true
	}
	delete(f.texts, "")
	return f
}

func (f *rejectFinder) normal(text string) string {
	if f.foldsCase {
		text = strings.ToLower(text)
	}
	return strings.TrimSpace(text)
}

func (f *rejectFinder) judge(r storedReject) finding {
	rowKey := f.sql.WithoutPresentPrefix(r.text("row_key"))
	if _, isErased := f.rowKeys[rowKey]; isErased {
		return hasErased
	}
	fields := erased.FieldsOf(r.text("source_row"))
	found := f.findKey(fields, rowKey)
	for _, field := range fields {
		found = max(found, f.findValue(field))
	}
	if f.isSearched([]string{r.text("column_name")}) {
		for _, quoted := range erased.QuotedIn(r.text("message")) {
			if f.texts[f.normal(quoted)] {
				return hasErased
			}
		}
	}
	if found == hasNothing && f.isAmidText(r.text("source_row")) {
		return mayHaveErased
	}
	return found
}

// isAmidText looks for a value as a word of a row whose fields are not named, and may have been told apart wrongly.
func (f *rejectFinder) isAmidText(row string) bool {
	if !f.hasText || strings.HasPrefix(row, "{") && jsontext.Value(row).IsValid() {
		return false
	}
	row = f.normal(row)
	for text := range f.texts {
		if erased.HasWord(row, text) {
			return true
		}
	}
	return false
}

// namesOf returns what the column of a field may be called today. A name that was freed may be that of two.
func (f *rejectFinder) namesOf(path []string) []string {
	name := f.Opts.Rules.Name(strings.Join(path, "."))
	inList := append([]string{f.Opts.Rules.Name(path[0])}, path[1:]...)
	return []string{name, f.head.PresentName(name), strings.Join(inList, ".")}
}

// indexOf returns the place of the first field that is named for a column, or -1.
func (f *rejectFinder) indexOf(fields []erased.Field, column string) int {
	isColumn := func(name string) bool { return strings.EqualFold(name, column) }
	return slices.IndexFunc(fields, func(field erased.Field) bool {
		return field.Path != nil && slices.ContainsFunc(f.namesOf(field.Path), isColumn)
	})
}

func (f *rejectFinder) isSearched(path []string) bool {
	return slices.ContainsFunc(f.namesOf(path), func(name string) bool { return f.columns[strings.ToLower(name)] })
}

func (f *rejectFinder) findValue(field erased.Field) finding {
	switch {
	case !f.texts[f.normal(field.Text)]:
		return hasNothing
	case field.Path == nil && f.hasText, field.Path != nil && f.isSearched(field.Path):
		return hasErased
	case field.Path == nil:
		return mayHaveErased
	case f.hasText && !slices.ContainsFunc(f.namesOf(field.Path), func(name string) bool { return target.HasColumn(f.Info, name) }):
		return mayHaveErased // the source may have had the column under that name
	}
	return hasNothing
}

// findKey looks in the text, as the row may be from before the table had its key.
func (f *rejectFinder) findKey(fields []erased.Field, rowKey string) finding {
	if len(f.sql.Key()) == 0 {
		return hasNothing
	}
	var key typemap.Row
	for _, c := range f.identity {
		if i := f.indexOf(fields, c.Name); i >= 0 {
			key = append(key, typemap.StringValue(fields[i].Text))
		}
	}
	if len(key) == len(f.identity) {
		return f.findNamedKey(key)
	}
	isMissing := func(v typemap.Value) bool {
		return !slices.ContainsFunc(fields, func(field erased.Field) bool { return strings.TrimSpace(field.Text) == v.String() })
	}
	hadTheValues := func(former []string) bool {
		return rowKey == upkeep.FormerKeyPrefix(former)+upkeep.SpellValues(f.givenKey)
	}
	switch {
	case upkeep.IsPresentKey(rowKey) || f.givenKey == nil || slices.ContainsFunc(f.givenKey, isMissing):
		return hasNothing
	case slices.ContainsFunc(f.head.FormerKeys, hadTheValues): // which explains the fields that match
		return mayHaveErased
	case slices.ContainsFunc(f.identity, func(c typemap.Column) bool { return c.Type.Kind == typemap.String }):
		return hasErased
	}
	return mayHaveErased
}

// findNamedKey takes the text of a key, which is as the source had it, or as the rules left it.
func (f *rejectFinder) findNamedKey(texts typemap.Row) finding {
	candidates, _ := f.storedKeys(texts) // one that cannot be read is no key
	var asLanded typemap.Row
	for i, c := range f.identity {
		if values, err := f.heldPlainly(c, texts[i]); err == nil {
			asLanded = append(asLanded, values...)
		}
	}
	if slices.ContainsFunc(append(candidates, asLanded), func(key typemap.Row) bool { return f.keys.find(key) != nil }) {
		return hasErased
	}
	return hasNothing
}
