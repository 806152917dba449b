package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/commit"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// CheckFailure becomes a land.CheckError.
type CheckFailure struct{ Violations []merge.Violation }

func (f *CheckFailure) Error() string {
	var failures []string
	for _, v := range f.Violations {
		failures = append(failures, fmt.Sprintf("check %q failed by %d", v.Check, v.Count))
	}
	return strings.Join(failures, "; ")
}

// FailureOf returns nil if all the violations are warnings.
func FailureOf(violations []merge.Violation) error {
	failed := slices.DeleteFunc(slices.Clone(violations), func(v merge.Violation) bool { return v.Warn })
	if len(failed) == 0 {
		return nil
	}
	return &CheckFailure{Violations: failed}
}

// given returns the options for the staged rows, the target as it is now and the tombstones that a head names.
func (p *Part) given(head ledger.Head) (*call.Options, error) {
	t := p.table
	return t.Opts.Given(tabledef.Stored{
		Hashes: p.staged.HashRules(t.Opts), TombstoneSuffix: head.TombstoneSuffix, MissingColumns: t.MissingColumns(), Types: t.StoredTypes(),
		HasLastRepeat: target.HasColumn(t.Info, sqltext.LastRepeatColumn),
	})
}

func (p *Part) stagingName(suffix string) merge.Name {
	return p.table.Opts.SQL.StagingName(p.table.Conn.Tag.Attempt + suffix)
}

const rejectsSuffix = "_r"

func (p *Part) childStagingName(child int) merge.Name {
	return p.stagingName("_c" + strconv.Itoa(child+1))
}

// fillAll fills the staging tables that the session does not hold yet.
func (p *Part) fillAll(ctx context.Context) (err error) {
	if p.rows == nil {
		p.rows, err = p.fill(ctx, p.staged.Rows, p.stagingName(""))
	}
	if err == nil && p.rejects == nil && p.staged.Rejects != nil {
		p.rejects, err = p.fill(ctx, p.staged.Rejects, p.stagingName(rejectsSuffix))
	}
	if p.children == nil {
		p.children = map[string]merge.Name{}
	}
	for i, child := range p.table.Opts.Shape.Children {
		if _, filled := p.children[child.Name]; err != nil || filled || p.staged.ChildRows[child.Name] == 0 {
			continue
		}
		var name *merge.Name
		if name, err = p.fill(ctx, p.staged.Children[child.Name], p.childStagingName(i)); err == nil {
			p.children[child.Name] = *name
		}
	}
	return err
}

// fill returns a staging table with the rows of a manifest. It makes none if there are no rows.
func (p *Part) fill(ctx context.Context, manifest *stage.Manifest, name merge.Name) (*merge.Name, error) {
	if manifest.Rows == 0 {
		return &name, nil
	}
	loaded, err := p.table.Conn.Session.Load(ctx, driver.Staging{
		Name: name, Schema: stagingColumns(manifest.Schema), Manifest: manifest, EncryptionKey: p.table.Opts.Spec.Table.EncryptionKey,
	})
	switch {
	case err != nil:
		return nil, err
	case loaded.Rows != manifest.Rows:
		return nil, fmt.Errorf("%w: %d rows were written, and the staging table has %d", stage.ErrCorrupt, manifest.Rows, loaded.Rows)
	}
	return &loaded.Name, nil
}

// stagingColumns has JSON as text, and no column required.
func stagingColumns(schema typemap.Schema) typemap.Schema {
	columns := make(typemap.Schema, len(schema))
	for i, c := range schema {
		columns[i] = typemap.Column{Name: c.Name, Type: c.Type}
		if c.Type.Kind == typemap.JSON {
			columns[i].Type.Kind = typemap.String
		}
	}
	return columns
}

