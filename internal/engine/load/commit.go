package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/engine/admin"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/commit"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/watermark"
)

// Part is a staged load, or a part of one, on its way to a commit.
type Part struct {
	table  *target.Table
	staged *intake.Staged
	// attempt names its entry.
	attempt string
	// The staging tables, once they are filled.
	rows, rejects *merge.Name
	children      map[string]merge.Name

	// altered gathers the changes of columns from all tries, as a later one finds them made.
	altered []target.SchemaChange

	// RowsRead is for a preview, which classifies nothing.
	RowsRead int64
	// Since is for a [call.Recorder].
	Since watermark.Mark
	// RecordOf is as in [ledger.Detail].
	RecordOf int
	// Checks are for a table with no columns, whose options cannot compile them.
	Checks []merge.Check

	// These come from the last try that got so far.
	head       ledger.Head
	surveyed   loadsql.Survey
	violations []merge.Violation
}

// Receipt is what the commit of a part found. Only if that succeeded is it whole.
type Receipt struct {
	// Head is the one that the part left. The ledger may be further on already.
	Head ledger.Head
	// Reach is nil if no row was classified.
	Reach         *merge.Reach
	Violations    []merge.Violation
	SchemaChanges []target.SchemaChange
}

// Receipt returns what the last try at a commit found.
func (p *Part) Receipt() Receipt {
	receipt := Receipt{Head: p.head, Violations: p.violations, SchemaChanges: p.altered}
	if p.surveyed != nil {
		receipt.Reach = new(p.surveyed.Reach())
	}
	return receipt
}

// NewPart takes an attempt ID that no other part has.
func NewPart(table *target.Table, staged *intake.Staged, attempt string) *Part {
	return &Part{table: table, staged: staged, attempt: attempt}
}

// Writer changes tables and their ledgers for good.
type Writer interface {
	// Commit returns nil once the parts, each for a table of its own, have committed together, or
	// another attempt has finished the load.
	Commit(ctx context.Context, parts ...*Part) error
	// Rewind takes back the watermarks of a table's checkpoints. No other entry may have the attempt.
	Rewind(ctx context.Context, t *target.Table, attempt string) error
}

// SQL is the [Writer] for a warehouse.
type SQL struct{}

// Rewind implements [Writer].
func (SQL) Rewind(ctx context.Context, t *target.Table, attempt string) error {
	_, err := admin.Apply(ctx, t, admin.Rewind(), attempt)
	return err
}

// Commit implements [Writer].
func (SQL) Commit(ctx context.Context, parts ...*Part) error {
	var participants []commit.Participant
	for _, p := range parts {
		t := p.table
		t.Conn.Enter(ctx, call.PhaseLoad)
		needs := target.Needs{Tombstones: t.Opts.SQL.WritesTombstones(p.staged.Summary), Rejects: p.staged.Rejected > 0}
		if err := t.Conn.Retry(ctx, func() error { return t.Create(ctx, needs) }); err != nil {
			return t.Conn.Blame(err)
		}
		participants = append(participants, t.Participants(p)...)
	}
	err := commit.Run(ctx, parts[0].table.Conn, participants...)
	for i, p := range parts {
		lacksInput := errors.Is(err, stage.ErrCorrupt) || errors.Is(err, driver.ErrNotFound)
		if i > 0 && lacksInput && p.Ledger().Read(ctx) != nil { // a failed commit has read only the first ledger again
			continue
		}
		err = p.explainByRival(err)
	}
	return err
}

// explainByRival takes the error of a commit. Any statement can fail once a rival has discarded the table that it names,
// or an erasure has removed the files.
func (p *Part) explainByRival(err error) error {
	mayHaveLostInput := p.table.ReliesOnDraft() || p.Ledger().Head.Erased
	if err == nil || !mayHaveLostInput || isRefusalByLedger(err) || errors.Is(err, commit.ErrOutcomeUnknown) {
		return err
	}
	if _, refusal := p.follow(); isRefusalByLedger(refusal) {
		return p.table.Conn.Blame(fmt.Errorf("%w: %w", refusal, call.Unblamed(err)))
	}
	return err
}

func isRefusalByLedger(err error) bool {
	return errors.Is(err, ledger.ErrConflict) || errors.Is(err, target.ErrLost)
}

// Ledger implements [commit.Participant].
func (p *Part) Ledger() *commit.Ledger { return p.table.Ledger }

// Done implements [commit.Participant].
func (p *Part) Done() bool { return p.Ledger().Written(p.attempt) != nil || p.table.Finished() }

