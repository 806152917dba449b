package infer

import (
	"cmp"
	"fmt"
	"iter"
	"math/big"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/typemap"
)

// deepest is how far flattening and lists go, well inside what a type can nest. Below it is JSON.
const deepest = 7

// Survey is what some rows have shown of their fields. One goroutine uses it at a time.
type Survey struct {
	// Place is where in its source the next rows are, so that surveys of parts can be put in order.
	Place int64
	// Rows counts the rows of a whole source, bad ones too.
	Rows int64

	options Options
	depth   int
	fields  []*Field
	byName  map[string]*Field
	// excess names the first field over the limit.
	excess *string
	// nested counts the fields inside lists. The survey of whole rows shares it with those of its members.
	nested *int

	stored storedNames
	// together is reused by [Survey.NoteTogether]. inList has the members so far of the list that is being read.
	together big.Int
	inList   []*Field

	lookalikes []lookalike
}

// Field is what has been seen of one field, or of the elements of its lists.
type Field struct {
	// Name is the source's. That of a flattened one has dots.
	Name  string
	place int64

	counts []count
	// blank is true if it has been an empty text, and null if an element has been NULL.
	blank, null bool
	// These are the most of [Seen]'s, among the values that a wide type holds.
	whole, scale, length int32

	// tooBroad is true if its lists hold too many fields to keep track of. It then has no element.
	tooBroad bool

	// storedNumber is as in [storedNames]. beside has a bit for that of each field that has come in one record with this one.
	storedNumber int
	beside       *big.Int
	// objects counts the elements that have had this member, NULL or not.
	objects int64

	compared comparison

	element *Field
	members *Survey
}

type count struct {
	fits   fit
	values int64
}

// Field returns the field of a name, which is added if it is new.
func (s *Survey) Field(name string) *Field {
	f := s.byName[name]
	if f != nil {
		return f
	}
	f = &Field{Name: strings.Clone(name), place: s.Place, storedNumber: s.storedNumber(name)}
	if s.isFull() {
		s.excess = cmp.Or(s.excess, &f.Name)
		return f
	}
	if s.byName == nil {
		s.byName = map[string]*Field{}
	}
	if s.depth > 0 {
		*s.nested++
	}
	s.pairUp(f)
	s.fields, s.byName[f.Name] = append(s.fields, f), f
	return f
}

// Err is not nil once there are too many fields.
func (s *Survey) Err() error {
	if s.excess == nil {
		return nil
	}
	return fmt.Errorf("the field %.60q is over the limit of %d columns: if an object is keyed by ID, declare it as json, or else raise Inference.MaxColumns",
		*s.excess, s.options.MaxColumns)
}

// Note takes what one value that is not NULL has shown.
func (f *Field) Note(s Seen) {
	if s.fits == 0 {
		f.blank = true
		return
	}
	if f.length = max(f.length, s.length); s.fits&(asWideInteger|asWideDecimal) != 0 {
		f.whole, f.scale = max(f.whole, s.whole), max(f.scale, s.scale)
	}
	f.count(s.fits, 1)
}

func (f *Field) count(fits fit, values int64) {
	for i := range f.counts {
		if f.counts[i].fits == fits {
			f.counts[i].values += values
			return
		}
	}
	f.counts = append(f.counts, count{fits, values})
}

// Add takes a value of one of the survey's fields.
func (s *Survey) Add(f *Field, v typemap.Value) {
	s.add(f, v, s.depth)
	s.limitBreadth()
}

func (s *Survey) add(f *Field, v typemap.Value, depth int) {
	if isNull(v) {
		f.null = true
		return
	}
	seen := Of(v)
	f.Note(seen)
	switch {
	case s.options.Lists == 0 && s.options.Children == nil || depth >= deepest || f.tooBroad:
	case seen.fits&asList != 0:
		f.element = cmp.Or(f.element, new(Field))
		for _, element := range members(v) {
			s.add(f.element, element, depth+1)
		}
		if f.element.members != nil {
			f.element.members.endList()
		}
	case seen.fits&asObject != 0 && depth > s.depth: // only an element becomes a struct
		if f.members == nil {
			f.members = &Survey{options: s.options, stored: s.stored, depth: depth, nested: s.nested}
		}
		f.members.Place = s.Place
		for name, member := range members(v) {
			inner := f.members.Field(name)
			inner.objects++
			f.members.inList = append(f.members.inList, inner)
			f.members.Add(inner, member)
		}
	}
}

func isNull(v typemap.Value) bool {
	return v.IsNull() || v.Kind() == typemap.JSON && v.Text() == "null"
}

// members yields those of an array or a struct, or of well-formed JSON for one.
func members(v typemap.Value) iter.Seq2[string, typemap.Value] {
	if v.Kind() != typemap.JSON {
		return v.Members()
	}
	return func(yield func(string, typemap.Value) bool) {
		decoder := jsontext.NewDecoder(strings.NewReader(v.Text()), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		next := func() string {
			raw, _ := decoder.ReadValue() // it is empty at the closing bracket
			end := int(decoder.InputOffset())
			return v.Text()[end-len(raw) : end]
		}
		opening, _ := decoder.ReadToken()
		for isObject := opening.Kind() == '{'; ; {
			name, raw := "", next()
			if isObject && raw != "" {
				name, raw = Unquote(raw), next()
			}
			if raw == "" || !yield(name, typemap.JSONValue(raw)) {
				return
			}
		}
	}
}

// merge takes in another survey. Fields stay in the order of their places.
func (s *Survey) merge(other *Survey) {
	for _, f := range other.fields {
		s.Place = f.place
		s.Field(f.Name).merge(f, s.nested)
		s.limitBreadth()
	}
	s.excess = cmp.Or(s.excess, other.excess)
	slices.SortStableFunc(s.fields, func(a, b *Field) int { return cmp.Compare(a.place, b.place) })
}

// merge counts in nested the fields that it adds inside lists.
func (f *Field) merge(other *Field, nested *int) {
	for _, c := range other.counts {
		f.count(c.fits, c.values)
	}
	f.place, f.blank, f.null = min(f.place, other.place), f.blank || other.blank, f.null || other.null
	f.whole, f.scale, f.length = max(f.whole, other.whole), max(f.scale, other.scale), max(f.length, other.length)
	f.objects += other.objects
	f.compared.differs = f.compared.differs || other.compared.differs
	f.compared.repeats = f.compared.repeats || other.compared.repeats
	if other.beside != nil {
		f.noteBeside(other.beside)
	}
	f.tooBroad = f.tooBroad || other.tooBroad
	if f.tooBroad {
		f.element = nil
		return
	}
	if other.element != nil {
		f.element = cmp.Or(f.element, new(Field))
		f.element.merge(other.element, nested)
	}
	if other.members != nil {
		if f.members == nil {
			f.members = &Survey{options: other.members.options, stored: other.members.stored, depth: other.members.depth, nested: nested}
		}
		f.members.merge(other.members)
	}
}

// fitting counts the values that fit any of some types.
func (f *Field) fitting(fits fit) (values int64) {
	for _, c := range f.counts {
		if c.fits&fits != 0 {
			values += c.values
		}
	}
	return values
}

func (f *Field) values() int64 { return f.fitting(^fit(0)) }
