// Package pipeline takes rows to their tables, in one way for every call of package land. [Run] shows the steps.
//
// [Begin] reads the ledgers, and gives each table a [Job]. A stager takes the source's rows under those jobs, and cuts them
// into [Set] values. Each set goes to a [Committer], whose [Receipt] has the heads that the next set follows.
// One table is a set of one.
package pipeline

import (
	"context"
	"iter"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// Run is a whole load, into tables that have passed [CheckTogether]. A Batch or a Tx takes the same steps, one call at a time.
func Run(ctx context.Context, request Request, ending Ending, shares ...Share) Report {
	// Refuse what cannot work, read the heads, replay or resume, and make the jobs.
	l := Begin(ctx, request, tablesOf(shares)...)
	defer l.Abort() // in case a source panics

	// Stage each table's rows. At each checkpoint a set is cut and committed, and its receipt serves the next.
	for _, share := range shares {
		share.read(l)
	}

	// Cut the last set, give it to the ending's committer, tidy up, and report.
	return l.Finish(ending)
}

// Source gives the rows of a job.
type Source[T any] func(context.Context, Job) iter.Seq2[T, error]

// Share is a table and its source, whatever the type of their rows.
type Share struct {
	table *Table
	read  func(*Load)
}

// ShareOf takes an encoder of the table's declared columns, or nil if it has none.
func ShareOf[T any](table *Table, encoder *typemap.Encoder[T], source Source[T]) Share {
	return Share{table: table, read: func(l *Load) { InputOf(l, table, encoder).Read(source) }}
}

func tablesOf(shares []Share) []*Table {
	tables := make([]*Table, len(shares))
	for i, share := range shares {
		tables[i] = share.table
	}
	return tables
}

// FitInOneCommit returns how many of the first shares one transaction can safely take, which is at least one.
func FitInOneCommit(shares []Share) int {
	limit := sqltext.Syntax{Dialect: shares[0].table.Warehouse.Dialect()}.AdvisedTablesPerTransaction()
	changed := 0
	for i, share := range shares {
		changed += share.table.Options.TablesChanged()
		if limit > 0 && changed > limit {
			return max(i, 1)
		}
	}
	return len(shares)
}