// Refresh implements [commit.Participant].
func (p *Part) Refresh(ctx context.Context, cause error) error {
	if call.IsTransient(cause) && !errors.Is(cause, driver.ErrRolledBack) {
		p.rows, p.rejects, p.children = nil, nil, nil // they may have gone with a connection
	}
	if err := p.Ledger().Read(ctx); err != nil || p.Done() {
		return err
	}
	return p.table.Describe(ctx)
}

// Prepare implements [commit.Participant]. Columns are added and widened last, so that a batch
// that is refused leaves its columns as they were.
func (p *Part) Prepare(ctx context.Context) (commit.Proposal, error) {
	t := p.table
	if t.Conn.Phase != call.PhaseLoad {
		t.Conn.Enter(ctx, call.PhaseLoad)
	}
	head, err := p.follow()
	if err == nil {
		err = t.CheckRows(ctx)
	}
	if err != nil {
		return commit.Proposal{}, err
	}
	if t.Opts.Columnless {
		return p.entryAlone(head), p.checkNoRows()
	}
	if p.mustRecordRules(head) {
		return commit.Proposal{Head: t.Head().Next(), Preliminary: true}, nil
	}
	for _, change := range t.SchemaChanges(p.staged.Unfilled) {
		if !slices.Contains(p.altered, change) {
			p.altered = append(p.altered, change)
		}
	}
	if needed, first, err := p.verify(ctx, head); needed || err != nil {
		return first, err
	}
	if head, err = p.createBookkeeping(ctx, head); err == nil {
		head, err = t.BindChildren(ctx, head)
	}
	if err == nil {
		err = t.AddFields(ctx)
	}
	if err != nil {
		return commit.Proposal{}, err
	}
	proposal, err := p.classify(ctx, head)
	if err == nil {
		proposal.Head.Witness = p.witness(proposal.Entry.Counts)
		err = p.addRejects(ctx, &proposal)
	}
	if err == nil {
		err = p.runChecks(ctx, proposal)
	}
	p.head = head
	proposal.BeforeSending = func(ctx context.Context) error {
		if err := t.Alter(ctx, head.Unmanaged); err != nil {
			return err
		}
		return t.Conn.Charge(ctx, proposal.Changes...)
	}
	return proposal, err
}

// entryAlone is the share of a table that has no columns yet, and so no rows: it holds the load ID and its position.
func (p *Part) entryAlone(head ledger.Head) commit.Proposal {
	p.head = head
	return commit.Proposal{Head: head, Entry: p.entry()}
}

// checkNoRows judges the last part of such a table.
func (p *Part) checkNoRows() error {
	if p.staged.Kind == merge.KindLoad {
		p.violations = p.table.Opts.ViolatedByNoRows(p.Checks)
	}
	return FailureOf(p.violations)
}

// Outdated reports whether what has committed since a load began keeps it from ever committing.
func Outdated(table *target.Table, staged *intake.Staged) bool {
	_, err := NewPart(table, staged, "").follow()
	return errors.Is(err, ledger.ErrConflict)
}

// follow returns the head after this part, or why it cannot commit.
func (p *Part) follow() (ledger.Head, error) {
	t, s, layout := p.table, p.staged, p.table.Opts.Layout
	load := ledger.Load{
		Shape: t.Opts.Shape, Kind: s.Kind, From: s.From, Move: s.Move(), Backfill: s.PerLoad.Backfill, Sharded: s.Split != nil,
		Commutes: layout.Commutes, Idempotent: layout.Idempotent, Removes: t.Opts.RemovesRows(),
		Waiting: s.Waiting, Hashes: s.HashRules(t.Opts),
		Rows: s.Rows != nil && s.Rows.Rows > 0, Tombstones: t.Opts.SQL.WritesTombstones(s.Summary), Rejects: s.Rejected > 0,
	}
	if t.Opts.Columnless {
		head, err := t.Ledger.FollowWithoutColumns(load)
		return head, cmp.Or(t.CheckSet(), checkScope(t), err)
	}
	_, err := Admit(t)
	if err = cmp.Or(t.CheckDrafts(), p.checkFormat2Position(), t.Ledger.Head.AdmitInferred(t.Opts.Shape, s.From), err); err != nil {
		return ledger.Head{}, err
	}
	head, err := ledger.View{Head: t.Head(), Entries: t.Ledger.Entries}.Follow(load)
	if t.Info != nil {
		head.Identity = t.Info.Identity
	}
	head.Drafts = t.DraftsAfterCommit()
	if s.Inferred != nil {
		head.Missing = s.Missing
	}
	head.Inferred = t.WithoutUnfilled(head.Inferred, s.Unfilled)
	return head, err
}

