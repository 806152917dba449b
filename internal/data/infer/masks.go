package infer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// A field that a rule masks may come under another name, and inference would then give it a column, in clear.
// So the first pass notes which fields come together: one that has been beside the masked field is not that field.

// maskWatch is what a batch's records have shown of the masked fields. It is safe for concurrent use.
type maskWatch struct {
	batch *Batch
	// masked has the fields as their rules name them. Each slice below has an entry for each.
	masked []string
	// asMembers has the names by which an object could hold each, as [plainly] spells them.
	asMembers [][]string

	mu     sync.Mutex
	fields map[string]*watchedField
	// without counts the lists of fields that lacked the masked one, and headerWithout is true if one was a file's header.
	without       []int
	headerWithout []bool
}

type watchedField struct {
	// is is true for the masked field itself, and beside if a record had both.
	is, beside []bool
	// holds is true if its value had a member of that name, and holdsBeside if that was in a record with a value in the masked field.
	// repeats is true if it had that very value.
	holds, holdsBeside, repeats []bool
	// without counts the lists that had this field and lacked the masked one.
	without []int
}

// newMaskWatch returns nil if nothing is masked.
func newMaskWatch(b *Batch) *maskWatch {
	masked := slices.DeleteFunc(b.Rules.Secrets(), func(field string) bool { return field == "" })
	if len(masked) == 0 {
		return nil
	}
	n := len(masked)
	w := &maskWatch{batch: b, masked: masked, fields: map[string]*watchedField{}, without: make([]int, n), headerWithout: make([]bool, n)}
	for _, field := range masked {
		var names []string
		for _, name := range append(b.Rules.RenamedTo(field), field) {
			names = append(names, plainly(rules.Leaf(name)))
		}
		w.asMembers = append(w.asMembers, names)
	}
	return w
}

// field needs the lock while sources are read. Past the limit of columns, which fails the batch, it keeps no more.
func (w *maskWatch) field(name string) *watchedField {
	if f := w.fields[name]; f != nil {
		return f
	}
	n := len(w.masked)
	f := &watchedField{is: make([]bool, n), beside: make([]bool, n), without: make([]int, n)}
	f.holds, f.holdsBeside, f.repeats = make([]bool, n), make([]bool, n), make([]bool, n)
	for i, masked := range w.masked {
		f.is[i] = w.batch.Rules.Same(name, masked)
	}
	if len(w.fields) <= w.batch.MaxColumns {
		w.fields[strings.Clone(name)] = f
	}
	return f
}

// note takes the names of one record's fields, and returns the places of the masked fields that it lacks.
func (w *maskWatch) note(names []string, isHeader bool) (lacking []int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	fields := make([]*watchedField, len(names))
	for i, name := range names {
		fields[i] = w.field(name)
	}
	for i := range w.masked {
		has := slices.ContainsFunc(fields, func(f *watchedField) bool { return f.is[i] })
		for _, f := range fields {
			f.beside[i] = f.beside[i] || has
			if !has {
				f.without[i]++
			}
		}
		if !has {
			w.without[i]++
			w.headerWithout[i] = w.headerWithout[i] || isHeader
			lacking = append(lacking, i)
		}
	}
	return lacking
}

// NoteHeader takes the fields that every record of a file has.
func (b *Batch) NoteHeader(names []string) {
	if b.masks != nil && len(names) > 0 {
		b.masks.note(names, true)
	}
}

func (s *Survey) names() (names []string) {
	for _, f := range s.fields {
		names = append(names, f.Name)
	}
	return names
}

// Witness tells a batch which fields come together in records that have no header. One goroutine uses it at a time.
type Witness struct {
	watch *maskWatch
	// last has the names of the last record, and lacking the places of the masked fields that are not among them.
	last    []string
	lacking []int
	// at has each masked field's place in last, or -1, and values its JSON text if the source shows that.
	at     []int
	values []string
}

// NewWitness returns nil if no field is masked.
func (b *Batch) NewWitness() *Witness {
	if b.masks == nil {
		return nil
	}
	w := &Witness{watch: b.masks, at: slices.Repeat([]int{-1}, len(b.masks.masked)), values: make([]string, len(b.masks.masked))}
	for i := range b.masks.masked {
		w.lacking = append(w.lacking, i)
	}
	return w
}

