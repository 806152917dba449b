package admin

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/typemap"
)

// rejectFinder tells whether a bad row's text has one of an erasure's values as a whole field.
type rejectFinder struct {
	rules   *rules.Set
	columns typemap.Schema
	// texts are the values as they were given and as they landed, in lower case if a rule may have changed theirs.
	texts     map[string]bool
	foldsCase bool
	// hasText is false if no column is a string. A number could be that of any field, so it is looked for only under its name.
	hasText bool
	quoted  *regexp.Regexp
}

func newRejectFinder(match upkeep.ValueMatch, given []typemap.Value, set *rules.Set) *rejectFinder {
	f := &rejectFinder{rules: set, texts: map[string]bool{}, quoted: regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)}
	given = slices.Clone(given)
	for _, c := range match {
		f.columns, given = append(f.columns, c.Column), append(given, c.Values...)
		f.hasText, f.foldsCase = f.hasText || c.Type.Kind == typemap.String, f.foldsCase || set.Converts(c.Name)
	}
	for _, v := range given {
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

func (f *rejectFinder) isValue(text string) bool { return f.texts[f.normal(text)] }

func (f *rejectFinder) isColumn(field string) bool { return f.columns.Index(f.rules.Name(field)) >= 0 }

func (f *rejectFinder) inRow(text string) bool {
	switch {
	case strings.HasPrefix(text, "{") && jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)):
		return f.inObject(text)
	case !f.hasText:
		return false
	case strings.HasPrefix(text, "{"):
		return f.inQuotes(text)
	}
	return slices.ContainsFunc([]rune(",;\t|^~:"), func(separator rune) bool {
		parser := csv.NewReader(strings.NewReader(text))
		parser.Comma, parser.LazyQuotes, parser.TrimLeadingSpace = separator, true, separator != '\t'
		fields, _ := parser.Read() // it gives what it could read
		return slices.ContainsFunc(fields, f.isValue)
	})
}

func (f *rejectFinder) inObject(text string) bool {
	decoder := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		if kind := token.Kind(); (kind == '"' || kind == '0') && f.isValue(token.String()) && f.isColumn(strings.Join(slices.Collect(decoder.StackPointer().Tokens()), ".")) {
			return true
		}
	}
}

func (f *rejectFinder) inMessage(column, message string) bool {
	return f.isColumn(column) && f.inQuotes(message)
}

func (f *rejectFinder) inQuotes(text string) bool {
	return slices.ContainsFunc(f.quoted.FindAllString(text, -1), func(quoted string) bool {
		content, err := strconv.Unquote(strings.ReplaceAll(quoted, `\/`, "/"))
		return err == nil && f.isValue(content)
	})
}