// mustRecordRules reports whether a column with a rule is about to be added. Once it is there, nothing else would show that it has always had that rule.
func (p *Part) mustRecordRules(next ledger.Head) bool {
	stored := p.table.Ledger.Head
	return stored.Bound() && !maps.Equal(stored.Rules, next.Rules)
}

// verify returns a transaction that must come before the load's own, if the table was last
// changed by something that does not keep its bookkeeping in step.
func (p *Part) verify(ctx context.Context, next ledger.Head) (needed bool, _ commit.Proposal, _ error) {
	t := p.table
	head := t.Head().Next()
	if head.Verified || !next.Verified {
		return false, commit.Proposal{}, nil
	}
	if err := p.checkKeysAfterOverwrite(ctx); err != nil {
		return false, commit.Proposal{}, err
	}
	head.Verified, head.Overwritten = true, false
	head, changes, err := t.MendTombstones(ctx, head)
	head.Witness.HasTombstones = head.Witness.HasTombstones && changes == nil
	// Once a column is added, nothing else would show which ones the stored hashes cover.
	recordsHashes := head.Hashes != nil && (len(t.MissingColumns()) > 0 || t.PendingFields() != nil)
	return changes != nil || recordsHashes, commit.Proposal{Head: head, Changes: changes, Preliminary: true}, err
}

// checkKeysAfterOverwrite looks at the whole table, as a pruned search would stop at the first row of a key.
func (p *Part) checkKeysAfterOverwrite(ctx context.Context) error {
	t := p.table
	query, keyed := t.Opts.Upkeep.BadKeys()
	if !keyed || !t.Ledger.Head.Overwritten {
		return nil
	}
	answer, err := t.Conn.Scan(ctx, query)
	if err == nil && answer[0][1].Int64() > 0 {
		err = fmt.Errorf("%w: since an overwrite, %d keys are in more than one row; remove the extra rows", merge.ErrDuplicateKeys, answer[0][1].Int64())
	}
	return err
}

// createBookkeeping makes the tables that the next head needs, and completes it.
func (p *Part) createBookkeeping(ctx context.Context, next ledger.Head) (_ ledger.Head, err error) {
	t := p.table
	if next.Tombstones && !t.Ledger.Head.Tombstones {
		next, err = t.StartTombstones(ctx, next)
	}
	if err == nil && p.staged.Rejected > 0 && p.rejects == nil {
		err = t.CreateRejects(ctx)
	}
	if err == nil && tabledef.HasUnboundedRule(next.Hashes) {
		next.Hashes, err = p.boundEarlierHashes(ctx, next.Hashes)
	}
	return next, err
}

// boundEarlierHashes records how far the rules that are no longer used have reached. If the table has no rows, a later load does.
func (p *Part) boundEarlierHashes(ctx context.Context, rules []tabledef.HashRule) ([]tabledef.HashRule, error) {
	query, ordered := p.table.Opts.Upkeep.NewestCursor(time.Time{})
	// An erased row may have been past all that are left, and is known only by its hash.
	if !ordered || !target.HasColumn(p.table.Info, p.table.Opts.Cursor.Column) || p.Ledger().Head.Erased {
		return rules, nil
	}
	newest, err := p.table.Conn.Value(ctx, query)
	rules = slices.Clone(rules)
	for i, rule := range rules[:len(rules)-1] {
		if rule.Until == "" && !newest.IsNull() {
			rules[i].Until = newest.String()
		}
	}
	return rules, err
}

// entry returns the part's entry, without its counts.
func (p *Part) entry() *ledger.Entry {
	since := p.table.Ledger.Head.Mark
	if p.table.Opts.Layout.Idempotent { // an undo may then go back to where the read began
		since = p.staged.From.Mark
	}
	e := &ledger.Entry{Entry: merge.Entry{Kind: p.staged.Kind, LoadID: p.table.Conn.Tag.LoadID, Attempt: p.attempt, Since: since.String(), Note: p.staged.Note}}
	e.Detail = ledger.Detail{Set: p.table.Opts.Set, Moved: p.staged.Moved, Corrects: p.staged.Corrects, Overtakes: p.staged.Overtakes}
	e.Backfill = p.staged.IsBackfill()
	e.Stands = len(e.Moved.To) > 0 && maps.Equal(e.Moved.From, e.Moved.To)
	e.Removes = p.table.Opts.RemovesRows()
	e.Audited = p.table.Conn.AuditsFailures
	for _, change := range p.altered {
		e.Altered = append(e.Altered, change.Text)
	}
	if p.staged.Kind == merge.KindCheckpoint {
		e.Seed = p.staged.Seed
		e.RecordOf = p.RecordOf
	}
	return e
}
