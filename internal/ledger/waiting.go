package ledger

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/tabledef"
)

// hashesCoveringWaiting returns the hash rules once a field that has waited becomes a column, or a member of one. The stored
// rows are known to hold nothing in it, which their hashes already say. So a row that has a value in it is another row.
func (h Head) hashesCoveringWaiting(load Shape) []tabledef.HashRule {
	if len(h.Hashes) == 0 || h.Waiting == nil {
		return h.Hashes
	}
	hashed := h.Hashes[len(h.Hashes)-1].Columns
	var waited, wereEmpty []string
	for _, field := range h.Waiting {
		if slices.ContainsFunc(hashed, within(field)) { // a load that infers nothing has added it
			continue
		}
		for _, path := range load.Columns {
			if within(field)(path) {
				waited = append(waited, path)
			}
		}
		if slices.Contains(load.Columns, field) && slices.Contains(h.Waiting, tabledef.AsEmptyList(field)) {
			wereEmpty = append(wereEmpty, field)
		}
	}
	rules := slices.Clone(h.Hashes)
	for i, rule := range rules {
		rules[i].Columns = sortedSet(rule.Columns, waited)
		rules[i].EmptyAsNull = sortedSet(rule.EmptyAsNull, wereEmpty)
	}
	return rules
}

// within matches a field's own path, those of its members, and the columns that it is flattened into.
func within(field string) func(path string) bool {
	return func(path string) bool {
		rest, ok := strings.CutPrefix(path, field)
		return ok && (rest == "" || strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "__"))
	}
}

// sortedSet is nil if both lists are empty.
func sortedSet(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (h Head) stillWaiting(load Load) []string {
	const most = 2000
	if !load.Hashed {
		return nil
	}
	waiting := slices.DeleteFunc(sortedSet(h.Waiting, tabledef.HashedColumns(load.Waiting)), func(entry string) bool {
		return slices.ContainsFunc(load.Columns, within(strings.TrimSuffix(entry, tabledef.AsEmptyList(""))))
	})
	if len(waiting) == 0 {
		return nil
	}
	return waiting[:min(len(waiting), most)]
}

// withEmptyLists is for the waiting fields of a head before format 3, which does not say which were empty lists.
func withEmptyLists(waiting []string) []string {
	var lists []string
	for _, field := range waiting {
		lists = append(lists, tabledef.AsEmptyList(field))
	}
	return sortedSet(waiting, lists)
}

// hashesAfter notes whether the newest of the rules after a load has hashed any row.
func (h Head) hashesAfter(load Load, rules []tabledef.HashRule) []tabledef.HashRule {
	if len(rules) == 0 {
		return rules
	}
	rules = slices.Clone(rules)
	newest := &rules[len(rules)-1]
	if load.Rows { // an earlier release may have staged the rule's first
		newest.Format2 = load.Hashes[len(rules)-1].Format2
	}
	newest.Unused = !load.Rows && (newest.Unused || len(rules) > len(h.Hashes))
	return rules
}
