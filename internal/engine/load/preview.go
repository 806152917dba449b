package load

import (
	"context"
	"errors"
	"slices"

	"github.com/landfall/landfall/internal/engine/commit"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

// preview returns the SQL of a commit, and of all that comes before it, with no I/O. The parts need only their notes.
func preview(parts []*Part) ([]merge.Statement, error) {
	var reads, preparation []merge.Statement
	var shares []commit.Share
	for _, p := range parts {
		before, proposal, err := p.preview()
		if err != nil {
			return nil, p.table.Conn.Blame(err)
		}
		reads, preparation = append(reads, p.Ledger().ReadStatement()), append(preparation, before...)
		shares = append(shares, commit.Share{Ledger: p.Ledger(), Proposal: proposal})
	}
	return slices.Concat(reads, preparation, commit.Statements(shares...)), nil
}

func (p *Part) preview() (before []merge.Statement, proposal commit.Proposal, _ error) {
	t := p.table
	head, err := p.follow()
	if err != nil {
		return nil, proposal, err
	}
	if t.Opts.Columnless {
		return t.Ledger.CreateStatements(), p.entryAlone(head), nil
	}
	ddl, err := p.pendingDDL(head)
	if err != nil {
		return nil, proposal, err
	}
	opts, err := p.given(head)
	if err != nil {
		return nil, proposal, err
	}
	p.children = map[string]merge.Name{}
	for i, child := range opts.Shape.Children {
		p.children[child.Name] = p.childStagingName(i)
	}
	statements, err := opts.SQL.Preview(p.batch(p.stagingName(""), head))
	if err != nil {
		return nil, proposal, err
	}
	firstChange := slices.IndexFunc(statements, func(s merge.Statement) bool {
		return !slices.Contains([]string{merge.StepClassify, merge.StepLocate, merge.StepCount}, s.Step)
	})
	if t.Conn.Session == nil { // a plan names no identity either: both depend on a table that it has not seen
		head.Record, head.Verified = ledger.Record{}, false
	}
	queries, proposal := slices.Clone(statements[:firstChange]), commit.Proposal{Head: head, Changes: statements[firstChange:], Entry: p.entry()}
	p.addAllRejects(&proposal)
	proposal.Entry.Counts.Read = p.RowsRead
	if query, asks := opts.BatchChecks.Query(p.stagingName("")); asks {
		queries = append(queries, query.Statement())
	}
	return append(ddl, queries...), proposal, nil
}

// pendingDDL creates or alters the tables that the next head needs, as far as the ledger tells.
func (p *Part) pendingDDL(next ledger.Head) ([]merge.Statement, error) {
	t := p.table
	ddl, err := t.Alterations(next.Unmanaged)
	if t.Info == nil {
		ddl = t.Opts.SQL.Create()
	}
	ddl = slices.Concat(t.PendingFields(), ddl, t.Ledger.CreateStatements())
	if next.Tombstones && !t.Ledger.Head.Tombstones {
		ddl = append(ddl, t.Opts.SQL.CreateTombstones()...)
	}
	if next.Rejects && !t.Ledger.Head.Rejects {
		ddl = append(ddl, t.Opts.Upkeep.FingerprintedRejects().Create()...)
	}
	return ddl, err
}

// DryRun is a commit that was worked out, and not sent.
type DryRun struct {
	Statements []merge.Statement
	// Counts is nil if there is no session, or a table must first be created or altered.
	Counts *merge.Counts
	// Bytes and Unpruned are the warehouse's forecasts, if Estimated.
	Estimated       bool
	Bytes, Unpruned int64
}

// Try classifies the parts of one commit, and changes no table.
func Try(ctx context.Context, parts ...*Part) (run DryRun, err error) {
	if parts[0].table.Conn.Session == nil || slices.ContainsFunc(parts, (*Part).needsDDL) {
		run.Statements, err = preview(parts)
		return run, err
	}
	var shares []commit.Share
	var counts merge.Counts
	_, run.Estimated = driver.As[driver.Estimator](parts[0].table.Conn.Session) // or an empty batch would seem to have an estimate
	for _, p := range parts {
		proposal, err := p.try(ctx, &run)
		if err != nil {
			return DryRun{}, p.table.Conn.Blame(err)
		}
		shares, counts = append(shares, commit.Share{Ledger: p.Ledger(), Proposal: proposal}), counts.Plus(proposal.Entry.Counts)
	}
	run.Statements, run.Counts = commit.Statements(shares...), &counts
	return run, nil
}

// needsDDL overlooks a ledger that is yet to be created, which does not stand in the way of the queries.
func (p *Part) needsDDL() bool {
	head, err := p.follow()
	ddl, _ := p.pendingDDL(head) // any error is that of follow, which comes again
	return err == nil && !p.table.Opts.Columnless && len(ddl) > len(p.Ledger().CreateStatements())
}

// try adds its forecasts to those of a dry run.
func (p *Part) try(ctx context.Context, run *DryRun) (commit.Proposal, error) {
	head, err := p.follow()
	if err != nil {
		return commit.Proposal{}, err
	}
	if p.table.Opts.Columnless {
		return p.entryAlone(head), p.checkNoRows()
	}
	proposal, err := p.classify(ctx, head)
	if err != nil {
		return proposal, err
	}
	changes := slices.Clone(proposal.Changes)
	p.addAllRejects(&proposal)
	if err := p.runChecks(ctx, proposal); err != nil || !run.Estimated {
		return proposal, err
	}
	if err = p.estimate(ctx, changes, &run.Bytes); err == nil {
		err = p.estimate(ctx, p.surveyed.Unpruned(), &run.Unpruned)
	}
	if run.Estimated = !errors.Is(err, errors.ErrUnsupported); !run.Estimated {
		err = nil
	}
	return proposal, err
}

func (p *Part) estimate(ctx context.Context, statements []merge.Statement, total *int64) error {
	for _, statement := range statements {
		bytes, err := p.table.Conn.Estimate(ctx, statement)
		if err != nil {
			return err
		}
		*total += bytes
	}
	return nil
}
