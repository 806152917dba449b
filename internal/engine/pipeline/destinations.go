package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
)

// Destinations are the tables of one call, in the order of their ledgers' names. They share a load ID, and the
// session of the first. Its attempt names the files of all, and its manifest stands for theirs.
type Destinations []*Destination

// NewDestinations takes tables that have passed [CheckTogether]. It does no I/O.
func NewDestinations(request Request, tables ...*Table) Destinations {
	var all Destinations
	shared := request
	for i, t := range tables {
		d := newDestination(t, shared)
		d.given = i
		d.invalid = cmp.Or(refuse(request, 0, t, tables), d.invalid, request.Invalid)
		shared.LoadID = d.Conn.Tag.LoadID
		all = append(all, d)
	}
	slices.SortFunc(all, func(a, b *Destination) int {
		return call.CompareNames(a.Target.Ledger.Name.String(), b.Target.Ledger.Name.String())
	})

	var conns []*call.Conn
	changed := 0
	names := all.names()
	for _, d := range all {
		conns = append(conns, d.Conn)
		changed += d.Target.Opts.TablesChanged()
		d.Target = d.Target.With(d.Target.Opts.InSet(names))
	}
	call.Share(conns)

	limit := sqltext.Syntax{Dialect: tables[0].Warehouse.Dialect()}.TablesPerTransaction()
	if limit > 0 && changed > limit {
		all[0].invalid = cmp.Or(all[0].invalid, fmt.Errorf("a transaction changes at most %d tables, and these %d come to %d "+
			"with their ledgers, children, tombstones and rejects: commit fewer together", limit, len(all), changed))
	}
	return all
}

// Index returns the place of a table, or -1.
func (all Destinations) Index(t *Table) int {
	return slices.IndexFunc(all, func(d *Destination) bool { return d.Table.SameFeed(t) })
}

// Given returns a table's place among those that the call was given.
func (d *Destination) Given() int { return d.given }

func (all Destinations) tables() (tables []*Table) {
	for _, d := range all {
		tables = append(tables, d.Table)
	}
	return tables
}

// refuseEnding is for a Tx, which is not told at its start how it will end.
func (all Destinations) refuseEnding(ending Ending) error {
	return refuse(all[0].request, ending, all[0].Table, all.tables())
}

func (all Destinations) names() (names []merge.Name) {
	for _, d := range all {
		names = append(names, d.Table.Name())
	}
	return names
}

// each stops at the first table that fails, and blames that table.
func (all Destinations) each(do func(i int, d *Destination) error) error {
	for i, d := range all {
		if err := do(i, d); err != nil {
			return d.Conn.Blame(err)
		}
	}
	return nil
}

// begin connects, and reads the heads.
func (all Destinations) begin(ctx context.Context) error {
	err := all.each(func(_ int, d *Destination) error {
		d.Conn.Enter(ctx, call.PhaseBegin)
		if err := d.Connect(ctx); err != nil {
			return err
		}
		if err := d.readHead(ctx); err != nil {
			return err
		}
		return d.useRules(d.Target.Continuing(d.Table.Columns.Rules))
	})
	if err != nil {
		return err
	}
	return all.agree(ctx)
}

func (all Destinations) readHeads(ctx context.Context) error {
	return all.each(func(_ int, d *Destination) error { return d.readHead(ctx) })
}

// agree makes sure that all the tables hold the load, or none. Their ledgers are read one by one,
// so a commit or an undo in between can make them seem to differ.
func (all Destinations) agree(ctx context.Context) error {
	const mostReads = 3
	for reads := 0; ; reads++ {
		lacking := slices.DeleteFunc(slices.Clone(all), (*Destination).finished)
		stale := lacking
		switch {
		case len(lacking) == 0 || len(lacking) == len(all):
			return nil
		case reads == mostReads:
			given := sqltext.Each(all.names(), merge.Name.String)
			return &tabledef.TableSetError{Recorded: given, Given: given, Lacking: sqltext.Each(lacking.names(), merge.Name.String)}
		case reads > 0:
			stale = all
		}
		if err := stale.readHeads(ctx); err != nil {
			return err
		}
	}
}

// finished reports whether the whole load has committed, in this call or another.
func (all Destinations) finished() bool { return all[0].finished() }

func (d *Destination) finished() bool { return d.finishedByThisCall() || d.Target.Finished() }

// replayed reports whether another call has committed the whole load.
func (d *Destination) replayed() bool { return d.Target.Finished() && !d.finishedByThisCall() }

// finishedByThisCall is true even if the load was undone at once.
func (d *Destination) finishedByThisCall() bool {
	own := d.Target.Ledger.WrittenLast(d.Conn.Tag.Attempt)
	return own != nil && own.Kind == merge.KindLoad
}

// attemptOf names the files or the ledger entry of one part of a call.
func attemptOf(attempt string, part int) string {
	if part == 0 {
		return attempt
	}
	return fmt.Sprintf("%s_%d", attempt, part)
}
