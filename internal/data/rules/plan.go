package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/typemap"
)

// Plan is a [Set] applied to a list of columns. It is safe for concurrent use.
type Plan struct {
	*Set
	// In has the columns of incoming rows, and Out those that land.
	In, Out typemap.Schema
	// columns has one for each of Out.
	columns []planned
}

type planned struct {
	from  int
	steps []*Step
	// types has the column's type before each step.
	types []typemap.Type
	// aboveSecret is true if a masked field would be inside the column's value, were that an object or a list.
	aboveSecret bool
}

// Plan takes the columns of incoming rows, under the source's names or the table's.
func (s *Set) Plan(in typemap.Schema) (*Plan, error) {
	p, spelled := &Plan{Set: s, In: in}, make(map[string]string, len(in))
	for i, c := range in {
		name := s.Name(c.Name)
		if other, taken := spelled[Fold(name)]; taken {
			return nil, Collision(other, c.Name, name)
		}
		if spelled[Fold(name)] = c.Name; s.Drops(c.Name) {
			continue
		}
		column := planned{from: i, steps: s.stepsOf(c.Name)}
		column.aboveSecret = !s.Hashes(name) && slices.ContainsFunc(s.Secrets(), func(field string) bool { return s.isInside(field, name) })
		for _, step := range column.steps {
			var err error
			column.types = append(column.types, c.Type)
			if c.Type, err = step.lands(c.Type); err != nil {
				return nil, fmt.Errorf("column %q: %w", name, err)
			}
		}
		c.Name = name
		p.Out, p.columns = append(p.Out, c), append(p.columns, column)
	}
	return p, p.checkSecrets()
}

// Collision is the error for two fields that the rules give one name.
func Collision(a, b, column string) error {
	return fmt.Errorf("%q and %q would both land in the column %q: rename or drop one", a, b, column)
}

// checkSecrets refuses a rule that names something inside a column, where it would mask nothing.
func (p *Plan) checkSecrets() error {
	for _, field := range p.Secrets() {
		for _, c := range p.Out {
			holdsFields := c.Type.Kind == typemap.JSON || c.Type.Kind.Nested() || c.Type.Kind == typemap.String && !p.flatten && !p.Hashes(c.Name)
			if holdsFields && p.isInside(field, c.Name) {
				return fmt.Errorf("%q is inside the column %q, where no rule reaches: flatten that, or drop it whole", field, c.Name)
			}
		}
	}
	return nil
}

func (s *Set) isInside(field, column string) bool {
	for i := range len(field) {
		if (field[i] == '.' || strings.HasPrefix(field[i:], "__")) && s.Same(field[:i], column) {
			return true
		}
	}
	return false
}

// CheckUsed refuses a rule for the values of a column that there is not.
func (p *Plan) CheckUsed() error {
	if p.Set != nil {
		for _, name := range slices.Sorted(maps.Keys(p.steps)) {
			if !slices.ContainsFunc(p.Out, func(c typemap.Column) bool { return p.key(c.Name) == name }) {
				return fmt.Errorf("a rule is for the column %q, which the schema lacks", strings.ToLower(name))
			}
		}
	}
	return nil
}

// ChangesRows reports whether rows must pass through [Plan.Apply].
func (p *Plan) ChangesRows() bool {
	return len(p.In) != len(p.Out) || slices.ContainsFunc(p.columns, func(c planned) bool { return c.steps != nil || c.aboveSecret })
}

// Apply turns an incoming row into one that lands. The error is a [*typemap.RowError] that gives no masked value away.
func (p *Plan) Apply(dst, row typemap.Row) (typemap.Row, error) {
	dst, i, err := p.convert(dst, row)
	if err == nil {
		return dst, nil
	}
	bad := &typemap.RowError{Column: p.Out[i].Name, Code: typemap.CodeValue, Values: slices.Clone(dst), Err: err}
	if p.hidesCause(bad.Column) {
		bad.Err = errWithheld()
	} else if given := row[p.columns[i].from]; p.masksNamedField() && given.Kind() == typemap.String && quotes(err, given.Text()) {
		bad.Err = errors.New("a rule cannot read the value, " + asShifted)
	}
	if p.Masks() {
		p.addDigest(bad, typemap.RowError{Values: row, Err: err})
	}
	return dst[:0], bad
}

