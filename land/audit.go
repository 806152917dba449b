package land

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/session"
	"github.com/landfall/landfall/internal/sql/audittable"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

// AuditOptions picks audit records. Nil gives the defaults.
type AuditOptions struct {
	// Schema is where the audit tables are: "schema" or "catalog.schema". The default
	// is the warehouse's own.
	Schema string
	// Since leaves out the loads that started earlier.
	Since time.Time
}

// ReadAudit returns the records that [Options.Audit] has kept, oldest first, without
// their SQL. If there are no audit tables the error matches [ErrNotFound].
func ReadAudit(ctx context.Context, warehouse Warehouse, opts *AuditOptions) (loads []audit.Load, err error) {
	err = withAudit(ctx, warehouse, opts, func(_ driver.Session, _ audittable.Tables, stored []audit.Load) error {
		loads = stored
		return nil
	})
	return loads, err
}

// RefineAudit looks up the costs that were unknown or estimated in the warehouse's own
// history, adds the corrected records, and returns how many. It needs the right to read
// INFORMATION_SCHEMA.JOBS on BigQuery, and QUERY_ATTRIBUTION_HISTORY on Snowflake, which
// can lag by eight hours.
func RefineAudit(ctx context.Context, warehouse Warehouse, opts *AuditOptions) (refined int, err error) {
	err = withAudit(ctx, warehouse, opts, func(s driver.Session, tables audittable.Tables, loads []audit.Load) error {
		costs, err := lookUpCosts(ctx, s, loads)
		if err != nil {
			return err
		}
		loads = slices.DeleteFunc(loads, func(l audit.Load) bool { return !refine(l.Statements, costs) })
		refined = len(loads)
		_, err = call.CommitEach(ctx, s, tables.Insert(time.Now().UnixMicro(), loads...))
		return err
	})
	return refined, err
}

func lookUpCosts(ctx context.Context, s driver.Session, loads []audit.Load) (map[string]audit.Cost, error) {
	history, ok := driver.As[driver.CostHistory](s)
	if !ok {
		return nil, nil
	}
	var ids []string
	var since time.Time
	for _, l := range loads {
		for _, statement := range l.Statements {
			if statement.ID != "" && (!statement.Cost.Known || statement.Cost.EstimatedCredits > 0) {
				ids, since = append(ids, statement.ID), cmp.Or(since, l.Started.Add(-time.Hour)) // clocks differ
				// A script's cost grows as those of its statements come in.
				if statement.Parent != "" {
					ids = append(ids, statement.Parent)
				}
			}
		}
	}
	costs := map[string]audit.Cost{}
	for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(ids))), 5000) {
		found, err := history.Costs(ctx, some, since)
		if err != nil {
			return nil, err
		}
		maps.Copy(costs, found)
	}
	return costs, nil
}

func refine(statements []audit.Statement, costs map[string]audit.Cost) (changed bool) {
	for i, s := range statements {
		if cost, found := costs[s.ID]; found {
			cost.BytesScanned = cmp.Or(cost.BytesScanned, s.Cost.BytesScanned)
			statements[i].Cost, changed = cost, changed || cost != s.Cost
		}
	}
	return changed
}

func withAudit(ctx context.Context, warehouse Warehouse, opts *AuditOptions, use func(driver.Session, audittable.Tables, []audit.Load) error) error {
	opts = cmp.Or(opts, &AuditOptions{})
	name, err := merge.ParseName(strings.TrimPrefix(opts.Schema+"."+audit.RunsTable, "."))
	if err == nil {
		name, err = warehouse.Resolve(name)
	}
	if err == nil {
		tables := audittable.In(warehouse.Dialect(), name.Catalog, name.Schema)
		err = session.With(ctx, name.String(), warehouse.Connect, func(s driver.Session) error {
			loads, err := readAudit(ctx, s, tables, opts.Since)
			if err != nil {
				return err
			}
			return use(s, tables, loads)
		})
	}
	if err != nil {
		return fmt.Errorf("audit %s: %w", name, err)
	}
	return nil
}

func readAudit(ctx context.Context, s driver.Session, tables audittable.Tables, since time.Time) ([]audit.Load, error) {
	runs, err := rowset.Collect(s.Query(ctx, tables.Runs.SelectSince(since, upkeep.Match{})))
	if err != nil {
		return nil, err
	}
	statements, err := rowset.Collect(s.Query(ctx, tables.Statements.SelectSince(since, upkeep.Match{})))
	if err != nil {
		return nil, err
	}
	return tables.Decode(runs, statements)
}