func (p *Part) batch(staging merge.Name, head ledger.Head) loadsql.Batch {
	t := p.table
	batch := loadsql.Batch{Staging: staging, LoadID: t.Conn.Tag.LoadID, Now: t.Conn.Clock.Now(), Summary: p.staged.Summary, Tombstones: head.Tombstones}
	batch.ContinuesLoad = p.staged.Seed != nil && p.staged.From.Seed.First && p.staged.From.Seed.Position != ""
	if t.Info != nil {
		batch.Expiry = t.Info.Expiry
	} else if t.Opts.Spec.Dialect == typemap.BigQuery { // a dry run, before the table is made
		partition := t.Opts.Layout.Partition
		batch.Expiry = merge.Expiry{Column: partition.Column, After: t.Opts.Spec.Table.PartitionExpiry, Unit: partition.Unit}
	}
	batch.KeyTrend, batch.ChildStaging, batch.UnscopedFeeds = head.KeyTrend, p.children, head.UnscopedFeeds()
	batch.ExpiredDeletes = p.expiredDeletes(head)
	if t.IsNew() { // every key is missing, and the search reads nothing
		batch.KeyTrend = tabledef.KeyTrend{Scattered: true}
	}
	return batch
}

// classify fills the staging tables, and finds what becomes of each good row.
func (p *Part) classify(ctx context.Context, head ledger.Head) (commit.Proposal, error) {
	if err := p.fillAll(ctx); err != nil {
		return commit.Proposal{}, err
	}
	p.table.Conn.Enter(ctx, call.PhaseClassify)
	survey, err := p.survey(ctx, head)
	if errors.Is(err, driver.ErrNotFound) {
		err = cmp.Or(p.table.CheckTombstones(ctx, head), err)
	}
	if err == nil && survey.MissesWritten() {
		err = p.table.CheckUpdates(ctx)
	}
	if err == nil && sawNoTombstones(survey) {
		err = p.table.CheckTombstonesKept(ctx)
	}
	if err != nil {
		return commit.Proposal{}, err
	}
	proposal := commit.Proposal{Head: head, Entry: p.entry()}
	p.surveyed = survey
	proposal.Head.KeyTrend = survey.KeyTrend()
	proposal.Changes, proposal.Entry.Counts, err = survey.Result()
	proposal.Entry.Counts = proposal.Entry.Counts.Plus(merge.Counts{Read: p.staged.Erased.LeftOut, Stale: p.staged.Erased.LeftOut})
	proposal.Entry.Counts = proposal.Entry.Counts.Plus(merge.Counts{Read: -p.staged.Repeated, Duplicate: -p.staged.Repeated})
	if err == nil {
		err = p.recordMasks(&proposal.Head)
	}
	if err == nil {
		err = p.checkCleared(ctx)
	}
	if err == nil {
		err = p.limitWatermark(ctx, &proposal.Head)
	}
	return proposal, err
}

func sawNoTombstones(survey loadsql.Survey) bool {
	before, _, counted := survey.Tombstones()
	return counted && before == 0
}

// checkNotAllBad refuses to take a source whose rows are all bad for one that is empty.
func (p *Part) checkNotAllBad(counts merge.Counts) error {
	if counts.Removed == 0 || p.staged.Rows.Rows > 0 || p.staged.Rejected == 0 {
		return nil
	}
	return fmt.Errorf("%w: its %d rows are all bad, and %d stored rows would go; correct the source, or load no rows if that is meant",
		merge.ErrEmpty, p.staged.Rejected, counts.Removed)
}

func (p *Part) survey(ctx context.Context, head ledger.Head) (loadsql.Survey, error) {
	opts, err := p.given(head)
	if err != nil {
		return nil, err
	}
	batch := p.batch(*p.rows, head)
	batch.Written = new(p.table.Written())
	survey, err := opts.SQL.Survey(batch)
	for err == nil {
		query, asks := survey.Next()
		if !asks {
			break
		}
		var rows []typemap.Row
		if rows, err = p.table.Conn.Scan(ctx, query); err == nil {
			err = survey.Answer(rows)
		}
	}
	return survey, err
}

