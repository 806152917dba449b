package call

import "github.com/landfall/landfall/internal/data/rules"

// RuleSet returns nil while the table has no columns, and so has had no row.
func (o *Options) RuleSet() *rules.Set {
	if o.Rules == nil {
		return nil
	}
	return o.Rules.Set
}
