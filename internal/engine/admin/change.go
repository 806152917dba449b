// Package admin has the changes that an operator makes: each is a participant in a commit.
package admin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/commit"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/watermark"
)

// Report converts to land.Change.
type Report struct {
	Table         string
	Kind          merge.EntryKind
	Applied       bool
	Removed       map[string]int64
	Files         int
	Before, After watermark.Mark
	Notes         []string
	Incomplete    bool
}

// Change is one kind of change, with its arguments.
type Change struct {
	Kind merge.EntryKind
	// FromBookkeeping is as in [RedefineOptions].
	FromBookkeeping string
	// draft works it out on the head as last read. It runs again whenever the head has moved.
	draft func(context.Context, *draft) error
	// commit, if set, takes the place of creating the ledger and committing.
	commit func(context.Context, *participant) error
	// check, if set, looks at all the tables of the call together.
	check func(context.Context, []*target.Table) error
}

// Check refuses a change for what it is to its tables together. They have been read.
func (c Change) Check(ctx context.Context, tables []*target.Table) error {
	if c.check == nil {
		return nil
	}
	return c.check(ctx, tables)
}

// draft is a change on its way to being a proposal.
type draft struct {
	*target.Table
	Report
	head    ledger.Head
	changes []merge.Statement
	entry   ledger.Entry
	// trial is true if no commit will follow, so that no table may be created and no file removed.
	trial bool
	files *files
}

// participant drafts a change for each try of a commit.
type participant struct {
	table   *target.Table
	change  Change
	attempt string
	last    Report
	files   files
}

// end tidies the store, and returns the report of the last draft.
func (p *participant) end(ctx context.Context, committed bool) Report {
	p.last.Applied = committed
	if err := p.files.remove(ctx, p.table.Conn, committed); err != nil {
		p.last.Incomplete = true
		p.last.Notes = append(p.last.Notes, fmt.Sprintf("Some staged files could not be removed, and may hold erased rows until gc removes them: %v", err))
	}
	return p.last
}

// Try reports what a change would do to a table that has been read.
func Try(ctx context.Context, t *target.Table, change Change) (Report, error) {
	p := &participant{table: t, change: change}
	err := p.try(ctx)
	return p.end(ctx, false), t.Conn.Blame(err)
}

// ApplyTogether commits an undo or an erasure to several tables that have been read, or to none. Each one's entry has its connection's attempt.
func ApplyTogether(ctx context.Context, tables []*target.Table, change Change) ([]Report, error) {
	var all []*participant
	var participants []commit.Participant
	for _, t := range tables {
		p := &participant{table: t, change: change, attempt: t.Conn.Tag.Attempt}
		all, participants = append(all, p), append(participants, p)
	}
	err := commit.Run(ctx, tables[0].Conn, participants...) // a table with no ledger has nothing to remove, and refuses
	reports := make([]Report, len(all))
	for i, p := range all {
		reports[i] = p.end(ctx, err == nil)
	}
	return reports, err
}

// Apply commits a change to a table that has been read. No other entry may have the attempt.
func Apply(ctx context.Context, t *target.Table, change Change, attempt string) (_ Report, err error) {
	p := &participant{table: t, change: change, attempt: attempt}
	if !t.Ledger.Exists || change.commit != nil { // what is refused must not leave a new table behind
		err = p.try(ctx)
	}
	switch {
	case err != nil:
	case change.commit != nil:
		err = change.commit(ctx, p)
	default:
		if err = p.createLedger(ctx); err == nil {
			err = commit.Run(ctx, t.Conn, p)
		}
	}
	return p.end(ctx, err == nil), err
}

func (p *participant) createLedger(ctx context.Context) error {
	if p.table.Ledger.Exists {
		return nil
	}
	return p.table.Conn.Retry(ctx, func() error {
		if err := p.table.Ledger.Create(ctx); err != nil {
			return err
		}
		return p.table.Describe(ctx)
	})
}

func (p *participant) try(ctx context.Context) error {
	return p.table.Conn.Retry(ctx, func() error {
		_, err := p.draft(ctx, true)
		return err
	})
}

func (p *participant) Ledger() *commit.Ledger { return p.table.Ledger }

func (p *participant) Done() bool { return p.Ledger().Written(p.attempt) != nil }

func (p *participant) Refresh(ctx context.Context, _ error) error { return p.table.Read(ctx) }

func (p *participant) Prepare(ctx context.Context) (commit.Proposal, error) {
	return p.draft(ctx, false)
}

func (p *participant) draft(ctx context.Context, trial bool) (commit.Proposal, error) {
	t, kind := p.table, p.change.Kind
	d := &draft{Table: t, head: t.Head().Next(), trial: trial, files: &p.files}
	d.Report = Report{Table: t.Conn.Tag.Table, Kind: kind, Removed: map[string]int64{}, Before: d.head.Mark}
	if kind == merge.KindWatermark || kind == merge.KindReset {
		d.head.PositionUnknown = false
	}
	err := p.change.draft(ctx, d)
	if errors.Is(err, stage.ErrCorrupt) { // another erasure has removed the keys that this try staged
		err = fmt.Errorf("%w: %w", driver.ErrTransient, err)
	}
	if movesLedger := t.OtherPlace != "" || p.change.FromBookkeeping != ""; err == nil && !movesLedger && kind != merge.KindAdopt && kind != merge.KindReset {
		err = t.CheckLedgerKept(ctx) // or the new ledger would hide the loss
	}
	if err == nil {
		d.head.Witness, err = d.witness(ctx)
	}
	d.After = d.head.Mark
	d.head.SetBack = d.head.SetBack || !maps.Equal(t.Ledger.Head.Position(), d.head.Position())
	d.entry.Kind, d.entry.LoadID, d.entry.Attempt, d.entry.Since = kind, t.Conn.Tag.LoadID, p.attempt, d.Before.String()
	p.last = d.Report
	return commit.Proposal{Head: d.head, Changes: d.changes, Entry: &d.entry}, err
}