// addRejects adds the bad rows to a proposal, less any that a load has stored since they were read.
func (p *Part) addRejects(ctx context.Context, proposal *commit.Proposal) error {
	t, s := p.table, p.staged
	// The stored ones were read once, before the first part. A shard reads none.
	noneSince := t.Ledger.Head.Loads == s.From.Loads && t.Ledger.Parts() == nil && s.Split == nil
	// A first sync learns only here that its source keeps a position, if another has overlapped it.
	rereads := s.RereadsRejects || s.Meaning != nil && t.Ledger.Head.IsSynced() && RereadsRejects(t)
	if s.Rejected == 0 || !rereads || noneSince {
		p.addAllRejects(proposal)
		return nil
	}
	statements, err := t.Counted(ctx, t.Opts.Upkeep.NewRejects(p.stagedRejects(), t.Ledger.Head.Feed))
	var stored int64
	for _, statement := range statements {
		statement.Step, stored = merge.StepRejects, statement.Affects
		proposal.Changes = append(proposal.Changes, statement)
	}
	p.countRejects(proposal.Entry, stored)
	return err
}

func (p *Part) addAllRejects(proposal *commit.Proposal) {
	if s := p.staged; s.Rejected > 0 {
		table := p.table.Opts.Upkeep.FingerprintedRejects()
		if s.Meaning == nil {
			table = p.table.Opts.Upkeep.Rejects()
		}
		proposal.Changes = append(proposal.Changes, table.InsertFrom(merge.StepRejects, p.stagedRejects(), s.Rejected))
	}
	p.countRejects(proposal.Entry, p.staged.Rejected)
}

func (p *Part) stagedRejects() string {
	staging := *cmp.Or(p.rejects, new(p.stagingName(rejectsSuffix)))
	if p.staged.Split != nil {
		return p.table.Opts.Upkeep.ShardsRejects(staging)
	}
	return p.table.Opts.Upkeep.StagedRejects(staging)
}

// countRejects counts as duplicates the bad rows that are not stored now, as they were before.
func (p *Part) countRejects(e *ledger.Entry, stored int64) {
	bad := p.staged.Rejected + p.staged.KnownRejects
	e.Counts = e.Counts.Plus(merge.Counts{Read: bad, Rejected: stored, Duplicate: bad - stored})
}

// runChecks judges counts only at a load's end, where they are whole.
func (p *Part) runChecks(ctx context.Context, proposal commit.Proposal) error {
	if err := p.staged.CheckShardsBudget(proposal.Entry.Counts); err != nil {
		return err
	}
	if err := p.checkCorrection(ctx, proposal.Entry.Counts); err != nil {
		return err
	}
	opts, err := p.given(proposal.Head)
	if err != nil {
		return err
	}
	var whole *merge.Counts
	if p.staged.Kind == merge.KindLoad && p.staged.Corrects == nil { // a correction is only a few rows of earlier loads
		whole = new(ledger.Total(p.Ledger().Parts()).Plus(proposal.Entry.Counts))
		// The bad rows that were stored before are no good rows either.
		whole.Rejected += p.staged.KnownRejects + p.staged.Rejected - proposal.Entry.Counts.Rejected
	}
	query, asks := opts.BatchChecks.Query(*p.rows)
	if p.staged.Repeated > 0 {
		query, asks = opts.BatchChecks.QueryWithoutCopies(*p.rows)
	}
	if p.staged.Rows.Rows == 0 {
		query, asks = opts.BatchChecks.QueryOfNoRows()
		earlier := ledger.Total(p.Ledger().Parts())
		asks = asks && whole != nil && earlier.Read == earlier.Rejected // or else the parts with the rows have been judged
	}
	var answer typemap.Row
	if asks {
		rows, err := p.table.Conn.Scan(ctx, query)
		if err != nil {
			return err
		}
		answer = slices.Concat(rows...)
	}
	p.violations = opts.BatchChecks.Violations(answer, whole)
	return cmp.Or(FailureOf(p.violations), p.checkNotAllBad(proposal.Entry.Counts))
}