// convert leaves NULL for each value that fails, and returns the first such column. The row may be short.
func (p *Plan) convert(dst, row typemap.Row) (_ typemap.Row, failed int, first error) {
	dst = dst[:0]
	for i := range p.columns {
		var v typemap.Value
		var err error
		if c := &p.columns[i]; c.from < len(row) {
			v, err = c.convert(row[c.from])
		}
		if dst = append(dst, v); first == nil {
			failed, first = i, err
		}
	}
	return dst, failed, first
}

func (c *planned) convert(v typemap.Value) (_ typemap.Value, err error) {
	if c.aboveSecret && (v.Kind().Nested() || strings.Contains(v.Text(), "{")) {
		return typemap.Value{}, errors.New("it holds an object, which may have a masked field")
	}
	for i, step := range c.steps {
		if v.IsNull() || v.IsUnchanged() {
			break
		}
		if v, err = step.apply(c.types[i], v); err != nil {
			return typemap.Value{}, err
		}
	}
	return v, nil
}

// Value returns what a value of a source lands as in one of Out's columns.
func (p *Plan) Value(column string, v typemap.Value) (typemap.Value, error) {
	i := p.Out.Index(column)
	v, err := p.columns[i].convert(v)
	if err == nil {
		v, err = p.Out[i].Type.Fit(v)
	}
	if err != nil && p.Hashes(column) {
		err = errWithheld()
	}
	return v, err
}

// Meanings spells the steps of each column that has any, by its name in lower case.
func (p *Plan) Meanings() map[string]string {
	meanings := map[string]string{}
	for i, c := range p.columns {
		var steps []string
		for _, step := range c.steps {
			steps = append(steps, step.meaning)
		}
		if steps != nil {
			meanings[strings.ToLower(p.Out[i].Name)] = strings.Join(steps, ", then ")
		}
	}
	return meanings
}

// String spells the rules that change or drop values.
func (p *Plan) String() string {
	var spelled []string
	for column, meaning := range p.Meanings() {
		spelled = append(spelled, column+": "+meaning)
	}
	for _, field := range p.Secrets() {
		if p.Drops(field) {
			spelled = append(spelled, strings.ToLower(p.Name(field))+": dropped")
		}
	}
	slices.Sort(spelled)
	return strings.Join(spelled, "; ")
}

// SpellNaming lists the rules that decide which column a field lands in.
func (s *Set) SpellNaming() (spelled []string) {
	if s == nil {
		return nil
	}
	for from, to := range s.renames {
		spelled = append(spelled, strings.ToLower(fmt.Sprintf("%q renamed to %q", from, to)))
	}
	for rule, isSet := range map[string]bool{"SnakeCase": s.snakeCase, "IgnoreUndeclared": s.ignoreUndeclared, "Flatten": s.flatten} {
		if isSet {
			spelled = append(spelled, rule)
		}
	}
	slices.Sort(spelled)
	return spelled
}

// Harmless marks an error that quotes nothing of its row, though it may quote a field's name.
type Harmless struct{ Err error }

func (h Harmless) Error() string { return h.Err.Error() }
func (h Harmless) Unwrap() error { return h.Err }

// Shiftable marks an error that quotes a field of a CSV line, where a missing or an extra separator can put any of the line's values.
type Shiftable struct{ Err error }

func (s Shiftable) Error() string { return s.Err.Error() }
func (s Shiftable) Unwrap() error { return s.Err }

const asShifted = "which is withheld, as in a line whose fields have shifted it could be a masked one"

