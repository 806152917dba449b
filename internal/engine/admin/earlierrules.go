package admin

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// earlierPlans returns the rules under each of the erasure's earlier hash keys that a column has had, by what the ledger calls them.
func (e *erasure) earlierPlans(c typemap.Column) map[string]*rules.Plan {
	plans := map[string]*rules.Plan{}
	if e.Opts.Rules.Out.Index(c.Name) < 0 {
		return plans
	}
	for _, key := range e.search.EarlierHashKeys {
		plan, err := e.Opts.Rules.UnderHashKey(c.Name, key)
		if err != nil { // no column was ever hashed so
			continue
		}
		if rule := plan.Meanings()[strings.ToLower(c.Name)]; slices.Contains(e.head.EarlierRules(c.Name), rule) {
			plans[rule] = plan
		}
	}
	return plans
}
