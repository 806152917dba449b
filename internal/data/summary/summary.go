// Package summary describes a batch without its rows: its size, its partitions and the range of its keys.
// Package shape fills a summary in, and package merge prunes by it.
package summary

import (
	"errors"
	"fmt"
	"slices"

	"github.com/landfall/landfall/typemap"
)

// Summary is what staging learned of a batch. It travels in the manifest as JSON, and spares the warehouse a query.
type Summary struct {
	// Roles names the columns that the rest was derived from.
	Roles   string `json:"layout"`
	Rows    int64  `json:"rows"`
	Deletes int64  `json:"deletes,omitzero"`
	// Partitions are where the batch's rows go, and Hints where its deletes say they were.
	Partitions Partitions  `json:"partitions,omitzero"`
	Hints      Partitions  `json:"hints,omitzero"`
	Bounds     []TextBound `json:"bounds,omitzero"`
	// OlderHashes names the staged columns of earlier hash rules in which some row has a value.
	OlderHashes []string `json:"older_hashes,omitzero"`
}

// TextBound is the stored form of a [Bound].
type TextBound struct {
	Column string `json:"column"`
	Low    string `json:"low"`
	High   string `json:"high"`
}

// IsEmpty reports whether the batch is known to have no rows. A nil summary says nothing.
func (s *Summary) IsEmpty() bool { return s != nil && s.Rows == 0 }

// ParseBounds reads the bounds back, after checking that the summary was made for the given roles.
func (s *Summary) ParseBounds(roles string, bounded typemap.Schema) ([]Bound, error) {
	if s == nil {
		return nil, nil
	}
	if s.Roles != roles {
		return nil, fmt.Errorf("the batch was staged for a table with %s, and this one has %s", s.Roles, roles)
	}
	var bounds []Bound
	for _, text := range s.Bounds {
		index := bounded.Index(text.Column)
		if index < 0 {
			return nil, fmt.Errorf("the batch has bounds for an unknown column %q", text.Column)
		}
		c := bounded[index]
		low, lowErr := c.Type.Parse(text.Low)
		high, highErr := c.Type.Parse(text.High)
		if err := errors.Join(lowErr, highErr); err != nil {
			return nil, fmt.Errorf("the batch's bounds for column %q: %w", c.Name, err)
		}
		bounds = append(bounds, Bound{Column: c, Low: low, High: high})
	}
	return bounds, nil
}

// Add takes in all of another summary but its bounds, which only their columns' types can compare.
func (s *Summary) Add(other *Summary) {
	s.Rows += other.Rows
	s.Deletes += other.Deletes
	s.Partitions = s.Partitions.Union(other.Partitions)
	s.Hints = s.Hints.Union(other.Hints)
	s.OlderHashes = slices.Compact(slices.Sorted(slices.Values(append(s.OlderHashes, other.OlderHashes...))))
}
