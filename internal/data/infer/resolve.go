package infer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Table is what inference starts from.
type Table struct {
	Options
	Dialect  typemap.Dialect
	Contract typemap.Contract
	Rules    *rules.Set
	Roles    Roles
	// Declared are the columns that the options give, and Stored those of the target, which is nil if there is none yet.
	Declared, Stored typemap.Schema
	// Unrecorded names the stored columns that no inferring load has had. With Contract.OtherColumns they are left alone unless the batch has them.
	Unrecorded []string
	// Unfilled names the columns and members that have come since the last such load, by hand or by a load that failed.
	Unfilled []string
	// MissingBefore is [Reading.Missing] of the table's last batch.
	MissingBefore []string
	// MaskedBefore is [Reading.Masked] of the table's earlier loads.
	MaskedBefore rules.SeenMasks
}

// Roles names the columns that a table's options give a meaning.
type Roles struct {
	Key []string
	// Ordered are the version, the cursor and the partition column. Text would put "10" before "9".
	Ordered []string
	// Flag marks a delete. Added are those that the mode adds to the target.
	Flag  string
	Added []string
}

// RolesOf takes a spec that has yet to be given its schema.
func RolesOf(spec merge.Spec) (r Roles) {
	switch mode := spec.Mode.(type) {
	case *merge.Append, *merge.Upsert, *merge.History:
		spec.Mode, _ = reflect.ValueOf(mode).Elem().Interface().(merge.Mode)
		return RolesOf(spec)
	case merge.Append:
		r.Key = mode.Key
	case merge.Upsert:
		r.Key, r.Ordered, r.Flag = mode.Key, slices.Clone(mode.Version), cmp.Or(mode.HardDelete, mode.SoftDelete)
	case merge.History:
		r.Key, r.Ordered, r.Flag = mode.Key, []string{mode.Version}, mode.Deleted
		r.Added = []string{cmp.Or(mode.ValidFrom, "_valid_from"), cmp.Or(mode.ValidTo, "_valid_to"), cmp.Or(mode.IsCurrent, "_is_current")}
	}
	r.Ordered = slices.DeleteFunc(append(r.Ordered, spec.Cursor, spec.Partition.Column), func(name string) bool { return name == "" })
	return r
}

func (r Roles) all() []string {
	return slices.DeleteFunc(slices.Concat(r.Key, r.Ordered, []string{r.Flag}), func(name string) bool { return name == "" })
}

func has(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// Reading is what the second pass needs to know.
type Reading struct {
	// Schema has the declared, the stored and the new columns, before the rules apply.
	Schema typemap.Schema
	// Warnings are for the load's result.
	Warnings []string
	// Masked has the fields that have come and that a rule masks.
	Masked rules.SeenMasks
	// Missing names the stored columns, and the members of lists, whose fields may have been renamed.
	Missing []string
	// StillUnfilled names those of [Table.Unfilled] that the batch has no value for either.
	StillUnfilled []string
	// Guesses is true if the rows' values gave some column its type, or widened one.
	Guesses bool
	// By folded name: the fields that show no type yet, and the columns with values that they may not take.
	waiting, checked map[string]bool
	// inKey has the inferred columns of the key, and waitingIfEmpty the fields that hold something only in bad rows.
	inKey, waitingIfEmpty map[string]bool
	waitingPaths          []string
}

// Waits reports whether a field with no column holds nothing. Like Checks, it is false for a nil Reading.
func (r *Reading) Waits(column string) bool { return r != nil && r.waiting[rules.Fold(column)] }

// Waiting names the fields for which [Reading.Waits] is true.
func (r *Reading) Waiting() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.waiting)), func(name string) bool { return !r.waiting[name] })
}

// Checks reports whether a column's values must pass [Seen.Check], or if it is nested [Convert].
func (r *Reading) Checks(column string) bool { return r != nil && r.checked[rules.Fold(column)] }

// InKey reports whether a column's values must pass [Seen.CheckKey] in place of [Seen.Check].
func (r *Reading) InKey(column string) bool { return r != nil && r.inKey[rules.Fold(column)] }

// WaitsIfEmpty reports whether a value can be left out, although its field has no column and holds something in other rows.
func (r *Reading) WaitsIfEmpty(column string, v typemap.Value) bool {
	return r != nil && r.waitingIfEmpty[rules.Fold(column)] && waits(v)
}

// ErrNoColumns means that there is no table yet, and nothing to make one from.
var ErrNoColumns = errors.New("no row has a value to infer a column from")

