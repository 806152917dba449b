package rules

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/typemap"
)

// Hash keeps the key only inside a function, where printing a rule does not show it.
func Hash(column string, key []byte) Rule {
	if len(key) == 0 {
		return Rule{Column: column, Invalid: errors.New("a hash needs a key")}
	}
	key = slices.Clone(key)
	rawSum := func(text string) []byte {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	sum := func(text string) string { return hex.EncodeToString(rawSum(text)) }
	step := hashStep(sum, FloatText)
	step.withExponents = hashStep(sum, func(v typemap.Value) typemap.Value { return v })
	step.withExponents.withExponents = step.withExponents
	step.sealer = &sealer{sum: rawSum}
	return Rule{Column: column, Step: step}
}

const hashMeaning = "a hash under the key with the check "

// IsHash reports whether some steps, as [Plan.Meanings] spells them, end in a hash.
func IsHash(meaning string) bool { return strings.Contains(meaning, hashMeaning) }

func hashStep(sum func(string) string, respell func(typemap.Value) typemap.Value) *Step {
	const checked = "\xfflandfall key check" // no value is this text, as it is not UTF-8
	return &Step{
		meaning: hashMeaning + sum(checked)[:16], hashes: true,
		lands: func(t typemap.Type) (typemap.Type, error) {
			if t.Kind.Nested() {
				return t, fmt.Errorf("a column of type %s cannot be hashed", t.Kind)
			}
			return typemap.Type{Kind: typemap.String}, nil
		},
		apply: func(t typemap.Type, v typemap.Value) (typemap.Value, error) {
			v, err := t.Fit(v)
			if err != nil {
				return typemap.Value{}, err
			}
			return typemap.StringValue(sum(nested.HashedText(respell(rowset.Stored(v)), "", nil))), nil
		},
	}
}

// FloatText gives a float the text of the integer or the decimal that it prints as, and returns any other value as it is.
func FloatText(v typemap.Value) typemap.Value {
	switch {
	case v.Kind() != typemap.Float64:
		return v
	case v.Float64() == 0: // also the negative one
		return typemap.StringValue("0")
	}
	return typemap.StringValue(strconv.FormatFloat(v.Float64(), 'f', -1, 64))
}

// hashOf returns a field's hash, which is its last step, or nil.
func (s *Set) hashOf(field string) *Step {
	if steps := s.stepsOf(field); steps != nil && steps[len(steps)-1].hashes {
		return steps[len(steps)-1]
	}
	return nil
}

// Hashes reports whether a field lands as its keyed hash.
func (s *Set) Hashes(field string) bool { return s.hashOf(field) != nil }

// WritesFloatsInFull reports whether a field goes straight to a hash that takes 1234567 for a float, and not 1.234567e+06.
func (s *Set) WritesFloatsInFull(field string) bool {
	first := s.FirstStep(field)
	return first != nil && first.hashes && first != first.withExponents
}

// exponentsNote ends the text form of a column whose floats are hashed as format 2 did.
const exponentsNote = ", with exponents"

// HashTexts names, for each hashed column in lower case, the way in which its values become the text that is hashed.
// Under another way one source value can have another hash, as 00501 has as text and as a number. Ledgers store the names.
func (p *Plan) HashTexts() map[string]string { return p.HashTextsUnder(p.Set) }

// HashTextsUnder is [Plan.HashTexts] for a form of the plan's rules that [Set.Continuing] gave.
func (p *Plan) HashTextsUnder(continued *Set) map[string]string {
	var texts map[string]string
	for i, c := range p.columns {
		hash := continued.hashOf(p.Out[i].Name)
		if hash == nil {
			continue
		}
		kind := c.types[len(c.types)-1].Kind
		text := textOfKind(kind)
		if hash == hash.withExponents && (kind == typemap.Float64 || kind == typemap.String) {
			text += exponentsNote
		}
		if texts == nil {
			texts = map[string]string{}
		}
		texts[strings.ToLower(p.Out[i].Name)] = text
	}
	return texts
}

// textOfKind has one name for all numbers, as equal ones are spelled alike.
func textOfKind(kind typemap.Kind) string {
	if kind == typemap.Int64 || kind == typemap.Decimal || kind == typemap.Float64 {
		return "number"
	}
	return kind.String()
}

// ColumnTexts is [Plan.HashTextsUnder] for all of Out's columns, hashed or not.
func (p *Plan) ColumnTexts(continued *Set) map[string]string {
	texts := map[string]string{}
	for _, c := range p.Out {
		texts[strings.ToLower(c.Name)] = textOfKind(c.Type.Kind)
	}
	maps.Copy(texts, p.HashTextsUnder(continued))
	return texts
}

// SameText reports whether a source's value is spelled alike under two of [Plan.ColumnTexts]. An empty one is not known, and agrees with any.
// A column that keeps the source's spelling, as an inferred one does, spells a number as a string would.
func SameText(a, b string, keepsSpelling bool) bool {
	isAsSpelled := func(text string) bool {
		return strings.TrimSuffix(text, exponentsNote) == typemap.String.String() || keepsSpelling && text == textOfKind(typemap.Int64)
	}
	return a == b || a == "" || b == "" || isAsSpelled(a) && isAsSpelled(b)
}

// Continuing returns the rules for a table that holds hashes already, so that a value keeps the hash that it has.
// texts is as [Plan.HashTexts] gave it, and lacks the columns that format 2 hashed. It returns s itself if nothing changes.
func (s *Set) Continuing(columns []string, texts map[string]string) *Set {
	continued := s
	for _, column := range columns {
		text, recorded := texts[column]
		hash := s.hashOf(column)
		if hash == nil || hash == hash.withExponents || recorded && !strings.HasSuffix(text, exponentsNote) {
			continue
		}
		if continued == s {
			continued = new(*s)
			continued.steps = maps.Clone(s.steps)
		}
		steps := slices.Clone(s.stepsOf(column))
		steps[len(steps)-1] = hash.withExponents
		continued.steps[s.key(column)] = steps
	}
	return continued
}

// AsStaged is [Set.Continuing] for the texts of a manifest, which are nil if format 2 wrote it.
func (s *Set) AsStaged(texts map[string]string) *Set {
	if texts == nil {
		return s.Continuing(s.Secrets(), nil)
	}
	return s.Continuing(slices.Collect(maps.Keys(texts)), texts)
}

// Values returns all that a value of a source may be stored as in one of Out's columns, under today's hash key.
// The first is [Plan.Value]. A number can have a second hash, as format 2 wrote a float with an exponent.
func (p *Plan) Values(column string, v typemap.Value) ([]typemap.Value, error) {
	first, err := p.Value(column, v)
	if err != nil {
		return nil, err
	}
	values := []typemap.Value{first}
	hash := p.hashOf(column)
	if hash == nil || first.IsNull() {
		return values, nil
	}
	before := p.columns[p.Out.Index(column)]
	before.steps = before.steps[:len(before.steps)-1]
	v, _ = before.convert(v) // it has just succeeded
	t := before.types[len(before.steps)]
	v, _ = t.Fit(v)
	float, isFloat := asFloat(v)
	if !isFloat || t.Kind != typemap.Float64 && t.Kind != typemap.String {
		return values, nil
	}
	for _, text := range []string{FloatText(float).Text(), float.String()} {
		other, _ := hash.apply(typemap.Type{Kind: typemap.String}, typemap.StringValue(text)) // digits are a string
		if !slices.Contains(values, other) {
			values = append(values, other)
		}
	}
	return values, nil
}

// asFloat takes a float, or the text that one is hashed as. So 007 and 7.0 are none.
func asFloat(v typemap.Value) (typemap.Value, bool) {
	if v.Kind() != typemap.String {
		return v, v.Kind() == typemap.Float64
	}
	f, err := strconv.ParseFloat(v.Text(), 64)
	float := typemap.Float64Value(f)
	return float, err == nil && !math.IsNaN(f) && FloatText(float).Text() == v.Text()
}

// HashMeaning spells the rule that hashes a field, as [Plan.Meanings] does. It is empty if there is none.
func (s *Set) HashMeaning(field string) string {
	if hash := s.hashOf(field); hash != nil {
		return hash.meaning
	}
	return ""
}
