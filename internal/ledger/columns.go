package ledger

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/tabledef"
)

// Dropped is the recorded rule of a field that is left out.
const Dropped = "dropped"

// rulesFor returns the head's rules, with the load's for the columns that hold no values under another.
func (h Head) rulesFor(load Shape, isNew func(column string) bool) map[string]string {
	rules := map[string]string{}
	maps.Copy(rules, h.Rules)
	for _, column := range load.Columns {
		if rules[column] != load.Rules[column] && isNew(column) {
			rules[column] = load.Rules[column]
		}
	}
	for column, rule := range load.Rules {
		if waitsForColumn := !slices.Contains(load.Columns, column) && rules[column] == ""; rule == Dropped || waitsForColumn && isMask(rule) {
			rules[column] = rule
		}
	}
	if maps.DeleteFunc(rules, func(_, rule string) bool { return rule == "" }); len(rules) == 0 {
		return nil
	}
	return rules
}

// ChangedRules lists a load's columns whose stored values were made by other rules.
func (h Head) ChangedRules(load Shape) []string {
	return slices.DeleteFunc(slices.Clone(load.Columns), func(column string) bool { return h.Rules[column] == load.Rules[column] })
}

// AcceptRules records a load's rules, whatever the stored values were made by. Respelled lists the columns
// whose hash stays, and is of another text.
func (h *Head) AcceptRules(load Shape, respelled []string) {
	for _, column := range slices.Concat(h.ChangedRules(load), respelled) {
		was := cmp.Or(h.Rules[column], "none")
		if slices.Contains(respelled, column) {
			was += ", of the type " + h.Masks[column].Text
		}
		if was != Dropped {
			h.addFormerRule(column, was)
		}
	}
	h.Rules = h.rulesFor(load, func(string) bool { return true })
}

func (h Head) admitRules(load Shape) error {
	if changed := h.ChangedRules(load); len(changed) > 0 {
		return tabledef.Changed(fmt.Sprintf("The rule for column %q", changed[0]), h.Rules[changed[0]], load.Rules[changed[0]])
	}
	return nil
}

// inferredDigest tells one list of inferred columns from another.
func (h Head) inferredDigest() string {
	if h.Inferred == nil {
		return ""
	}
	sum := sha256.Sum256([]byte(tabledef.Spell(h.Inferred)))
	return fmt.Sprintf("%x", sum[:8])
}

// AdmitInferred refuses rows whose columns were inferred before another load changed them, unless they
// have all that it made. They would leave its values in the rows that they replace, or not be fit for its types.
func (h Head) AdmitInferred(load Shape, from Origin) error {
	if load.Inferred == nil || h.inferredDigest() == from.Inferred {
		return nil
	}
	for _, c := range h.Inferred {
		if !slices.ContainsFunc(load.Inferred, func(own tabledef.Column) bool { return strings.EqualFold(own.Name, c.Name) && own.Type == c.Type }) {
			return fmt.Errorf("%w, and made the column %s after those of these rows were inferred: extract again", ErrConflict, c)
		}
	}
	return nil
}
