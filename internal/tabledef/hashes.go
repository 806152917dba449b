package tabledef

import (
	"slices"
	"strings"
)

// HashedColumns returns names as a [HashRule] lists them.
func HashedColumns(names []string) []string {
	lower := make([]string, len(names))
	for i, name := range names {
		lower[i] = strings.ToLower(name)
	}
	slices.Sort(lower)
	return lower
}

// HashesFor returns a table's rules once it takes rows with the given columns. More columns
// add a rule. With fewer, the stored hashes could not be computed, which is an error.
func HashesFor(rules []HashRule, columns []string) ([]HashRule, error) {
	if len(rules) == 0 {
		return []HashRule{{Columns: columns}}, nil
	}
	switch last := rules[len(rules)-1]; {
	case !containsAll(columns, last.Columns):
		return nil, Changed("Hashed columns", strings.Join(last.Columns, ", "), strings.Join(columns, ", "))
	case last.Unused:
		return append(slices.Clone(rules[:len(rules)-1]), HashRule{Columns: columns, Salt: last.Salt, Unused: true}), nil
	case len(columns) > len(last.Columns) || last.EmptyAsNull != nil:
		return append(slices.Clone(rules), HashRule{Columns: columns, Salt: len(rules)}), nil
	}
	return rules, nil
}

// HashesWithin returns the rules that need no other columns than these.
func HashesWithin(rules []HashRule, columns []string) (kept []HashRule) {
	for _, rule := range rules {
		if containsAll(columns, rule.Columns) {
			kept = append(kept, rule)
		}
	}
	return kept
}

// WithUnrecordedWriter adds the rule of a load of format 1 that recorded none, and that may have
// hashed rows over the given columns.
func WithUnrecordedWriter(rules []HashRule, columns []string) []HashRule {
	if len(rules) > 0 {
		last := rules[len(rules)-1]
		if last.Salt != 0 || len(columns) <= len(last.Columns) || !containsAll(columns, last.Columns) {
			return rules
		}
	}
	return append(slices.Clone(rules), HashRule{Columns: columns})
}

// SameHashes reports whether rows that were hashed by one list of rules have the hashes of the other.
func SameHashes(a, b []HashRule) bool {
	return slices.EqualFunc(a, b, func(a, b HashRule) bool {
		return a.Salt == b.Salt && slices.Equal(a.Columns, b.Columns) && slices.Equal(a.EmptyAsNull, b.EmptyAsNull)
	})
}

// HasUnboundedRule reports whether a rule before the newest has no Until.
func HasUnboundedRule(rules []HashRule) bool {
	return len(rules) > 1 && slices.ContainsFunc(rules[:len(rules)-1], func(rule HashRule) bool { return rule.Until == "" })
}

// WithoutBounds returns the rules with nothing known of the rows that they wrote, for a table whose cursor or rows may have changed.
func WithoutBounds(rules []HashRule) []HashRule {
	rules = slices.Clone(rules)
	for i := range rules {
		rules[i].Until = ""
		rules[i].Unused = false
	}
	return rules
}

// OfFormat2 returns the rules as those of a ledger of format 1 or 2.
func OfFormat2(rules []HashRule) []HashRule {
	rules = slices.Clone(rules)
	for i := range rules {
		rules[i].Format2 = true
	}
	return rules
}

// HasFormat2Rows reports whether any rule has [HashRule.Format2].
func HasFormat2Rows(rules []HashRule) bool {
	return slices.ContainsFunc(rules, func(rule HashRule) bool { return rule.Format2 })
}

// SameFormats reports whether a load's rules spell values as those of a table do. The load may bring a new one.
func SameFormats(load, stored []HashRule) bool {
	for i, rule := range stored[:min(len(load), len(stored))] {
		if rule.Format2 != load[i].Format2 && !rule.Unused {
			return false
		}
	}
	return true
}
