package load

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/merge"
)

// checkCleared refuses a batch that would turn stored values NULL only because its source has no field for them.
// It asks the warehouse only if some field is missing, and the batch changes stored rows.
func (p *Part) checkCleared(ctx context.Context) error {
	count, recount, columns := p.surveyed.Cleared(p.staged.Missing)
	if len(columns) == 0 {
		return nil
	}
	inDoubt, err := p.countCleared(ctx, count, columns)
	if err == nil && inDoubt {
		_, err = p.countCleared(ctx, recount, columns)
	}
	return err
}

// countCleared reports whether the query has a value after those of the columns, which is not 0.
func (p *Part) countCleared(ctx context.Context, query merge.Query, columns []string) (inDoubt bool, _ error) {
	rows, err := p.table.Conn.Scan(ctx, query)
	if err != nil {
		return false, err
	}
	for i, count := range slices.Concat(rows...) {
		switch {
		case count.Int64() == 0:
		case i == len(columns):
			return true, nil
		default:
			return false, p.errCleared(columns[i], count.Int64())
		}
	}
	return false, nil
}

// errCleared takes a column's name or a member's path.
func (p *Part) errCleared(name string, rows int64) error {
	column, _, isMember := strings.Cut(name, ".")
	switch {
	case p.table.Opts.Layout.Hashed:
		return fmt.Errorf("%w, so %d stored rows have come again without their values of %q, and would land twice: "+
			"if the field has another name now, give it its old one, by Rename or in a loop; if it is gone, leave those rows out",
			intake.ErrMissingField, rows, name)
	case isMember:
		return fmt.Errorf("%w, so %d of the stored rows could lose their values of %q: if the field has another name now, give it "+
			"its old one in a loop; to clear them, give it as NULL, or if %q is inferred, declare it in Options.Schema",
			intake.ErrMissingField, rows, name, column)
	}
	return fmt.Errorf("%w, so %d of the stored values of %q would turn NULL: if the field has another name now, Rename it by a rule; "+
		"to clear them, give it as NULL, in JSON Drop or declare each field that has no column, or declare an inferred column; "+
		"if a loop fills it, name it to Table.Read or Table.Bind, or under Infer set it in each row; "+
		"to stop loading the column, Drop it by a rule, with Contract.OtherColumns",
		intake.ErrMissingField, rows, name)
}
