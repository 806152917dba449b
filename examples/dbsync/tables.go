package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/cli"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

const (
	program   = "dbsync"
	freshness = 3 * time.Hour
)

// mirror copies a schema. Its tables, columns and keys all come from the source's catalog.
type mirror struct {
	shop *sql.DB
	wh   land.Warehouse
	// prefix starts the names of the targets.
	prefix string
	tables source.ListOptions
	// cursors are names for the time of a row's last change.
	cursors        []string
	stdout, stderr io.Writer
}

// tune is the place for what no catalog says, such as partitions, checks and masking rules.
func tune(table string, opts *land.Options) {
	if i := opts.Schema.Index("placed_on"); table == "orders" && i >= 0 && opts.Schema[i].Type.Kind == typemap.Date {
		opts.Partition = merge.ByDay("placed_on")
	}
}

func (m mirror) target(name string, opts land.Options) (*land.Table[typemap.Row], error) {
	// A column that the source has dropped stays in the copy.
	opts.Contract = typemap.Contract{AddColumns: true, Widen: true, OtherColumns: true}
	opts.Pipeline, opts.Freshness = program, freshness
	tune(name, &opts)
	return land.NewTable[typemap.Row](m.wh, m.prefix+name, opts)
}

func (m mirror) mount(ctx context.Context, table source.TableOptions) (entry cli.Table[typemap.Row], d description, _ error) {
	table.Cursors, table.Dialect = m.cursors, m.wh.Dialect()
	from, err := source.OpenTable(ctx, m.shop, table)
	if err != nil {
		return entry, d, err
	}
	// Lengthen the cursor's lookback if a transaction of the source can outlast it.
	d = description{SourceSchema: table.Schema, Key: from.Key(), Cursor: from.Cursor()}
	d.Columns, _ = from.Schema().Text() // a stand-in can do without
	entry = cli.Table[typemap.Row]{Name: table.Name, Extract: from.Rows}
	if d.Cursor.Column != "" {
		entry.Between, entry.Seed = from.Between, land.SeedSource[typemap.Row]{Ranges: from.Ranges, HandOver: from.Newest}
		entry.Shards = shardsOf(m.shop, table, from)
	}
	entry.Table, err = m.target(table.Name, land.Options{Schema: from.Schema(), Mode: from.Mode(), Cursor: d.Cursor})
	return entry, d, err
}

// prepare refuses a target whose source has moved since the last run.
func prepare(ctx context.Context, target land.Admin, was, now description) error {
	if was.SourceSchema == "" || was.SourceSchema == now.SourceSchema {
		return nil
	}
	status, err := target.Status(ctx)
	if err != nil || status.Last == nil {
		return err
	}
	return fmt.Errorf("its copy is of the schema %q, and would be mixed with rows of %q: land these in another place, or drop the copy and reset it",
		was.SourceSchema, now.SourceSchema)
}

// checkName refuses a table whose rows could end up in another's target.
func checkName(name string, all []source.TableOptions) error {
	switch {
	case strings.ContainsAny(name, "./"):
		return errors.New("its name has a dot or a slash")
	case strings.EqualFold(name, listTable):
		return errors.New("its name is that of this program's own list")
	case slices.ContainsFunc(all, func(other source.TableOptions) bool { return other.Name != name && strings.EqualFold(other.Name, name) }):
		return errors.New("its name differs only by case from another's")
	}
	return nil
}
