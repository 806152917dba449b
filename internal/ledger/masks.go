package ledger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/landfall/landfall/internal/data/rules"
)

// Mask is what a ledger keeps of a column that is hashed or dropped, beside its rule.
type Mask struct {
	// Fields are the names, in lower case, from which a rule has renamed it.
	Fields []string `json:"fields,omitzero"`
	// Text is as in [rules.Plan.HashTexts]. It is empty for a column that only format 2 has hashed.
	Text string `json:"text,omitzero"`
	// Seen is true once an inferring load has had the field. Kind is as in [rules.SeenMasks].
	Seen bool   `json:"seen,omitzero"`
	Kind string `json:"kind,omitzero"`
	// Waived is true if a redefinition has accepted options that lack the hash, whose values are still stored.
	Waived bool `json:"waived,omitzero"`
}

// Masked lists the columns whose recorded rule drops or hashes, in order.
func (h Head) Masked() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.Rules)), func(column string) bool { return !isMask(h.Rules[column]) })
}

func isMask(rule string) bool { return rule == Dropped || rules.IsHash(rule) }

func (h Head) requiresMask(column string) bool {
	return isMask(h.Rules[column]) && !h.Masks[column].Waived
}

// EnforcesMasks is false until a first load commits. Masks then outlast a reset, and the table too, as the source still has their fields.
func (h Head) EnforcesMasks() bool { return h.Bound() || h.Floor > 0 }

// withMasks returns the head after a change to the mask of each masked column. It keeps no others.
func (h Head) withMasks(change func(column string, m *Mask)) Head {
	masks := map[string]Mask{}
	for _, column := range h.Masked() {
		m := h.Masks[column]
		change(column, &m)
		if m.Fields != nil || m.Text != "" || m.Seen || m.Waived {
			masks[column] = m
		}
	}
	h.Masks = nil
	if len(masks) > 0 {
		h.Masks = masks
	}
	return h
}

// ReconcileMasks takes on those of a call's options. It takes their Text only for a column that holds no hash under its rule.
func (h Head) ReconcileMasks(given map[string]Mask, holdsHashes []string) Head {
	return h.withMasks(func(column string, m *Mask) {
		own, has := given[column]
		if !has {
			return
		}
		m.Fields = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Fields, own.Fields))))
		m.Waived = false
		if !slices.Contains(holdsHashes, column) {
			m.Text = own.Text
		}
	})
}

// AfterMaskedRows records how a load has hashed its columns, and the masked fields that it has had.
func (h Head) AfterMaskedRows(texts map[string]string, seen rules.SeenMasks) Head {
	return h.withMasks(func(column string, m *Mask) {
		if text, hashed := texts[column]; hashed {
			m.Text = text
		}
		if kind, came := seen[column]; came {
			m.Seen, m.Kind = true, cmp.Or(kind, m.Kind)
		}
	})
}

// AcceptMasks makes some options' masks the only ones that loads must have.
func (h Head) AcceptMasks(given map[string]Mask) Head {
	h.Rules = maps.Clone(h.Rules)
	maps.DeleteFunc(h.Rules, func(column, rule string) bool {
		_, has := given[column]
		return rule == Dropped && !has
	})
	if len(h.Rules) == 0 {
		h.Rules = nil
	}
	return h.withMasks(func(column string, m *Mask) {
		own, has := given[column]
		m.Waived = !has
		if has {
			m.Text = own.Text
		}
	})
}

// RenameMask gives a column's mask to its new name, which must have its rule already. Both are in lower case.
func (h Head) RenameMask(from, to string) Head {
	return h.withMasks(func(column string, m *Mask) {
		if column == to {
			*m = h.Masks[from]
		}
	})
}

// HashTextsOf returns the Text of each mask that has one.
func HashTextsOf(masks map[string]Mask) map[string]string {
	texts := map[string]string{}
	for column, m := range masks {
		if m.Text != "" {
			texts[column] = m.Text
		}
	}
	return texts
}

// MaskedSeen returns the masks that are Seen.
func (h Head) MaskedSeen() rules.SeenMasks {
	seen := rules.SeenMasks{}
	for _, column := range h.Masked() {
		if m := h.Masks[column]; m.Seen {
			seen[column] = m.Kind
		}
	}
	return seen
}