// masksNamedField overlooks a rule for the fields with no name.
func (s *Set) masksNamedField() bool {
	return slices.ContainsFunc(s.Secrets(), func(field string) bool { return field != "" })
}

// quotes reports whether an error has the start of some text.
func quotes(err error, text string) bool {
	const enough = 4
	text = strings.TrimSpace(text)
	start := text[:min(len(text), enough)]
	return strings.Contains(err.Error(), start) || strconv.Quote(start) != `"`+start+`"` // it may be there in escapes
}

// hidesCause takes one of Out's columns.
func (p *Plan) hidesCause(column string) bool {
	return p.Hashes(column) || p.columns[p.Out.Index(column)].aboveSecret
}

func errWithheld() error { return errors.New("the cause is withheld, as it could show a masked value") }

// Reject returns a source's bad row in the table's terms. If anything is masked, the row's own
// text goes, and only what is known to belong to other columns stays.
func (p *Plan) Reject(bad typemap.RowError) *typemap.RowError {
	if p.Set == nil {
		return &bad
	}
	asGiven := bad
	given, column := bad.Values, p.Name(bad.Column)
	known := p.Out.Index(column) >= 0
	if given != nil {
		bad.Values, _, _ = p.convert(nil, given) // one fault is enough
	}
	if known {
		bad.Column = column
	}
	if !p.Masks() {
		return &bad
	}
	_, harmless := errors.AsType[Harmless](bad.Err)
	broken := bad.Code == typemap.CodeMalformed
	if bad.Source = ""; broken && bad.Column == "" || len(given) != len(p.In) { // its values may have slipped into other columns
		bad.Values = nil
	}
	_, shiftable := errors.AsType[Shiftable](bad.Err)
	switch {
	case harmless:
	case broken || !known || p.hidesCause(column) || p.quotesSecret(fmt.Sprint(bad.Err), given):
		bad.Err = errWithheld()
	case shiftable && p.masksNamedField():
		bad.Err = Harmless{fmt.Errorf("a column of type %s cannot take the value, %s", p.Out[p.Out.Index(column)].Type, asShifted)}
	}
	p.addDigest(&bad, asGiven)
	return &bad
}

// Conceal is [Plan.Reject] for a bad row that has yet to reach the load. All of it is then safe to show.
// Its values, which are those of an incoming row, go on under their names.
func (p *Plan) Conceal(bad typemap.RowError) *typemap.RowError {
	trace := &record.Trace{Names: p.In.Names(), Values: bad.Values, Hidden: p.Masks()}
	if p.Masks() {
		safe := p.Reject(bad)
		bad.Err, bad.Source, bad.Values = safe.Err, safe.Source, nil
		if safe.Values == nil {
			trace.Values = nil
		}
		trace.Hashed = slices.DeleteFunc(p.In.Names(), func(name string) bool { return !p.Hashes(name) })
	}
	record.SetTrace(&bad, trace)
	return &bad
}

func (p *Plan) quotesSecret(message string, row typemap.Row) bool {
	for i, v := range row[:min(len(row), len(p.In))] {
		if name := p.In[i].Name; !v.IsNull() && (p.Drops(name) || p.Hashes(name)) && strings.Contains(message, v.String()) {
			return true
		}
	}
	return false
}

// ErrLoadFailed matches the error of a whole load, which a source can meet if it lands another table.
var ErrLoadFailed = errors.New("a load has failed")

// BadRow returns the row error in err, or nil. It looks through wrappers, but not into
// joined errors, of which another may be fatal, nor into another load's failure.
func BadRow(err error) *typemap.RowError {
	if errors.Is(err, ErrLoadFailed) {
		return nil
	}
	for ; err != nil; err = errors.Unwrap(err) {
		if bad, ok := err.(*typemap.RowError); ok { //nolint:errorlint
			return bad
		}
	}
	return nil
}