// byColumn merges the fields that land in one column, and names each for it.
func (s *Survey) byColumn(set *rules.Set) (columns []*Field, _ error) {
	merged, spelled := map[string]*Field{}, map[string]string{}
	for _, f := range s.fields {
		name := set.Name(f.Name)
		key := rules.Fold(name)
		if merged[key] == nil {
			merged[key] = &Field{Name: name}
			columns = append(columns, merged[key])
		}
		merged[key].merge(f, new(int))
		if set.Renames(f.Name) {
			continue
		}
		if other, taken := spelled[key]; taken && rules.Fold(other) != rules.Fold(f.Name) {
			return nil, rules.Collision(other, f.Name, name)
		}
		spelled[key] = f.Name
	}
	return columns, nil
}

// resolver builds a Reading.
type resolver struct {
	*Batch
	*Reading
	// at has the place in Schema of each column, and declared those that the options give. Both are by folded name.
	at       map[string]int
	declared map[string]typemap.Column
}

// Resolve returns the columns for all that the batch's sources have shown.
func (b *Batch) Resolve() (*Reading, error) { return b.resolve(b.survey) }

// ResolveFrom returns the columns for the batch's good rows. The others stay bad unless they fit those columns too.
func (b *Batch) ResolveFrom(good *RecordSurvey) (*Reading, error) { return b.resolve(good.survey) }

func (b *Batch) resolve(deciding *Survey) (*Reading, error) {
	if b.err != nil {
		return nil, b.err
	}
	fields, err := deciding.byColumn(b.Rules)
	if err != nil {
		return nil, err
	}
	reading := &Reading{waiting: map[string]bool{}, checked: map[string]bool{}, inKey: map[string]bool{}, waitingIfEmpty: map[string]bool{}}
	r := resolver{b, reading, map[string]int{}, map[string]typemap.Column{}}
	for _, c := range b.Declared {
		r.declared[rules.Fold(b.Rules.Name(c.Name))] = c
	}
	for _, c := range b.Stored {
		r.putStored(c, fields)
	}
	for _, f := range fields {
		if err := r.take(f); err != nil {
			return nil, err
		}
	}
	if deciding != b.survey {
		if err := r.guardAgainstBadRows(); err != nil {
			return nil, err
		}
	}
	for _, c := range b.Declared {
		r.put(c)
	}
	hasValues := slices.ContainsFunc(fields, func(f *Field) bool { return f.blank || f.values() > 0 })
	if b.Stored == nil && (r.Schema == nil || !hasValues && r.checkRoles() != nil) {
		return r.Reading, ErrNoColumns
	}
	if flag := b.Roles.Flag; flag != "" {
		r.put(typemap.Column{Name: flag, Type: typemap.Type{Kind: typemap.Bool}})
	}
	r.Missing = r.findMissing(fields)
	err = cmp.Or(r.checkMasks(), r.checkUnfilled(fields), r.checkDeleteFlag(fields))
	if len(r.Schema) > b.MaxColumns {
		err = fmt.Errorf("the table would have %d columns, over the limit of %d: raise Inference.MaxColumns", len(r.Schema), b.MaxColumns)
	}
	return r.Reading, cmp.Or(r.checkRoles(), err)
}

func (r resolver) putStored(c typemap.Column, fields []*Field) {
	if has(r.Unrecorded, c.Name) {
		i := slices.IndexFunc(fields, func(f *Field) bool { return strings.EqualFold(f.Name, c.Name) })
		if i >= 0 {
			c.Name = fields[i].Name // the warehouse may have changed its case
		} else if r.Contract.OtherColumns {
			return
		}
	}
	r.put(c)
}

// put adds a column that the schema lacks, as it is declared if it is.
func (r resolver) put(c typemap.Column) {
	key := rules.Fold(r.Rules.Name(c.Name))
	if _, there := r.at[key]; there {
		return
	}
	if declared, is := r.declared[key]; is {
		c = declared
	} else if r.Rules.Hashes(c.Name) || r.Rules.Converts(c.Name) && c.Type.Kind != typemap.Decimal { // the rule gives its type
		c.Type = typemap.Type{Kind: typemap.String}
	}
	r.at[key], r.Schema = len(r.Schema), append(r.Schema, c)
}