// NoteFields takes the names of a record's fields, also of those that are NULL. It keeps none of them.
func (w *Witness) NoteFields(names []string) {
	if len(names) == 0 || slices.Equal(names, w.last) {
		return
	}
	w.last = w.last[:0]
	for _, name := range names {
		w.last = append(w.last, strings.Clone(name))
	}
	w.lacking = w.watch.note(names, false)
	for i, masked := range w.watch.masked {
		w.at[i] = slices.IndexFunc(names, func(name string) bool { return w.watch.batch.Rules.Same(name, masked) })
	}
}

// NoteValues takes how many fields the last record has, and what gives the JSON text of each.
func (w *Witness) NoteValues(fields int, valueOf func(field int) string) {
	for i, field := range w.at {
		if w.values[i] = ""; field >= 0 && field < fields {
			w.values[i] = valueOf(field)
		}
	}
}

// shortestSecret is the length, in JSON, below which two values are often equal by chance.
const shortestSecret = len(`"1234"`)

// NoteNested takes a field of the last record whose value is an object or a list.
func (w *Witness) NoteNested(name string, v typemap.Value) {
	text := plainly(v.String())
	for i, members := range w.watch.asMembers {
		if slices.ContainsFunc(members, func(member string) bool { return hasMember(text, member) }) {
			w.watch.mu.Lock()
			f := w.watch.field(name)
			f.holds[i] = true
			masked := w.values[i]
			f.holdsBeside[i] = f.holdsBeside[i] || !slices.Contains(w.lacking, i) && masked != "null" && masked != `""`
			f.repeats[i] = f.repeats[i] || len(masked) >= shortestSecret && strings.Contains(v.String(), masked)
			w.watch.mu.Unlock()
		}
	}
}

// plainly spells a text so that "taxID", "tax_id" and "Tax ID" are equal, and "_id" and "id" are not.
func plainly(text string) string {
	last := '"'
	return strings.Map(func(r rune) rune {
		if last != '"' && (r == '_' || r == ' ' || r == '-') {
			return -1
		}
		last = r
		return unicode.ToLower(r)
	}, text)
}

// hasMember overlooks one that is null.
func hasMember(json, name string) bool {
	for {
		_, rest, found := strings.Cut(json, `"`+name+`"`)
		value, isMember := strings.CutPrefix(strings.TrimSpace(rest), ":")
		if !found || isMember && !strings.HasPrefix(strings.TrimSpace(value), "null") {
			return found
		}
		json = rest
	}
}

// checkMasks refuses a field that may hold what a rule masks. Declaring it, or giving it a rule, says that it does not.
func (r resolver) checkMasks() error {
	names := r.survey.names()
	if err := r.Rules.CheckTwins(names); err != nil || r.masks == nil {
		return err
	}
	for i, masked := range r.masks.masked {
		inBatch := slices.ContainsFunc(names, func(name string) bool { return r.Rules.Same(name, masked) })
		if inBatch {
			r.noteMasked(masked)
		}
		hasNewColumn := false
		for _, name := range names {
			if !r.landsUnasked(name) {
				continue
			}
			hasNewColumn = hasNewColumn || !r.Knows(name)
			if doubt := r.doubtOf(name, i, inBatch); doubt != "" {
				return fmt.Errorf("the field %.60q would land in clear, and may hold the values of %q, which a rule masks: %s. "+
					"If it does, give it a rule too, or Rename it; if not, declare it in Options.Schema", name, masked, doubt)
			}
		}
		if hasNewColumn && !inBatch {
			r.Warnings = append(r.Warnings, fmt.Sprintf("no row has had the masked field %q: make sure that its rule spells it as the source does", masked))
		}
	}
	return nil
}

// landsUnasked reports whether a field has a column only by inference, and no mask.
func (r resolver) landsUnasked(field string) bool {
	name := r.Rules.Name(field)
	_, lands := r.at[rules.Fold(name)]
	_, declared := r.declared[rules.Fold(name)]
	return lands && !declared && !has(r.Roles.all(), name) && !r.Rules.Hides(field) && !r.Rules.Renames(field)
}

// nullsBeyondChance is how many rows must have no value in a masked field for that to be a sign.
const nullsBeyondChance = 10

