package rowfeed

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/sql/sqltext"
)

// missingGuard keeps from a loop the rows whose source is missing a field. Once a loop has a row, nothing tells that field from a NULL,
// and the row may go to any load, of any table, at any time.
type missingGuard struct {
	plan *rules.Plan
	// patches is true if a partial column with no field is left unchanged.
	patches bool
	// ignored is of all the blocks so far, and given is true for the columns that some block has had a field for.
	ignored block.IgnoredFields
	given   []bool
}

func newMissingGuard(plan *rules.Plan, patches bool) missingGuard {
	return missingGuard{plan: plan, patches: patches, ignored: block.IgnoredFields{}, given: make([]bool, len(plan.In))}
}

// check takes each block before the loop gets any of its rows.
func (g *missingGuard) check(rows *block.Block) error {
	if rows.Len == 0 {
		return nil
	}
	g.ignored.Add(rows.Ignored())
	missing := slices.Concat(rows.Missing, g.ignored.Displaced())
	for i := range g.given {
		g.given[i] = g.given[i] || !slices.Contains(rows.Lacking, i)
		if rows.Ignores && !g.given[i] { // ignored leaves out the fields of bad rows
			missing = append(missing, i)
		}
	}
	var columns, fields []string
	for i, column := range g.plan.In {
		if g.plan.Drops(column.Name) {
			continue
		}
		name, before := g.plan.Name(column.Name), len(fields)
		if isLeftUnchanged := g.patches && column.Partial; slices.Contains(missing, i) && !isLeftUnchanged {
			fields = append(fields, name)
		}
		for _, member := range rows.MissingMembers {
			if member.Column == i {
				fields = append(fields, name+member.Path)
			}
		}
		if len(fields) > before {
			columns = append(columns, name)
		}
	}
	if columns == nil {
		return nil
	}
	return fmt.Errorf("%w: behind a loop, %s would pass for NULL: Rename the field, or if the loop fills it or NULL is right, "+
		"add %s to the arguments of Table.Read or Table.Bind", intake.ErrMissingField, quoted(fields), quoted(columns))
}

func quoted(names []string) string { return sqltext.List(sqltext.Each(names, strconv.Quote)...) }
