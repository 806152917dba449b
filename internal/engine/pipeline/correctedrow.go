package pipeline

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// correctedRow is a row that is given for a reject. A reject does not always hold its row as the source gave it, and
// these checks refuse a row that still has what only the reject had. Each error is a bad row's.
type correctedRow struct {
	plan *rules.Plan
	// landing is the incoming row after the rules.
	incoming, landing typemap.Row
}

func stillBad(column string, cause error) error {
	return &typemap.RowError{Column: column, Code: typemap.CodeValue, Err: cause}
}

// hashesIn returns all that looks like the work of a Hash rule. A Redact may have given the rows any form.
func hashesIn(rejects []Reject) map[string]bool {
	hashes, anyHash := map[string]bool{}, regexp.MustCompile(`\b[0-9a-f]{64}\b`)
	for _, reject := range rejects {
		for _, hash := range anyHash.FindAllString(reject.Source, -1) {
			hashes[hash] = true
		}
	}
	return hashes
}

func (r correctedRow) checkHashes(hashes map[string]bool) error {
	for i, v := range r.incoming {
		if field := r.plan.In[i].Name; r.plan.Hashes(field) && hashes[strings.Trim(v.String(), `" `)] {
			column := r.plan.Name(field)
			return stillBad(column, fmt.Errorf("it still has the hash of %q, which would be hashed again: give the source's value", column))
		}
	}
	return nil
}

// checkKey says why a row has no valid key.
func (r correctedRow) checkKey(key typemap.Schema) error {
	for _, column := range key {
		column.Required = true
		if _, err := column.Fit(r.value(column.Name), ""); err != nil {
			return err
		}
	}
	return nil
}

func (r correctedRow) value(column string) typemap.Value {
	if i := r.plan.Out.Index(column); i >= 0 {
		return r.landing[i]
	}
	return typemap.Value{}
}

func (r correctedRow) checkAgainst(reject *Reject) error {
	if err := r.checkStandIns(reject); err != nil || reject.Values == nil {
		return err
	}
	var edited map[string]json.RawMessage
	_ = json.Unmarshal([]byte(reject.Edited), &edited) // any other text was not copied from the reject
	return cmp.Or(r.checkConverted(reject), r.checkNotKept(reject, edited), r.checkNulls(reject, edited), r.checkUndeclared(reject, edited))
}

// checkStandIns refuses the text that a reject has in place of what a string column cannot hold.
func (r correctedRow) checkStandIns(reject *Reject) error {
	standIns := escapesIn(reject.Source)
	for name, text := range reject.Values {
		if text == nil {
			continue
		}
		standIns = append(standIns, escapesIn(*text)...)
		if *text == record.NotKept {
			standIns = append(standIns, *text)
		}
		if i := r.plan.Out.Index(name); i >= 0 && r.plan.Out[i].Partial && *text == typemap.Unchanged().String() && r.landing[i].Text() == *text {
			return stillBad(name, errors.New("the rejected row left it unchanged: write its value there"))
		}
	}
	if cut := strings.LastIndex(reject.Source, "... ("); cut >= 0 && strings.HasSuffix(reject.Source, " bytes in all)") {
		standIns = append(standIns, reject.Source[cut:])
	}
	for _, standIn := range standIns {
		for i, v := range r.incoming {
			field := r.plan.In[i].Name
			if !r.plan.Drops(field) && strings.Contains(v.String(), standIn) {
				return stillBad(r.plan.Name(field), fmt.Errorf("it still has the reject's %s, which stands for what could not be stored: "+
					"write the source's text there, in UTF-8", standIn))
			}
		}
	}
	return nil
}

// escapesIn returns those of the bytes that are not UTF-8, if a text is in Go's quotes because of such bytes.
func escapesIn(quoted string) (escapes []string) {
	text, _ := strconv.Unquote(quoted) // any other text has none
	for text != "" {
		char, size := utf8.DecodeRuneInString(text)
		if char == utf8.RuneError && size == 1 {
			escapes = append(escapes, fmt.Sprintf(`\x%02x`, text[0]))
		}
		text = text[size:]
	}
	slices.Sort(escapes)
	return slices.Compact(escapes)
}

// checkConverted refuses a value that a rule has made, if the rule would change it again. The source's own would land as the stored one.
func (r correctedRow) checkConverted(reject *Reject) error {
	for i, v := range r.incoming {
		column := r.plan.Name(r.plan.In[i].Name)
		stored := reject.Values[column]
		if stored != nil && r.plan.Converts(column) && v.String() == *stored && r.value(column).String() != *stored {
			return stillBad(column, errors.New("it still has the value that a rule has made, which would be changed again: give the source's"))
		}
	}
	return nil
}

// checkNotKept refuses a row that lacks a value which its reject could only name.
func (r correctedRow) checkNotKept(reject *Reject, edited map[string]json.RawMessage) error {
	for _, name := range slices.Sorted(maps.Keys(reject.Values)) {
		if string(edited[name]) == strconv.Quote(record.NotKept) && r.value(name).IsNull() && !r.plan.Drops(name) {
			return stillBad("", fmt.Errorf("the rejected row had a value for %q, which its reject could not keep: "+
				"give the source's, or to do without it take the member out of the reject's text", name))
		}
	}
	return nil
}

// checkNulls refuses a null that may stand for a value. A source leaves out each value that it
// cannot read, and the reject names only the first. One under an undeclared name may have been ignored.
func (r correctedRow) checkNulls(reject *Reject, edited map[string]json.RawMessage) error {
	wasReadWhole := reject.Values[reject.Column] != nil || reject.Code == string(typemap.CodeNull)
	if wasReadWhole && !r.plan.IgnoresUndeclared() {
		return nil
	}
	var doubtful []string
	for _, name := range slices.Sorted(maps.Keys(reject.Values)) {
		if reject.Values[name] == nil && string(edited[name]) == "null" && r.value(name).IsNull() {
			doubtful = append(doubtful, name)
		}
	}
	if doubtful == nil {
		return nil
	}
	return stillBad("", fmt.Errorf("its null for %q may stand for a value that could not be read: "+
		"give the source's value, or if that is NULL take the member out of the reject's text", doubtful))
}

// checkUndeclared refuses a row that still lacks the field for which it was rejected. A reject's values are only those of the table's columns.
func (r correctedRow) checkUndeclared(reject *Reject, edited map[string]json.RawMessage) error {
	if reject.Column == "" || edited == nil || r.plan.Drops(reject.Column) || !r.value(r.plan.Name(reject.Column)).IsNull() {
		return nil
	}
	for name := range reject.Values {
		inside, found := strings.CutPrefix(strings.ToLower(reject.Column), strings.ToLower(name))
		if found && (inside == "" || inside[0] == '.' || inside[0] == '[') {
			return nil
		}
	}
	for name := range edited {
		if _, found := reject.Values[name]; !found {
			return nil
		}
	}
	return stillBad("", fmt.Errorf("the reject lacks %q, and any other field that had no column: "+
		"add each from the source, and to the reject's text as null if it has no value", reject.Column))
}
