package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// PresentName returns what a column has been renamed to, through any number of renamings, or else its own name.
func (h Head) PresentName(column string) string {
	for range len(h.Renamed) + len(h.FormerNames) { // the bound ends a cycle
		lower := strings.ToLower(column)
		next := cmp.Or(h.Renamed[lower], h.FormerNames[lower])
		if next == "" {
			break
		}
		column = next
	}
	return column
}

// FreeRenamed lets loads use the old names of renamed columns again.
func (h *Head) FreeRenamed() {
	former := map[string]string{}
	maps.Copy(former, h.FormerNames)
	maps.Copy(former, h.Renamed)
	h.FormerNames = former
	h.Renamed = nil
}

// EarlierRules lists the rules that a column had before its redefinitions, under this name or an earlier one.
// It may still hold values by any of them. One is "none" if it once had no rule.
func (h Head) EarlierRules(column string) (rules []string) {
	isColumn := func(name string) bool {
		return strings.EqualFold(name, column) || strings.EqualFold(h.PresentName(name), column)
	}
	for name, rule := range h.Superseded {
		if isColumn(name) {
			rules = append(rules, rule)
		}
	}
	for name, former := range h.FormerRules {
		if isColumn(name) {
			rules = append(rules, former...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(rules)))
}

func (h *Head) addFormerRule(column, rule string) {
	former := map[string][]string{}
	maps.Copy(former, h.FormerRules)
	if !slices.Contains(former[column], rule) {
		former[column] = append(slices.Clone(former[column]), rule)
	}
	h.FormerRules = former
}
