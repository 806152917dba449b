package rules

import (
	"maps"
	"slices"
)

// UnderHashKey returns the plan with one of Out's columns hashed under another key, whether or not it is hashed today.
func (p *Plan) UnderHashKey(column string, key []byte) (*Plan, error) {
	rule := Hash(column, key)
	if rule.Invalid != nil {
		return nil, rule.Invalid
	}
	var set Set
	if p.Set != nil {
		set = *p.Set
	}
	steps := slices.DeleteFunc(slices.Clone(set.stepsOf(column)), func(step *Step) bool { return step.hashes })
	all := map[string][]*Step{}
	maps.Copy(all, set.steps)
	all[set.key(column)] = append(steps, rule.Step)
	set.steps = all
	return set.Plan(p.In)
}
