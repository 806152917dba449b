package pipeline

import (
	"fmt"
	"strings"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// Correction is what a load of corrected rejects knows of them.
type Correction struct {
	// Rejects has their IDs, by the load that they came from.
	Rejects map[string][]string
	// Hashes has the values that a Hash rule has left in them.
	Hashes map[string]bool
}

// checkRow refuses an incoming row whose hash would be hashed again.
func (c *Correction) checkRow(plan *rules.Plan, row typemap.Row) error {
	for i, v := range row {
		if field := plan.In[i].Name; plan.Hashes(field) && c.Hashes[strings.Trim(v.String(), `" `)] {
			column := plan.Name(field)
			return &typemap.RowError{Column: column, Code: typemap.CodeValue,
				Err: fmt.Errorf("it still has the hash of %q, which would be hashed again: give the source's value", column)}
		}
	}
	return nil
}

// checkCount is nil for a load that is no correction.
func (c *Correction) checkCount(rows int64) error {
	if c == nil {
		return nil
	}
	var rejects int64
	for _, ids := range c.Rejects {
		rejects += int64(len(ids))
	}
	if rows != rejects {
		return fmt.Errorf("there are %d rows for %d rejects: give one for each", rows, rejects)
	}
	return nil
}
