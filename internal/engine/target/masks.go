package target

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// hashedColumns lists those that may hold hashes under the rule that a head records.
func (t *Table) hashedColumns(head ledger.Head) []string {
	return slices.DeleteFunc(head.Masked(), func(column string) bool {
		return head.Rules[column] == ledger.Dropped || !HasColumn(t.Info, column)
	})
}

// Continuing returns some rules as they must be for each value to keep the hash that the table has for it.
func (t *Table) Continuing(set *rules.Set) *rules.Set {
	return set.Continuing(t.hashedColumns(t.Ledger.Head), ledger.HashTextsOf(t.Ledger.Head.Masks))
}

// GivenMasks returns the masks of the call's options.
func (t *Table) GivenMasks() map[string]ledger.Mask {
	plan := t.Opts.Rules
	if plan == nil || !plan.Masks() {
		return nil
	}
	texts := plan.HashTextsUnder(t.Continuing(plan.Set))
	masks := map[string]ledger.Mask{}
	for column := range t.Opts.Shape.Rules {
		if plan.Drops(column) || plan.Hashes(column) {
			masks[column] = ledger.Mask{Fields: plan.RenamedTo(column), Text: texts[column]}
		}
	}
	return masks
}

// ChangedHashTexts lists the columns that hold hashes of values which were spelled in another way than some texts say.
func (t *Table) ChangedHashTexts(texts map[string]string) []string {
	stored := ledger.HashTextsOf(t.Ledger.Head.Masks)
	return slices.DeleteFunc(t.hashedColumns(t.Ledger.Head), func(column string) bool {
		return stored[column] == "" || texts[column] == "" || stored[column] == texts[column]
	})
}

// CheckHashTexts refuses values that would not have the hashes that they are stored under.
func (t *Table) CheckHashTexts(texts map[string]string) error {
	changed := t.ChangedHashTexts(texts)
	if len(changed) == 0 {
		return nil
	}
	column := changed[0]
	return tabledef.Changed(fmt.Sprintf("The type that column %q is hashed as", column), t.Ledger.Head.Masks[column].Text, texts[column])
}

// CheckMasks refuses options that would land in clear what earlier loads have masked, or would hash it otherwise.
// The ledger itself compares the rules of a column that keeps its name.
func (t *Table) CheckMasks() error {
	head, plan := t.Ledger.Head, t.Opts.Rules
	if plan == nil {
		return nil
	}
	for _, masked := range head.Masked() {
		if head.Masks[masked].Waived || !head.EnforcesMasks() {
			continue
		}
		for _, field := range append([]string{masked}, head.Masks[masked].Fields...) {
			if column := t.wouldLand(field, masked); column != "" {
				option := fmt.Sprintf("The rule for the field %q, whose values would land in the column %q,", field, column)
				return tabledef.Changed(option, head.Rules[masked], "")
			}
		}
	}
	return t.CheckHashTexts(plan.HashTextsUnder(t.Continuing(plan.Set)))
}

// wouldLand returns the column in which the options would put the clear values of a field that was masked under some name, or "".
func (t *Table) wouldLand(field, masked string) string {
	plan := t.Opts.Rules
	if plan.Drops(field) || plan.Hashes(field) {
		return ""
	}
	isOrInside := func(name string) bool {
		return rules.Letters(name) == rules.Letters(field) || rules.IsInside(name, field)
	}
	isAround := func(name string) bool { return rules.IsInside(field, name) }
	for i, stored := range nested.Flatten(plan.Out) {
		c, sources := plan.Out[i], plan.RenamedTo(stored.Name)
		if plan.Hashes(c.Name) || strings.EqualFold(c.Name, masked) {
			continue
		}
		// A column that the table has was there beside the mask, and so is another field's.
		isNew := !HasColumn(t.Info, stored.Name)
		holdsFields := c.Type.Kind == typemap.JSON || c.Type.Kind == typemap.String || c.Type.Kind.Nested()
		if isNew && isOrInside(c.Name) || slices.ContainsFunc(sources, isOrInside) ||
			holdsFields && (isAround(c.Name) || slices.ContainsFunc(sources, isAround)) {
			return c.Name
		}
	}
	return ""
}

// WaivedMasks lists the masks that loads must have, and that the call's options lack.
func (t *Table) WaivedMasks() []string {
	given := slices.Collect(maps.Keys(t.GivenMasks()))
	head := t.Ledger.Head
	return slices.DeleteFunc(head.Masked(), func(column string) bool { return head.Masks[column].Waived || slices.Contains(given, column) })
}

// HasOnlyMasks reports whether the table was dropped and reset, and its ledger still has masks.
func (t *Table) HasOnlyMasks() bool {
	head := t.Ledger.Head
	return t.Info == nil && !head.Bound() && head.EnforcesMasks() && len(head.Masked()) > 0
}
