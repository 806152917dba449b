package intake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// The plan of a load in shards is a manifest with no rows. Its attempt sorts after those of the shards and of
// ordinary loads, so that a search for the last finds it. Once the load has committed, a copy under an attempt
// that sorts first tells late workers so.
const (
	planAttempt      = "split"
	committedAttempt = "0-committed"
	shardAttempts    = "shard-"

	// MaxShards is what one BigQuery load job takes, if each has one file.
	MaxShards = 10_000
	// rowsPerShard spaces the shards' positions, so that of two rows that tie, the one in the later shard wins.
	rowsPerShard = 1_000_000_000_000
)

// Split is what a manifest says of a load in shards.
type Split struct {
	// Plan tells it from another split of the same load ID.
	Plan  string `json:"plan"`
	Count int    `json:"count"`
	// Index is a shard's own. Only a plan has the rest.
	Index int `json:"index,omitzero"`

	// Since is where the sources start, and Boundaries where each shard but the first does.
	Since      watermark.Mark   `json:"since,omitzero"`
	Boundaries []watermark.Mark `json:"boundaries,omitzero"`
	// The rest is what a worker would otherwise learn from the warehouse.
	Definition *tabledef.Definition `json:"definition,omitzero"`
	Columns    typemap.Schema       `json:"columns,omitzero"`
	Traces     []erased.Trace       `json:"traces,omitzero"`
	// Renamed has the new name of each column that the traces may know by an old one.
	Renamed map[string]string `json:"renamed,omitzero"`
}

// Attempt returns the name of a shard's files.
func (s *Split) Attempt(attempt string) string { return s.attempts(s.Index) + attempt }

func (s *Split) attempts(index int) string {
	return fmt.Sprintf("%s%05d-%s-", shardAttempts, index, s.Plan)
}

func tablesOf(opts *call.Options) []string {
	children := sqltext.Each(opts.Layout.Children, func(c loadsql.ChildLayout) string { return c.Spec.Target.String() })
	return append([]string{opts.Spec.Target.String(), opts.Layout.Rejects.String()}, children...)
}

// NewPlan completes the notes of a split, whose options have been given the table's hash rules. It writes nothing.
func NewPlan(opts *call.Options, loadID string, now time.Time, notes Notes) (_ *Staged, err error) {
	notes.Kind, notes.PerLoad, notes.Meaning = merge.KindLoad, opts.Spec.PerLoad, new(MeaningOf(opts, notes.From.Mark))
	notes.Summary, _ = opts.SQL.NewStager().Summary() // it is whole even if the mode refuses an empty batch
	m := &stage.Manifest{
		Format: stage.ManifestFormat, Table: opts.Spec.Target.String(), LoadID: loadID, Attempt: planAttempt,
		Created: now.UTC(), Dialect: opts.Spec.Dialect, Schema: opts.StagingSchema,
	}
	m.Notes, err = json.Marshal(notes)
	return &Staged{Notes: notes, Rows: m, tables: tablesOf(opts)}, err
}

// FindPlan returns the plan of a load ID. If there is none the error is [fs.ErrNotExist].
func FindPlan(ctx context.Context, store stage.Store, opts *call.Options, loadID string) (*Staged, error) {
	return findPlan(ctx, store, opts, &stage.Manifest{LoadID: loadID, Attempt: planAttempt})
}

// FindCommitted is [FindPlan] for a load that has committed.
func FindCommitted(ctx context.Context, store stage.Store, opts *call.Options, loadID string) (*Staged, error) {
	return findPlan(ctx, store, opts, &stage.Manifest{LoadID: loadID, Attempt: committedAttempt})
}

func findPlan(ctx context.Context, store stage.Store, opts *call.Options, at *stage.Manifest) (*Staged, error) {
	m, err := at.Sibling(ctx, store, opts.Spec.Target.String())
	if err != nil {
		return nil, err
	}
	plan := &Staged{Rows: m, tables: tablesOf(opts)}
	if json.Unmarshal(m.Notes, &plan.Notes) != nil || !plan.isWholePlan() {
		return nil, fmt.Errorf("%w: the manifest in %s is no plan", stage.ErrCorrupt, m.Folder())
	}
	return plan, nil
}

func (n Notes) isWholePlan() bool {
	s := n.Split
	return s != nil && n.Meaning != nil && n.Summary != nil && 0 < s.Count && s.Count <= MaxShards && (s.Boundaries == nil || len(s.Boundaries) == s.Count-1)
}

// IsCommittedMark reports whether a file is one that [Staged.MarkCommitted] has written.
func IsCommittedMark(name string) bool { return path.Base(path.Dir(name)) == committedAttempt }

// MarkCommitted tells the workers of a load in shards that it needs them no more. For any other load it does nothing.
func (s *Staged) MarkCommitted(ctx context.Context, store stage.Store) error {
	if s.tables == nil {
		return nil
	}
	mark, split := *s.Rows, *s.Split
	split.Boundaries = nil // they are keys, which an erasure would not find here
	notes, err := json.Marshal(Notes{Kind: s.Kind, Watermark: s.Watermark, Summary: new(summary.Summary), Meaning: s.Meaning, Split: &split})
	if mark.Attempt, mark.Rows, mark.Parts, mark.Notes = committedAttempt, 0, nil, notes; err != nil {
		return err
	}
	if err := mark.Put(ctx, store); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Put writes a plan, in place of the mark of any earlier commit that has been undone. If there is
// another plan the error is [fs.ErrExist].
func (s *Staged) Put(ctx context.Context, store stage.Store) error {
	if err := (&stage.Manifest{Table: s.Rows.Table, LoadID: s.Rows.LoadID, Attempt: committedAttempt}).Remove(ctx, store); err != nil {
		return err
	}
	return s.Rows.Put(ctx, store)
}

// removeShards deletes the plan, and then all that any worker has written, finished or not.
func (s *Staged) removeShards(ctx context.Context, store stage.Store) error {
	err := (&stage.Manifest{Table: s.Rows.Table, LoadID: s.Rows.LoadID, Attempt: planAttempt}).Remove(ctx, store)
	for _, table := range s.tables {
		var names []string
		objects, listErr := store.List(ctx, loadFolder(s.Rows, table))
		for _, object := range objects {
			if strings.HasPrefix(path.Base(path.Dir(object.Name)), shardAttempts) {
				names = append(names, object.Name)
			}
		}
		if err = errors.Join(err, listErr); names != nil {
			err = errors.Join(err, store.Delete(ctx, names))
		}
	}
	return err
}