// checkDefinition refuses a change that is asked for under other options than the table's.
func (d *draft) checkDefinition(ctx context.Context) error {
	if err := d.CheckPlace(ctx); err != nil {
		return err
	}
	_, err := d.head.AdmitRows(d.Opts.Shape)
	return err
}

// sql builds statements for the tombstone table and the key order that the head names.
func (d *draft) sql() (upkeep.Target, error) {
	opts, err := d.Given(d.head)
	if err != nil {
		return upkeep.Target{}, err
	}
	return opts.Upkeep.KeyedAs(d.head.Definition), nil
}

// edit adds the statements for the rows that there are.
func (d *draft) edit(ctx context.Context, edits ...upkeep.Edit) error {
	for _, e := range edits {
		statements, err := d.Counted(ctx, e)
		if err != nil {
			return err
		}
		for _, statement := range statements {
			d.add(e, statement)
		}
	}
	return nil
}

func (d *draft) add(e upkeep.Edit, statement merge.Statement) {
	d.changes = append(d.changes, statement)
	if e.Removes {
		d.Removed[e.Table.String()] += statement.Affects
	}
	if e.Removes && e.Table == d.Name() {
		d.entry.Counts.Removed += statement.Affects
	}
}

// editExisting is edit for tables that may never have been created.
func (d *draft) editExisting(ctx context.Context, edits ...upkeep.Edit) error {
	for _, e := range edits {
		if err := call.UnlessNotFound(d.edit(ctx, e)); err != nil {
			return err
		}
	}
	return nil
}

// editChildren is edit for each child table that is ours, and exists or should.
func (d *draft) editChildren(ctx context.Context, rows func(target.Child) upkeep.Edit) error {
	children, err := d.OwnedChildren(ctx)
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := d.edit(ctx, rows(child)); err != nil {
			return err
		}
	}
	return nil
}

// editRejects is edit for the reject table, if there is one that is ours.
func (d *draft) editRejects(ctx context.Context, edits ...upkeep.Edit) error {
	info, err := d.OwnedRejects(ctx)
	if info == nil {
		return err
	}
	return d.edit(ctx, edits...)
}

// keepFormerChildren records the child tables that loads do not keep in step, so that they
// are still found when the target, whose columns show them, has been dropped.
func (d *draft) keepFormerChildren(children []target.Child) {
	for _, child := range children {
		named := tabledef.FindChild(d.head.Children, strings.ToLower(child.Suffix)) >= 0
		if child.Info != nil && !named && !slices.Contains(d.head.FormerChildren, child.Suffix) {
			d.head.FormerChildren = append(slices.Clone(d.head.FormerChildren), child.Suffix)
		}
	}
}

// amendEntries adds a statement that changes some of the ledger's entries.
func (d *draft) amendEntries(sql func(seqs []int64) string, entries []ledger.Entry) {
	seqs := make([]int64, len(entries))
	for i, e := range entries {
		seqs[i] = e.Seq
	}
	if len(seqs) > 0 {
		d.changes = append(d.changes, merge.Statement{Step: merge.StepApply, SQL: sql(seqs), Asserted: true, Affects: int64(len(seqs))})
	}
}

// reopen lets finished loads commit once more.
func (d *draft) reopen(entries []ledger.Entry) {
	byDetail := map[string][]ledger.Entry{}
	for _, e := range entries {
		e.Detail = ledger.Detail{Reopened: true, Set: e.Set, Altered: e.Altered, Moved: e.Moved}
		byDetail[e.EncodeDetail()] = append(byDetail[e.EncodeDetail()], e)
	}
	for _, detail := range slices.Sorted(maps.Keys(byDetail)) {
		d.amendEntries(func(seqs []int64) string { return d.Ledger.SQL.SetDetail(detail, seqs) }, byDetail[detail])
	}
}

// bar stops the loads whose extraction has begun.
func (d *draft) bar() { d.head.Barrier = d.head.Seq }

func (d *draft) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(d.Notes, note) {
		d.Notes = append(d.Notes, note)
	}
}

// eachFeed runs a step with the head as each feed sees it, the table's own too.
func (d *draft) eachFeed(step func() error) error {
	own := d.head.Feed
	defer func() { d.head = d.head.For(own) }()
	for _, feed := range append(d.head.FeedNames(), "") {
		d.head = d.head.For(feed)
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// listLoads names the first few of some load IDs.
func listLoads(ids []string) string {
	const most = 20
	quoted := sqltext.Each(ids[:min(len(ids), most)], strconv.Quote)
	return sqltext.List(quoted...) + sqltext.When(len(ids) > most, fmt.Sprintf(" and %d more", len(ids)-most))
}
