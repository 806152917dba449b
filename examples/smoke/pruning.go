package main

import (
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// bulkyLine is an order on the nth day of 2024, with a note that does not compress away.
func bulkyLine(id, version, day int) string {
	date := time.Date(2024, time.January, day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	return fmt.Sprintf("%d|%d|%s|%s", id, version, date, rand.Text()+rand.Text()+rand.Text()+rand.Text())
}

// applied returns the record of the statement that changed the target.
func (p *probe) applied(result land.Result) audit.Statement {
	i := slices.IndexFunc(result.Statements, func(s audit.Statement) bool { return s.Step == merge.StepApply })
	if !p.want(i >= 0, "the commit's statements were not reported one by one") {
		return audit.Statement{}
	}
	return result.Statements[i]
}

func pruning(p *probe) {
	if p.account.dialect == typemap.BigQuery {
		prunePartitions(p)
	} else {
		pruneMicroPartitions(p)
	}
}

// prunePartitions compares bytes processed, from which BigQuery's bill differs only by
// a minimum of 10 MiB for each table.
func prunePartitions(p *probe) {
	const rows, days = 2000, 40
	lines := []string{"-1|1|NULL|no day"}
	for id := range rows {
		lines = append(lines, bulkyLine(id, 1, 1+id%days))
	}
	filtered, opts := p.newTable(upsertByDay()), upsertByDay()
	opts.Partition.Pruning = merge.NoPruning
	filtered.load(merge.Counts{Inserted: rows + 1}, lines...)
	// The two keys span the table, so clustering cannot help, and the filter is a range OR IS NULL.
	update := func(t table, version int) audit.Cost {
		return p.applied(t.load(merge.Counts{Updated: 2}, fmt.Sprintf("-1|%d|NULL|no day", version), bulkyLine(rows-1, version, days))).Cost
	}
	pruned, whole := update(filtered, 2), update(p.tableAt(filtered.name, opts), 3)
	if !pruned.Known || !whole.Known || whole.BytesScanned == 0 {
		p.giveUp("BigQuery reported no bytes for the MERGE")
	}
	p.found("a MERGE processed %d bytes and billed %d; with no filter, %d and %d", pruned.BytesScanned, pruned.BytesBilled, whole.BytesScanned, whole.BytesBilled)
	p.want(pruned.BytesScanned*4 < whole.BytesScanned, "the filter saved too little: %s", p.finding)
}

// pruneMicroPartitions compares the bytes that Snowflake assigns to a scan. Those that it
// then reads also depend on its caches and joins, and so say little about the filter.
func pruneMicroPartitions(p *probe) {
	const rows, days = 500, 4
	t := p.newTable(upsertByDay())
	for day := range days { // each load should write a micro-partition of its own
		var lines []string
		for n := range rows {
			lines = append(lines, bulkyLine(n*days+day, 1, 1+day))
		}
		t.load(merge.Counts{Inserted: rows}, lines...)
	}
	plain, whole := p.assigned("SELECT note FROM %s WHERE day = '2024-01-01'", t.path), p.assigned("SELECT note FROM %s", t.path)
	if plain*2 >= whole {
		p.giveUp("even a plain filter on one day in %d scans %d of the table's %d bytes", days, plain, whole)
	}
	estimate := t.estimate(bulkyLine(0, 2, 1), bulkyLine((rows-1)*days, 2, 1))
	p.found("a commit would scan %d bytes; with no filter, %d", estimate.Bytes, estimate.Unpruned)
	p.want(estimate.Unpruned-estimate.Bytes > (whole-plain)/2, "the filter saved too little: %s", p.finding)
}

func (p *probe) assigned(format string, args ...any) int64 {
	session, _ := p.session()
	estimator, ok := driver.As[driver.Estimator](session)
	if !p.want(ok, "the driver gives no estimates") {
		return 0
	}
	bytes, err := estimator.Estimate(p.ctx, statement(format, args...))
	p.ok(err)
	return bytes
}

func requiredFilter(p *probe) {
	opts := upsertByDay()
	opts.Partition.RequireFilter = true
	t := p.newTable(opts)
	t.load(merge.Counts{Inserted: 2}, "1|1|2024-01-01|a", "2|1|NULL|b")
	t.load(merge.Counts{Updated: 2}, "1|2|2024-03-01|moved", "2|2|NULL|changed")
	p.wantRows(t.path+" WHERE day >= '2024-01-01' OR day IS NULL", "id:int64,note:string", "1|moved", "2|changed")
	p.found("a search and a range OR IS NULL satisfied require_partition_filter")
}
