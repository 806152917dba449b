package infer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/rules"
)

// A column is added before the transaction that fills it, so a load that fails can leave one with a guessed type.
// No warehouse can drop a column only if it is still empty, and a rival may be about to fill it. So that is left to a person.

// checkUnfilled keeps a type that no commit has confirmed from making bad rows, and notes the columns that stay unconfirmed.
func (r resolver) checkUnfilled(fields []*Field) error {
	for _, name := range r.Unfilled {
		key := rules.Fold(name)
		at, lands := r.at[key]
		if _, declared := r.declared[key]; declared || !lands {
			continue
		}
		i := slices.IndexFunc(fields, func(f *Field) bool { return strings.EqualFold(f.Name, name) })
		if i < 0 || fields[i].values() == 0 {
			r.StillUnfilled = append(r.StillUnfilled, name)
			continue
		}
		f, stored := fields[i], r.Schema[at].Type
		own, err := r.firstType(f)
		if err != nil || own.Kind == 0 || own.Kind == stored.Kind || r.Rules.Converts(name) {
			continue
		}
		if f.fitting(takenBy(stored)) < f.values() {
			return fmt.Errorf("the column %q is %s and these rows need %s, and it was added by hand or by a load that did not commit: "+
				"if it is empty, drop it from the table and load again; to keep it, declare it in Options.Schema", name, stored, own)
		}
		r.Warnings = append(r.Warnings, fmt.Sprintf("the column %q is %s, as it was added by hand or by a load that did not commit, "+
			"though these rows would have made it %s", name, stored, own))
	}
	return nil
}
