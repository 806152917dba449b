package intake

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/rules"
)

// ErrMissingField is land.ErrMissingField.
var ErrMissingField = errors.New("the source has no field for a column")

// NoteMissing takes the places of the incoming columns, and the members of columns, that the source of the next rows has no field for.
func (in *Intake) NoteMissing(positions []int, members []block.Member) {
	in.missing = in.landingNames(positions)
	for _, member := range members {
		for _, column := range in.landingNames([]int{member.Column}) {
			in.missing = append(in.missing, column+member.Path)
		}
	}
	if in.Pending() == 0 { // those were of rows that have not come
		in.part.missing = nil
	}
	for _, name := range in.missing {
		if !slices.Contains(in.part.missing, name) {
			in.part.missing = Union(in.part.missing, []string{name})
		}
	}
}

// Lack is what a source has shown of some rows' fields.
type Lack struct {
	// Columns has the places of the incoming columns for which none of the rows has a field.
	Columns []int
	// Ignores is true if some row has a field that is left out for having no column.
	Ignores bool
}

// NoteLack takes what the source of the next rows has shown so far.
func (in *Intake) NoteLack(lack Lack) {
	if lack.Ignores == in.lack.Ignores && slices.Equal(lack.Columns, in.lack.Columns) {
		return
	}
	in.part.lack = in.lackOfPart()
	in.lack = Lack{Columns: slices.Clone(lack.Columns), Ignores: lack.Ignores}
	in.lackFrom = in.Read
}

// NoteIgnored takes the fields that the next rows leave out for having no column.
func (in *Intake) NoteIgnored(ignored block.IgnoredFields) {
	if ignored.Equal(in.ignored) {
		return
	}
	in.ignored = ignored.Clone()
	if in.Pending() == 0 { // those were of rows that have not come
		clear(in.part.ignored)
	}
	in.part.ignored.Add(ignored)
}

// lackOfPart returns nil if the part has no rows.
func (in *Intake) lackOfPart() *Lack {
	earlier := in.part.lack
	switch {
	case in.Read <= max(in.lackFrom, in.part.readBefore):
		return earlier
	case earlier == nil:
		return new(in.lack)
	}
	wasGiven := func(i int) bool { return !slices.Contains(earlier.Columns, i) }
	return &Lack{Columns: slices.DeleteFunc(slices.Clone(in.lack.Columns), wasGiven), Ignores: earlier.Ignores || in.lack.Ignores}
}

// displaced names the columns whose place an ignored field may have taken, as none of the part's rows, or of those that had the field, has the column.
func (in *Intake) displaced() []string {
	lack := in.lackOfPart()
	if lack == nil || !lack.Ignores {
		return nil
	}
	return in.landingNames(slices.Concat(lack.Columns, in.part.ignored.Displaced()))
}

// isRenamed reports whether an ignored field has a name like a column's, and has never come beside it.
func (in *Intake) isRenamed(column string) bool {
	isColumn := func(name string) bool { return strings.EqualFold(name, column) }
	for field, apart := range in.part.ignored {
		if slices.ContainsFunc(in.landingNames(apart), isColumn) && rules.Alike(field, column) {
			return true
		}
	}
	return false
}

// checkDeleteFlag refuses a part whose deletes may be marked in a field that is ignored. A dump of the whole source has none.
func (in *Intake) checkDeleteFlag() error {
	flag := cmp.Or(in.Opts.Shape.HardDelete, in.Opts.Shape.SoftDelete)
	isMissing := slices.ContainsFunc(in.part.missing, func(name string) bool { return strings.EqualFold(name, flag) })
	isMissing = isMissing || flag != "" && in.isRenamed(flag)
	if lack := in.lackOfPart(); !isMissing || lack == nil || !lack.Ignores || in.Seed != nil || in.Opts.Spec.PerLoad.Snapshot != nil {
		return nil
	}
	return fmt.Errorf("%w: %q marks the deletes, and a field that IgnoreUndeclared leaves out may have taken its place: "+
		"if so, Rename that; if not, Drop each field that has no column by its name", ErrMissingField, flag)
}

func (in *Intake) landingNames(positions []int) (names []string) {
	plan := in.Opts.Rules
	for _, i := range positions {
		if i < len(plan.In) && !plan.Drops(plan.In[i].Name) {
			names = append(names, plan.Name(plan.In[i].Name))
		}
	}
	return names
}

// Union returns the items of two lists, in order and each once.
func Union[T cmp.Ordered](a, b []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
