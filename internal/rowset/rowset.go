// Package rowset holds the answer to a query.
package rowset

import (
	"iter"

	"github.com/landfall/landfall/typemap"
)

// Collect reads all the rows, or none.
func Collect(rows iter.Seq2[typemap.Row, error]) (all []typemap.Row, _ error) {
	for row, err := range rows {
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, nil
}