// doubtOf says why a field may be the masked one at some place, or is empty.
func (r resolver) doubtOf(field string, place int, inBatch bool) string {
	masked, seen := r.masks.masked[place], r.masks.field(field)
	column := r.Rules.Name(masked)
	recorded, cameBefore := r.MaskedBefore[strings.ToLower(column)]
	kindBefore, kindNow := kindNamed(recorded), r.kindOfMasked(masked)
	kind := r.Schema[r.at[rules.Fold(r.Rules.Name(field))]].Type.Kind
	// Such as email_verified and password_changed_at.
	isAboutIt := (kind == typemap.Bool || kind == typemap.Timestamp) && kind != cmp.Or(kindNow, kindBefore)
	mayStandIn := !isAboutIt && !r.Knows(field) && !r.isNamedChild(r.Rules.Name(field))

	// The members of a Parquet struct are in no header, and count as that too.
	isAlwaysBeside := inBatch && seen.without[place] == 0
	mayHaveMovedIn := !seen.holdsBeside[place] && (seen.beside[place] || !isAlwaysBeside) && !r.storesMember(field, place)
	const reachOfARule = "which a rule reaches only with Inference.Flatten, and not in a list"

	switch asLookalike := r.doubtOfLookalike(field, masked); {
	case rules.SameButForPadding(field, masked):
		return "the names differ only at their ends"
	case rules.IsInside(field, masked):
		return "its name is that of a member of that field"
	case mayStandIn && seen.beside[place] && asLookalike != "" && r.couldBeOf(masked, kind):
		return asLookalike
	case mayStandIn && inBatch && kindNow == 0 && r.rows >= nullsBeyondChance && kindBefore != 0 && mayBeOne(kind, kindBefore):
		return "it is new, and that field has only been NULL beside it"
	case seen.repeats[place]:
		return "it has a member of that name and a row has the same value in both, " + reachOfARule
	case seen.holds[place] && (mayHaveMovedIn || mayStandIn && r.Stored != nil):
		return "it has a member of that name, " + reachOfARule
	case isAlwaysBeside:
		return ""
	case r.Knows(field), seen.beside[place], r.isNamedChild(r.Rules.Name(field)): // the program expects a named child
		return ""
	}
	hasCome := inBatch || r.Stored.Index(column) >= 0 || cameBefore
	switch {
	case r.masks.headerWithout[place] && (r.Rules.Hashes(masked) || hasCome):
		return "it is new in a file that lacks that field"
	case isAboutIt:
		return ""
	case rules.Alike(field, masked):
		return "the names are alike, and no row has both"
	case hasCome && (!inBatch || seen.without[place] == r.masks.without[place] || r.couldBeOf(masked, kind)):
		return "it is new in the rows that lack that field"
	}
	return ""
}

func (r resolver) noteMasked(field string) {
	var name string
	if kind := r.kindOfMasked(field); kind != 0 {
		name = kind.String()
	}
	r.Masked = r.Masked.With(rules.SeenMasks{strings.ToLower(r.Rules.Name(field)): name})
}

// kindNamed returns 0 for no name.
func kindNamed(name string) typemap.Kind {
	for kind := typemap.Kind(1); kind <= typemap.Table; kind++ {
		if kind.String() == name {
			return kind
		}
	}
	return 0
}

// kindOfMasked returns what the batch's values of a masked field would be inferred as, or 0 if there are none.
func (r resolver) kindOfMasked(masked string) typemap.Kind {
	i := slices.IndexFunc(r.survey.fields, func(f *Field) bool { return r.Rules.Same(f.Name, masked) && f.values() > 0 })
	if i < 0 {
		return 0
	}
	return r.survey.fields[i].best(candidates()).Kind
}

// couldBeOf reports whether the batch's values of a masked field could be given some kind. It is true if they are all NULL.
func (r resolver) couldBeOf(masked string, kind typemap.Kind) bool {
	own := r.kindOfMasked(masked)
	return own == 0 || mayBeOne(own, kind)
}

// storesMember reports whether a field's stored type has a member with the name of the masked field at some place.
// That member was there beside the mask, and so is another field.
func (r resolver) storesMember(field string, place int) bool {
	var isIn func(typemap.Type) bool
	isIn = func(t typemap.Type) bool {
		if t.Kind != typemap.Struct {
			return t.Kind.Nested() && isIn(t.Elem())
		}
		return slices.ContainsFunc(t.Fields(), func(c typemap.Column) bool {
			return slices.Contains(r.masks.asMembers[place], plainly(c.Name)) || isIn(c.Type)
		})
	}
	return isIn(r.known[rules.Fold(r.Rules.Name(field))])
}