func (r resolver) take(f *Field) error {
	key := rules.Fold(f.Name)
	_, declared := r.declared[key]
	i, stored := r.at[key]
	switch fixed := has(r.Roles.all(), f.Name); {
	case declared:
		r.put(typemap.Column{Name: f.Name})
		return nil
	case r.Rules.Drops(f.Name), stored && r.Rules.Converts(f.Name):
		return nil
	case !stored && !fixed && r.Declared != nil && r.Rules.IgnoresUndeclared():
		return nil
	case stored && !fixed:
		grown := r.grownType(r.Schema[i].Type, f, inColumn)
		r.Guesses = r.Guesses || grown != r.Schema[i].Type
		r.Schema[i].Type = grown
	case !stored:
		t, err := r.firstType(f)
		r.waiting[key] = t.Kind == 0
		if t.Kind == 0 {
			r.noteWaiting(f.Name, f)
		}
		if err != nil || t.Kind == 0 || r.Stored != nil && !r.Contract.AddColumns && !fixed {
			if t.Kind == 0 && f.values() > 0 {
				r.Warnings = append(r.Warnings, fmt.Sprintf("the field %q has no column yet, as all its lists are empty", f.Name))
			}
			return err
		}
		r.put(typemap.Column{Name: f.Name, Type: t})
		r.Guesses = true
		if typed := f.fitting(asNumber | asDate | asTimestamp); t.Kind == typemap.String && typed > 0 && !r.Rules.Converts(f.Name) {
			r.Warnings = append(r.Warnings, fmt.Sprintf("the new column %q is text, though %d of its %d values are numbers or dates: "+
				"if it should not be, say how the file writes NULL, numbers and dates, or declare its type", f.Name, typed, f.values()))
		}
		i = len(r.Schema) - 1
	}
	r.noteWaitingInside(f.Name, f, r.Schema[i].Type)
	r.guard(f, r.Schema[i].Type)
	return nil
}

// guard has the second pass look at each value of a field, unless its inferred column takes them all.
func (r resolver) guard(f *Field, t typemap.Type) {
	key := rules.Fold(f.Name)
	taken := f.fitting(takenBy(t))
	if has(r.Roles.Key, f.Name) {
		r.inKey[key] = true
		taken = f.inKey().fitting(takenByKey(t))
	}
	r.checked[key] = !r.Rules.Converts(f.Name) && (t.Kind.Nested() || taken < f.values())
}

// guardAgainstBadRows keeps the rows that had no say in the columns from losing a value to them.
func (r resolver) guardAgainstBadRows() error {
	fields, err := r.survey.byColumn(r.Rules)
	for _, f := range fields {
		key := rules.Fold(f.Name)
		_, declared := r.declared[key]
		i, placed := r.at[key]
		switch {
		case declared:
		case placed:
			r.guard(f, r.Schema[i].Type)
		case r.waiting[key] && (f.blank || f.values() > 0):
			r.waiting[key] = false
			r.waitingIfEmpty[key] = true
		}
	}
	return err
}

func (r resolver) firstType(f *Field) (typemap.Type, error) {
	switch {
	case f.values() == 0 && !f.blank:
		return typemap.Type{}, nil
	case r.Rules.Converts(f.Name):
		return typemap.Type{Kind: typemap.String}, nil
	case strings.EqualFold(f.Name, r.Roles.Flag):
		return typemap.Type{Kind: typemap.Bool}, nil
	case has(r.Roles.Ordered, f.Name):
		t := f.best(slices.DeleteFunc(candidates(), func(c candidate) bool { return c.fits&(asBool|asFloat|asBytes|asText|asJSON) != 0 }))
		if t.Kind == 0 {
			return t, fmt.Errorf("column %q orders the rows, and holds no number or ISO date: declare its type, or say how its dates are written", f.Name)
		}
		return t, nil
	case has(r.Roles.Key, f.Name) && f.values() > 0: // as numbers, 1.1 and 1.10 would be one key
		among := slices.DeleteFunc(candidates(), func(c candidate) bool { return c.fits&(asWideDecimal|asFloat|asJSON) != 0 })
		return f.inKey().best(among), nil
	}
	t := r.Table
	if r.isNamedChild(f.Name) {
		t.Lists = typemap.Table
	}
	return t.newType(f, inColumn), nil
}

func (r resolver) isNamedChild(column string) bool {
	return slices.ContainsFunc(r.Children, func(child string) bool { return strings.EqualFold(r.Rules.Name(child), column) })
}

func (r resolver) checkRoles() error {
	for _, name := range slices.Concat(r.Roles.Key, r.Roles.Ordered) {
		if _, there := r.at[rules.Fold(name)]; !there {
			return fmt.Errorf("the options name the column %q, and no row has a value for it: check the name, or declare its type", name)
		}
	}
	return nil
}
