package intake

import "slices"

// NoteMissing takes the places of the incoming columns that the source of the next rows has no field for.
func (in *Intake) NoteMissing(positions []int) {
	in.missing = nil
	plan := in.Opts.Rules
	for _, i := range positions {
		if i >= len(plan.In) || plan.Drops(plan.In[i].Name) {
			continue
		}
		name := plan.Name(plan.In[i].Name)
		in.missing = append(in.missing, name)
		if !slices.Contains(in.part.missing, name) {
			in.part.missing = Union(in.part.missing, []string{name})
		}
	}
}

// Union returns the names of two lists, in order and each once.
func Union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
