package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"cloud.google.com/go/civil"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func (d database) orders(name string) *land.Table[order] {
	return must(land.NewTable[order](d, name, land.Options{
		Mode: merge.Upsert{Key: []string{"id"}, Version: []string{"updated"}}, Partition: merge.ByDay("day"),
	}))
}

// fill lands the first n orders in a new table.
func (b bench) fill(d database, name string, n int) *land.Table[order] {
	table := d.orders(name)
	for from := 0; from < n; from += million {
		must(table.Load(b.ctx, land.Rows(slices.Collect(orders(from, min(n, million), 1))...), nil))
	}
	return table
}

// upsert sends half a million updates, and half a million new rows.
func (b bench) upsert() {
	d, batch := b.open(), slices.Collect(orders(million/2, million, 2))
	defer func() { check(d.Close()) }()
	b.fill(d, "start", million)
	restore := func(name string) func() {
		return func() { d.exec("DROP TABLE IF EXISTS %s__ledger; CREATE OR REPLACE TABLE %[1]s AS FROM start", name) }
	}
	table, plainRows, file := d.orders("ours"), plain(batch), filepath.Join(b.dir, "batch.parquet")
	var assignments []string
	for _, name := range table.Schema().Names()[1:] {
		assignments = append(assignments, name+" = s."+name)
	}
	seconds := b.race(
		contender{"upsert", restore("ours"), func() { must(table.Load(b.ctx, land.Rows(batch...), nil)) }},
		contender{"handwritten", restore("theirs"), func() {
			writePlain(file, plainRows)
			d.exec(`CREATE TEMP TABLE batch AS FROM '%s';
				MERGE INTO theirs AS t USING batch AS s ON t.id = s.id WHEN MATCHED THEN UPDATE SET %s WHEN NOT MATCHED THEN INSERT;
				DROP TABLE batch`, file, strings.Join(assignments, ", "))
		}})
	d.exec("SELECT CASE WHEN count(*) > 0 THEN error('the tables differ') END FROM ((FROM ours EXCEPT ALL FROM theirs) UNION ALL (FROM theirs EXCEPT ALL FROM ours))")
	report("upsert_vs_handwritten", seconds[0]/seconds[1])
}

// smallBatch updates a table's last 500 rows, and adds 500.
func (b bench) smallBatch(name string, table *land.Table[order], size int) contender {
	var rows []order
	version := 1
	return contender{name, func() {
		version++
		rows, size = slices.Collect(orders(size-500, 1000, version)), size+500
	}, func() {
		if result := must(table.Load(b.ctx, land.Rows(rows...), nil)); result.Updated != 500 || result.Inserted != 500 {
			panic(fmt.Sprintf("%+v", result.Counts))
		}
	}}
}

func (b bench) growth() {
	d := b.open()
	defer func() { check(d.Close()) }()
	seconds := b.race(b.smallBatch("into 10M", b.fill(d, "large", 10*million), 10*million), b.smallBatch("into 1M", b.fill(d, "small", million), million))
	report("merge_10x_growth", seconds[0]/seconds[1])
}

// scale reports how much longer a load takes with ten times as much of one thing.
func (b bench) scale() {
	d := b.open()
	defer func() { check(d.Close()) }()
	tenfold := func(name string, of func(times int) contender) {
		seconds := b.race(of(10), of(1))
		report(name, seconds[0]/seconds[1])
	}
	tenfold("scale_10x_rows", func(times int) contender { return b.firstLoad(d, 50_000*times, 10, 100) })
	tenfold("scale_10x_columns", func(times int) contender { return b.firstLoad(d, 50_000, 10*times, 100) })
	tenfold("scale_10x_partitions", func(times int) contender { return b.firstLoad(d, 50_000, 10, 300*times) })
	tenfold("scale_10x_past_loads", func(times int) contender {
		name := fmt.Sprint("old", times)
		table := b.fill(d, name, 10_000)
		d.exec("INSERT INTO %s__ledger SELECT l.* REPLACE (-i AS seq, 'past' || i AS load_id) FROM %[1]s__ledger AS l, range(1, %d) AS r(i) WHERE slot = 1", name, 10_000*times)
		return b.smallBatch(name, table, 10_000)
	})
}

// firstLoad upserts integers into a new table, on every other day.
func (b bench) firstLoad(d database, rows, columns, partitions int) contender {
	name, schema := fmt.Sprintf("t_%d_%d_%d", rows, columns, partitions), "day:date"
	for i := range columns - 1 {
		schema += fmt.Sprintf(",c%d:int64", i)
	}
	table := must(land.NewTable[typemap.Row](d, name, land.Options{
		Schema: must(typemap.ParseSchema(schema)), Mode: merge.Upsert{Key: []string{"c0"}, Version: []string{"c1"}}, Partition: merge.ByDay("day"),
	}))
	return contender{name, func() { d.exec("DROP TABLE IF EXISTS %s; DROP TABLE IF EXISTS %[1]s__ledger", name) }, func() {
		must(table.Load(b.ctx, func(yield func(typemap.Row, error) bool) {
			row := make(typemap.Row, columns)
			for id := range rows {
				for i := range row {
					row[i] = typemap.Int64Value(int64(id * i))
				}
				if row[0] = typemap.DateValue(civil.DateOf(firstDay()).AddDays(id % partitions * 2)); !yield(row, nil) {
					return
				}
			}
		}, nil))
	}}
}
