package rules

import (
	"cmp"
	"maps"
)

// SeenMasks has the masked fields that inferring loads have had, named as the table would, in lower case.
// Each has the name of its values' kind, which is empty if they have all been NULL.
type SeenMasks map[string]string

// With returns those of both, and changes neither.
func (s SeenMasks) With(later SeenMasks) SeenMasks {
	if len(later) == 0 {
		return s
	}
	both := maps.Clone(later)
	for field, kind := range s {
		both[field] = cmp.Or(later[field], kind)
	}
	return both
}
