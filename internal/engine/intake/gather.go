package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
)

// MissingShardsError is land.MissingShardsError, which documents it.
type MissingShardsError struct {
	Missing []int
	Count   int

	// others counts the manifests that are of no shard of the plan.
	others int
}

func (e *MissingShardsError) Error() string {
	const most = 50
	list := sqltext.List(sqltext.Each(e.Missing[:min(len(e.Missing), most)], strconv.Itoa)...) + sqltext.When(len(e.Missing) > most, " and more")
	return fmt.Sprintf("%d of %d shards are not staged: %s; stage them, and commit again", len(e.Missing), e.Count, list) +
		sqltext.When(e.others > 0, fmt.Sprintf(". %d manifests of another plan, or of none, cannot stand in for them", e.others))
}

func (*MissingShardsError) Unwrap() error { return fs.ErrNotExist }

// gather returns one copy of each of a plan's shards, as one staged load. With an error it returns the plan.
func (s *Staged) gather(ctx context.Context, store stage.Store, opts *call.Options) (*Staged, error) {
	if s.tables = tablesOf(opts); !s.isWholePlan() {
		return s, fmt.Errorf("%w: the manifest in %s is no plan", stage.ErrCorrupt, s.Rows.Folder())
	}
	opts, err := s.optionsAsSplit(opts)
	if err != nil {
		return s, err
	}
	attempts, err := finishedAttempts(ctx, store, s.Rows)
	if err != nil {
		return s, err
	}
	copies, others := s.Split.sort(attempts)
	shards := make([]*Staged, s.Split.Count)
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i := range shards {
		group.Go(func() (err error) {
			shards[i], err = s.lastWholeCopy(groupCtx, store, opts, copies[i])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return s, err
	}
	missing := &MissingShardsError{Count: len(shards), others: others}
	spare := 0
	for i, shard := range shards {
		if spare += len(copies[i]) - 1; shard == nil {
			missing.Missing = append(missing.Missing, i)
		}
	}
	if missing.Missing != nil {
		return s, missing
	}
	if spare+others > 0 {
		s.PassedOver = fmt.Sprintf("passed over %d other copies of shards, and %d manifests that are of another plan or of none", spare, others)
	}
	return s.join(opts, shards)
}

// optionsAsSplit returns a table's options with those of the plan's load, or how they differ from the plan's.
func (s *Staged) optionsAsSplit(opts *call.Options) (*call.Options, error) {
	asSplit, err := call.Compile(opts.ForLoad(s.PerLoad))
	if err != nil {
		return nil, s.Unusable(cmp.Or(s.CheckTable(opts), err))
	}
	if err := cmp.Or(s.CheckTable(asSplit), s.CheckColumns(asSplit)); err != nil {
		return nil, s.Unusable(err)
	}
	return asSplit.Given(tabledef.Stored{Hashes: s.Hashes})
}

// sort returns the attempts at each shard, and counts those that are of no shard of this plan.
func (s *Split) sort(attempts []string) (copies [][]string, others int) {
	copies = make([][]string, s.Count)
	for _, attempt := range attempts {
		digits, _, _ := strings.Cut(strings.TrimPrefix(attempt, shardAttempts), "-")
		switch i, err := strconv.Atoi(digits); {
		case attempt == planAttempt || attempt == committedAttempt:
		case err == nil && 0 <= i && i < s.Count && strings.HasPrefix(attempt, s.attempts(i)):
			copies[i] = append(copies[i], attempt)
		default:
			others++
		}
	}
	return copies, others
}

// lastWholeCopy returns nil if each of a shard's attempts has lost a file.
func (s *Staged) lastWholeCopy(ctx context.Context, store stage.Store, opts *call.Options, attempts []string) (*Staged, error) {
	for _, attempt := range slices.Backward(attempts) {
		m, err := (&stage.Manifest{LoadID: s.Rows.LoadID, Attempt: attempt}).Sibling(ctx, store, s.Rows.Table)
		switch shard, err := open(ctx, store, opts, m, err); {
		case errors.Is(err, stage.ErrCorrupt) || errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case shard.Split != nil && strings.HasPrefix(attempt, shard.Split.Attempt("")) && slices.Equal(m.Schema, s.Rows.Schema):
			return shard, nil
		}
	}
	return nil, nil
}

// join judges the shards' rows together, as the intake of a single load would.
func (s *Staged) join(opts *call.Options, shards []*Staged) (_ *Staged, err error) {
	whole := *s
	whole.Children, whole.ChildRows = map[string]*stage.Manifest{}, map[string]int64{}
	var summaries []*summary.Summary
	whole.Rows = new(*s.Rows)
	for _, shard := range shards {
		summaries = append(summaries, shard.Summary)
		// No shard knows the bad keys of those before it.
		mayOvertake := whole.Rejected > 0 && shard.Rows.Rows > 0 && !opts.Layout.Commutes
		whole.Overtakes = whole.Overtakes || shard.Overtakes || mayOvertake
		whole.Missing = Union(whole.Missing, shard.Missing)
		whole.Erased = whole.Erased.Plus(shard.Erased)
		whole.Rows, whole.Rejects = withParts(whole.Rows, shard.Rows), withParts(whole.Rejects, shard.Rejects)
		for name, child := range shard.Children {
			whole.Children[name], whole.ChildRows[name] = withParts(whole.Children[name], child), whole.ChildRows[name]+child.Rows
		}
		whole.Rejected, whole.Future = whole.Rejected+shard.Rejected, whole.Future+shard.Future
		if s.Watermark.Before(shard.Highest) {
			whole.Highest = whole.Highest.Advance(shard.Highest)
		}
	}
	if whole.Summary, err = opts.SQL.JoinSummaries(summaries); err != nil {
		return s, err
	}
	return &whole, nil
}

// CheckShardsBudget judges the bad rows of all the shards, once those that are already stored are known. For any other load it is nil.
func (n Notes) CheckShardsBudget(whole merge.Counts) error {
	if n.Split == nil {
		return nil
	}
	budget := n.Meaning.Budget
	if budget.Rows > 0 && whole.Rejected > budget.Rows || budget.Fraction > 0 && float64(whole.Rejected) > budget.Fraction*float64(whole.Read) {
		return fmt.Errorf("%w: the shards have %d among %d rows, and the budget is %s", ErrTooManyRejects, whole.Rejected, whole.Read, spellJSON(budget))
	}
	return nil
}

// withParts adds a manifest's parts to those of a joined one. Either may be nil.
func withParts(joined, m *stage.Manifest) *stage.Manifest {
	switch {
	case m == nil:
	case joined == nil:
		return new(*m)
	default:
		joined.Parts, joined.Rows = append(joined.Parts, m.Parts...), joined.Rows+m.Rows
	}
	return joined
}
