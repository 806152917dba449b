package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/runner"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Entry is a [Table] of any row type.
type Entry interface{ mount() (table, error) }

// Table is a table, and how to fill it. Only Table is required.
type Table[T any] struct {
	// Name is what commands call it. The default is the table's, without its schema, and for a feed TABLE@FEED.
	Name  string
	Table *land.Table[T]
	// Extract is for run and plan.
	Extract land.Extract[T]
	// Between is for backfills. It reads from one mark up to, and without, another.
	Between func(ctx context.Context, from, until watermark.Mark) iter.Seq2[T, error]
	// Seed is for "run -seed".
	Seed land.SeedSource[T]
	// Shards is for the shard commands.
	Shards land.ShardSource[T]
	// FileOptions is for "rejects land", which reads a corrected line of CSV or JSON as the source would.
	// Give what the source reads its files with, or an empty struct for the defaults.
	FileOptions *source.Options
	// After names the tables and steps that a run finishes first.
	After []string
}

// table is a Table without its row type.
type table struct {
	name string
	// target is its full name in the warehouse.
	target string
	// feed is empty for the table's own, which can give any other.
	feed   string
	asFeed func(name string) table
	// unmounted is true for a feed that the program does not have, whose scope is thus unknown.
	unmounted   bool
	admin       land.Admin
	schema      typemap.Schema
	fileOptions *source.Options
	after       []string
	// step is nil if there is no Extract.
	step *runner.Step

	load   func(context.Context, job) (land.Result, error)
	dryRun func(context.Context, job) (land.Plan, error)
	seed   func(context.Context) (land.Result, error)
	marks  func(context.Context) (map[string]watermark.Mark, error)

	// split and stageShard are nil if there are no Shards.
	split      func(context.Context, int, *land.LoadOptions) (land.ShardPlan, error)
	stageShard func(ctx context.Context, loadID string, index int) (land.Result, error)
	loadStaged func(ctx context.Context, loadID string) (land.Result, error)
}

// job is a load, and for a backfill its window.
type job struct {
	land.LoadOptions
	from, until watermark.Mark
}

func (t Table[T]) mount() (table, error) {
	if t.Table == nil {
		return table{}, fmt.Errorf("table %q has no Table", t.Name)
	}
	t.Table = t.Table.AuditFailures()
	d := t.Table.Definition()
	m := table{
		name: cmp.Or(t.Name, feedName(d.Target.Table, d.Feed)), target: d.Target.String(), feed: d.Feed,
		admin: t.Table.Admin(), schema: t.Table.Schema(), fileOptions: t.FileOptions, after: t.After, marks: t.Table.Marks, loadStaged: t.Table.LoadStaged,
	}
	m.asFeed = func(name string) table {
		feed, _ := Table[T]{Name: feedName(m.name, name), Table: t.Table.Feed(name), FileOptions: t.FileOptions}.mount() // it has a Table
		feed.unmounted = true
		return feed
	}
	if t.Shards.Read != nil {
		m.split = func(ctx context.Context, shards int, opts *land.LoadOptions) (land.ShardPlan, error) {
			return t.Table.Split(ctx, shards, t.Shards, opts)
		}
		m.stageShard = func(ctx context.Context, loadID string, index int) (land.Result, error) {
			return t.Table.StageShard(ctx, loadID, index, t.Shards)
		}
	}
	if t.Extract != nil {
		m.step = new(runner.Load(m.name, t.Table, t.Extract))
	}
	m.load = func(ctx context.Context, j job) (land.Result, error) {
		return t.Table.Sync(ctx, t.source(j), &j.LoadOptions)
	}
	m.dryRun = func(ctx context.Context, j job) (land.Plan, error) {
		return t.Table.DryRun(ctx, t.source(j), &j.LoadOptions)
	}
	m.seed = func(ctx context.Context) (land.Result, error) { return t.Table.Seed(ctx, t.Seed) }
	return m, nil
}

func feedName(table, feed string) string {
	if feed == "" {
		return table
	}
	return table + "@" + feed
}

func (t Table[T]) source(j job) land.Extract[T] {
	return func(ctx context.Context, since watermark.Mark) iter.Seq2[T, error] {
		switch {
		case j.Backfill && t.Between != nil:
			return t.Between(ctx, j.from, j.until)
		case !j.Backfill && t.Extract != nil:
			return t.Extract(ctx, since)
		}
		return func(yield func(T, error) bool) {
			yield(*new(T), errors.New("the program gives this table no "+map[bool]string{false: "Extract", true: "Between"}[j.Backfill]))
		}
	}
}

func (c *call) mount() error {
	for _, entry := range c.Tables {
		if entry == nil {
			return errors.New("a table is nil")
		}
		t, err := entry.mount()
		if err != nil {
			return err
		}
		if slices.ContainsFunc(c.tables, func(other table) bool { return other.name == t.name }) {
			return fmt.Errorf("two tables are called %q: give one a Name", t.name)
		}
		c.tables = append(c.tables, t)
	}
	return nil
}

func (c *call) tableNames() string {
	var names []string
	for _, t := range c.tables {
		names = append(names, t.name)
	}
	return strings.Join(names, ", ")
}

// feedOf returns a feed of a target: as the program has it, or else with no scope and no source.
func (c *call) feedOf(target, feed string) (table, bool) {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		if i := slices.IndexFunc(c.tables, func(t table) bool { return same(t.target, target) && t.feed == feed }); i >= 0 {
			return c.tables[i], true
		}
		if i := slices.IndexFunc(c.tables, func(t table) bool { return same(t.target, target) && t.feed == "" }); i >= 0 {
			return c.tables[i].asFeed(feed), true
		}
	}
	return table{}, false
}

// find takes TABLE@FEED for any feed of a table, if the command needs only the feed's name.
func (c *call) find(name string) (table, error) {
	if i := slices.IndexFunc(c.tables, func(t table) bool { return t.name == name }); i >= 0 {
		return c.tables[i], nil
	}
	base, feed, _ := strings.Cut(name, "@")
	if i := slices.IndexFunc(c.tables, func(t table) bool { return t.name == base && t.feed == "" }); i >= 0 && feed != "" && c.anyFeed {
		t, _ := c.feedOf(c.tables[i].target, feed)
		return t, nil
	}
	return table{}, usage("there is no table %q; the tables are %s", name, c.tableNames())
}

// one parses a table's name, and between least and most arguments after it.
func (c *call) one(least, most int) (table, error) {
	if err := c.parse(1+least, 1+most); err != nil {
		return table{}, err
	}
	return c.find(c.args[0])
}

const many = math.MaxInt32 - 1

// some parses a list of tables. None stands for all.
func (c *call) some() (tables []table, _ error) {
	if err := c.parse(0, many); err != nil || len(c.args) == 0 {
		return c.tables, err
	}
	for _, name := range c.args {
		t, err := c.find(name)
		if err != nil {
			return nil, err
		}
		tables = append(tables, t)
	}
	return tables, nil
}
