// Package reconcile compares two tables, which may be in different warehouses, as
// when a new pipeline runs beside the one that it replaces.
//
// Each warehouse counts and sums its own rows by day. Then both tables are read in
// key order and compared here, so memory does not grow with them.
package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"cloud.google.com/go/civil"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/engine/session"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Side is one of the two tables.
type Side struct {
	Warehouse land.Warehouse
	Table     string
	// Where is an optional condition in that warehouse's SQL, such as "_is_current".
	Where string
}

// Options says what to compare. Only Schema is required.
type Options struct {
	// Schema lists the columns, which both tables have. A stored value that does not fit
	// its type here is an error. If one side is BigQuery, a NULL array equals an empty one.
	Schema typemap.Schema
	// Key names the columns that identify a row. Without it only totals are compared,
	// and no row leaves a warehouse.
	Key []string
	// Day names a date, datetime or timestamp column, whose UTC day groups the totals.
	Day string
	// From and Until keep to a range of days, without Until itself. Either may be zero.
	From, Until civil.Date
	// MaxDifferences is how many are listed. All are counted. The default is 100.
	MaxDifferences int
	// RowsPerQuery reads a table in ranges of keys, each by a query of its own. The default is
	// 1,000,000 on BigQuery, where a larger sort can fail, and elsewhere one query.
	RowsPerQuery int64
}

// Pair holds something of each side.
type Pair[T any] struct {
	Left  T `json:"left"`
	Right T `json:"right"`
}

// Total is a count of rows, and the exact sum of each integer and decimal column
// that is not in the key.
type Total struct {
	Rows int64                      `json:"rows"`
	Sums map[string]decimal.Decimal `json:"sums"`
}

// Day is the totals of one day.
type Day struct {
	// Date is zero for rows without one.
	Date civil.Date `json:"date,omitzero"`
	Pair[Total]
}

// Difference is a key whose rows differ. Values are as [typemap.Value.String] gives them.
type Difference struct {
	Key []string `json:"key"`
	// Rows counts those with the key. Unless each side has one, Columns is empty.
	Rows    Pair[int64]             `json:"rows"`
	Columns map[string]Pair[string] `json:"columns,omitzero"`
}

// Report is the result of a comparison.
type Report struct {
	Days []Day `json:"days"`
	// DifferentKeys counts all the differences, and DifferentColumns counts them by column.
	DifferentKeys    int64            `json:"different_keys"`
	DifferentColumns map[string]int64 `json:"different_columns"`
	Differences      []Difference     `json:"differences"`
}

// Equal reports whether no difference was found.
func (r Report) Equal() bool {
	return r.DifferentKeys == 0 && !slices.ContainsFunc(r.Days, func(d Day) bool { return !d.Equal() })
}

// Tables compares two tables, which should not be changing.
func Tables(ctx context.Context, left, right Side, opts Options) (report Report, err error) {
	opts.MaxDifferences = cmp.Or(opts.MaxDifferences, 100)
	if err = opts.validate(); err == nil {
		err = opts.read(ctx, left, func(l table) error {
			return opts.read(ctx, right, func(r table) (err error) {
				if report.Days, err = compareTotals(ctx, l, r); err != nil || len(opts.Key) == 0 {
					return err
				}
				return report.compareRows(ctx, l, r)
			})
		})
	}
	if err != nil {
		return Report{}, fmt.Errorf("reconcile %s with %s: %w", left.Table, right.Table, err)
	}
	return report, nil
}

func (o Options) is(name string, kinds ...typemap.Kind) bool {
	i := o.Schema.Index(name)
	return i >= 0 && slices.Contains(kinds, o.Schema[i].Type.Kind)
}

func (o Options) validate() error {
	if o.RowsPerQuery < 0 {
		return errors.New("RowsPerQuery cannot be negative")
	}
	for _, name := range o.Key {
		if o.Schema.Index(name) < 0 || o.is(name, typemap.JSON, typemap.Float64, typemap.Array, typemap.Struct, typemap.Table) {
			return fmt.Errorf("key: %q must be a column of the schema, and not JSON, a float, an array or a struct", name)
		}
	}
	for _, c := range o.Schema {
		if c.Type.Kind == typemap.Table {
			return fmt.Errorf("column %q lands as a child table: compare that as a table of its own, or name its digest %s here, as a string", c.Name, nested.DigestColumn(c).Name)
		}
	}
	dated := o.Day != "" || !o.From.IsZero() || !o.Until.IsZero()
	if dated && !o.is(o.Day, typemap.Date, typemap.DateTime, typemap.Timestamp) {
		return fmt.Errorf("day: %q must be a date, datetime or timestamp of the schema", o.Day)
	}
	return o.Schema.Validate()
}

// table is a side that is being read.
type table struct {
	Options
	Side
	session driver.Session
	sql     sqltext.Syntax
	name    merge.Name
}

func (o Options) read(ctx context.Context, side Side, use func(table) error) error {
	if side.Warehouse == nil {
		return errors.New("no warehouse")
	}
	name, err := merge.ParseName(side.Table)
	if err == nil {
		name, err = side.Warehouse.Resolve(name)
	}
	if err != nil {
		return err
	}
	return session.With(ctx, name.String(), side.Warehouse.Connect, func(s driver.Session) error {
		return use(table{o, side, s, sqltext.Syntax{Dialect: side.Warehouse.Dialect()}, name})
	})
}
