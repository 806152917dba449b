package infer

import (
	"fmt"

	"github.com/landfall/landfall/typemap"
)

// In most columns "-0" is 0 and " 7" is 7. In a key they may name other rows, so a type keeps only one spelling of each value.

// Padded is for a value that has spaces around it, which only a text column keeps.
func (s Seen) Padded() Seen {
	if s.fits == 0 {
		return s
	}
	return s.with(respelled)
}

func (f fit) inKey() fit {
	if f&respelled != 0 {
		return f & (asText | asJSON)
	}
	return f
}

// inKey returns what has been seen of a field, as a key's column would take it.
func (f *Field) inKey() *Field {
	key := *f
	key.counts = nil
	for _, c := range f.counts {
		key.count(c.fits.inKey(), c.values)
	}
	return &key
}

// takenByKey is [takenBy] for a key, where 1.0 must not pass for 1.
func takenByKey(t typemap.Type) fit {
	if t.Kind == typemap.Decimal && t.Scale == 0 {
		return asWideInteger
	}
	return takenBy(t)
}

// CheckKey is [Seen.Check] for a key's column.
func (s Seen) CheckKey(t typemap.Type, text string) error {
	if err := s.Check(t, text); err != nil || s.fits == 0 || s.fits.inKey()&takenByKey(t) != 0 {
		return err
	}
	return fmt.Errorf("the key %.60q would lose its spelling in this inferred %s column, and could pass for another key: "+
		"if the spelling means nothing, declare the column", text, t.Kind)
}
