package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrMissingField is land.ErrMissingField.
var ErrMissingField = errors.New("the source has no field for a column")

// checkCleared refuses a batch that would turn stored values NULL only because its source has no field for them.
// It asks the warehouse only if some field is missing, and the batch changes stored rows.
func (p *Part) checkCleared(ctx context.Context) error {
	query, columns := p.surveyed.Cleared(p.staged.Missing)
	if len(columns) == 0 {
		return nil
	}
	rows, err := p.table.Conn.Scan(ctx, query)
	if err != nil {
		return err
	}
	for i, cleared := range slices.Concat(rows...) {
		if list, _, isMember := strings.Cut(columns[i], "."); isMember && cleared.Int64() > 0 {
			return fmt.Errorf("%w, so %d of the stored lists could lose their values of %q: if the field has another name now, give it "+
				"its old one in a loop; to clear them, give it as NULL, or declare %q in Options.Schema",
				ErrMissingField, cleared.Int64(), columns[i], list)
		}
		if cleared.Int64() > 0 {
			return fmt.Errorf("%w, so %d of the stored values of %q would turn NULL: if the field has another name now, Rename it by a rule; "+
				"to clear them, give it as NULL, in JSON Drop or declare each field that has no column, or declare an inferred column; "+
				"if a loop fills it, name it to Table.Read or Table.Bind; "+
				"to stop loading the column, Drop it by a rule, with Contract.OtherColumns",
				ErrMissingField, cleared.Int64(), columns[i])
		}
	}
	return nil
}
