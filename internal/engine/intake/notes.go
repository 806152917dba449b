package intake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Notes are what a manifest tells whichever process loads it. Their version is the manifest's.
type Notes struct {
	Kind merge.EntryKind `json:"kind"`
	From ledger.Origin   `json:"from"`
	// Watermark is how far the extraction got.
	Watermark watermark.Mark   `json:"watermark,omitzero"`
	Summary   *summary.Summary `json:"summary"`
	// Rejected counts the bad rows, which have a manifest of their own.
	Rejected int64         `json:"rejected,omitzero"`
	PerLoad  merge.PerLoad `json:"per_load,omitzero"`
	// Seed is set for a part of a first load in ranges, and is the head's after it.
	Seed *ledger.SeedState `json:"seed,omitzero"`

	// A manifest of format 1 may lack all the rest.

	Meaning *Meaning `json:"meaning,omitzero"`
	// Hashes are the rules that the rows were hashed by.
	Hashes []tabledef.HashRule `json:"hashes,omitzero"`
	// RereadsRejects is true if a bad row that the table already holds is not stored again.
	// KnownRejects counts those that were left out for that.
	RereadsRejects bool  `json:"rereads_rejects,omitzero"`
	KnownRejects   int64 `json:"known_rejects,omitzero"`
	// Highest is the rows' highest cursor, if that is past Watermark.
	Highest watermark.Mark `json:"highest,omitzero"`
	// Newest is the highest cursor of a row that is not in the future. Only the call that read the rows knows it.
	Newest watermark.Mark `json:"-"`
	// Future counts the marks that were too far ahead to move the watermark.
	Future int64 `json:"future,omitzero"`
	// ChildRows counts the rows of each child table that has any, by its recorded name. They have manifests of their own.
	ChildRows map[string]int64 `json:"child_rows,omitzero"`
	// Inferred has the columns of the incoming rows, if they were inferred.
	Inferred typemap.Schema `json:"inferred,omitzero"`
	// Waiting names the fields that were NULL in every row, and so have no inferred column.
	Waiting []string `json:"waiting,omitzero"`
	// Masked has the fields that an inferring load has had, and that a rule masks.
	Masked rules.SeenMasks `json:"masked,omitzero"`
	// Missing names the columns that are NULL in some rows only because their source has no field for them.
	Missing []string `json:"missing,omitzero"`
	// Unfilled names the stored columns that no inferring load has given a value, this one included.
	Unfilled []string `json:"unfilled,omitzero"`
	// Moved has the named marks that the rows move.
	Moved watermark.Moved `json:"moved,omitzero"`
	// Repeated counts the staged rows that only stand for identical ones of an earlier part.
	Repeated int64 `json:"repeated,omitzero"`
	// Unpositioned is true if the rows were not read from the stored position, and so can be of any age.
	Unpositioned bool `json:"unpositioned,omitzero"`
	// Erased counts the rows that have an erased key or value.
	Erased Erased `json:"erased,omitzero"`
	// Split is set for the plan of a load in shards, for each shard, and for all of them together.
	Split *Split `json:"split,omitzero"`
	// Corrects is as in [ledger.Detail].
	Corrects map[string][]string `json:"corrects,omitzero"`
	// Doubts is for a correction.
	Doubts Doubts `json:"doubts,omitzero"`
	// Overtakes is as in [ledger.Detail].
	Overtakes bool `json:"overtakes,omitzero"`
	// Note is the caller's, for the ledger.
	Note string `json:"note,omitzero"`
	// Columnless is true for a table of a set that infers its columns, and has had no row to infer them from.
	Columnless bool `json:"columnless,omitzero"`
}

// Move returns how far the rows take the stored position.
func (n Notes) Move() ledger.Move {
	return ledger.Move{Reached: n.Watermark, Highest: n.Highest, Moved: n.Moved, Seed: n.Seed}
}

// IsBackfill reports whether the rows are outside the table's regular reads.
func (n Notes) IsBackfill() bool {
	return n.PerLoad.Backfill && n.Seed == nil || isRepairAlone(n.PerLoad, !n.Unpositioned)
}

// Meaning is all else that a table's options had to do with the staged rows.
type Meaning struct {
	Definition tabledef.Definition `json:"definition"`
	Partition  string              `json:"partition,omitzero"`
	Required   string              `json:"required,omitzero"`
	// Nested spells the arrays, structs and tables, which the staged columns do not show.
	Nested string `json:"nested,omitzero"`
	// Rules spells those that changed or dropped values.
	Rules string `json:"rules,omitzero"`
	// Reading is as in [call.Settings]. Format 2 has none.
	Reading *string `json:"reading,omitzero"`
	// HashTexts is as in [rules.Plan.HashTexts]. Format 2 has none.
	HashTexts map[string]string `json:"hash_texts,omitzero"`
	// Scope spells the feed's.
	Scope string `json:"scope,omitzero"`
	// Set names the tables that the rows must commit with, if there are others.
	Set []string `json:"set,omitzero"`
	// Ledger is the one that Notes.From speaks of.
	Ledger string `json:"ledger"`
	// Since is where the source was asked to start.
	Since    watermark.Mark    `json:"since,omitzero"`
	MaxAhead time.Duration     `json:"max_ahead,omitzero"`
	Budget   call.RejectBudget `json:"reject_budget,omitzero"`
	Redacted bool              `json:"redacted,omitzero"`
}

// MeaningOf returns the meaning of rows that are read under some options, from a stored watermark.
func MeaningOf(opts *call.Options, stored watermark.Mark) Meaning {
	required := slices.DeleteFunc(slices.Clone(opts.Spec.Schema), func(c typemap.Column) bool { return !c.Required })
	m := Meaning{
		Definition: opts.Shape.Definition, Required: strings.Join(required.Names(), ", "), Ledger: opts.SQL.LedgerName().String(),
		MaxAhead: opts.Cursor.MaxAhead, Budget: opts.Rejects, Redacted: opts.Redact != nil, Set: opts.Set, Scope: opts.Shape.Scope.String(),
	}
	m.Reading = new(opts.Reading)
	if opts.Rules != nil {
		m.Rules = opts.Rules.String()
		m.HashTexts = opts.Rules.HashTexts()
	}
	for _, c := range opts.Spec.Schema {
		if c.Type.Kind.Nested() {
			m.Nested = sqltext.List(m.Nested, c.Name+":"+c.Type.String())
		}
	}
	if p := opts.Layout.Partition; p.Column != "" {
		m.Partition = fmt.Sprintf("%s by %s", strings.ToLower(p.Column), p.Unit)
	}
	if load := opts.Spec.PerLoad; !load.Backfill && load.Snapshot == nil {
		m.Since = opts.Cursor.Since(stored)
	}
	return m
}

func (m Meaning) checkReading(opts *call.Options) error {
	if m.Reading == nil {
		return nil
	}
	return tabledef.ChangedSinceStaging("The way from fields to columns", *m.Reading, opts.Reading)
}

// HashTexts returns those that the rows were hashed by.
func (n Notes) HashTexts(opts *call.Options) map[string]string {
	if n.Meaning == nil || opts.Rules == nil {
		return nil
	}
	return opts.Rules.HashTextsUnder(opts.Rules.AsStaged(n.Meaning.HashTexts))
}

// CheckSet returns how a call's tables differ from those that the rows were staged with.
func (n Notes) CheckSet(opts *call.Options) error {
	was := cmp.Or(n.Meaning, &Meaning{}).Set
	if opts.CheckSet(was) == nil {
		return nil
	}
	return tabledef.ChangedSinceStaging("The set of tables", strings.Join(opts.FullNames(was), ", "), strings.Join(opts.FullNames(opts.Set), ", "))
}

// CheckTable returns how a table's options differ from those that the rows were staged under.
func (n Notes) CheckTable(opts *call.Options) error {
	now, changed := MeaningOf(opts, n.From.Mark), tabledef.ChangedSinceStaging
	was := *cmp.Or(n.Meaning, &Meaning{})
	err := cmp.Or(n.CheckSet(opts), changed("The list of nested columns", was.Nested, now.Nested), changed("The list of column rules", was.Rules, now.Rules),
		changed("The feed's scope", was.Scope, now.Scope))
	if err != nil || n.Meaning == nil {
		return err
	}
	err = cmp.Or(now.Definition.SameAsStaged(was.Definition), changed("Partition", was.Partition, now.Partition), changed("Bookkeeping", was.Ledger, now.Ledger))
	// A process that only loads may lack the options that are for reading. It must not ask for more than was done.
	switch {
	case err != nil:
		return err
	case was.HashTexts != nil && !maps.Equal(was.HashTexts, now.HashTexts):
		return changed("The type that each column is hashed as", fmt.Sprint(was.HashTexts), fmt.Sprint(now.HashTexts))
	case opts.Reading != "" && was.checkReading(opts) != nil:
		return was.checkReading(opts)
	case now.Required != "" && now.Required != was.Required:
		return changed("The list of required columns", was.Required, now.Required)
	case !now.Since.IsZero() && now.Since.Before(was.Since):
		return changed("The mark that the read starts from", was.Since.String(), now.Since.String())
	case now.MaxAhead > 0 && was.MaxAhead != now.MaxAhead:
		return changed("Cursor.MaxAhead", was.MaxAhead.String(), now.MaxAhead.String())
	case now.Redacted && !was.Redacted && n.Rejected > 0:
		return changed("Redact", "", "set")
	}
	return nil
}

// CheckCall is [Notes.CheckTable] for a call that could extract the rows itself, and so has all its options.
func (n Notes) CheckCall(opts *call.Options) error {
	changed := tabledef.ChangedSinceStaging
	err := cmp.Or(n.CheckTable(opts), changed("PerLoad", spellJSON(n.PerLoad), spellJSON(opts.Spec.PerLoad)))
	if err != nil || n.Meaning == nil {
		return err
	}
	was, now := n.Meaning, MeaningOf(opts, n.From.Mark)
	if n.Rejected > 0 || n.Split != nil { // a plan's bad rows are still to come
		err = cmp.Or(
			changed("Rejects", spellJSON(was.Budget), spellJSON(now.Budget)),
			changed("Redact", fmt.Sprint(was.Redacted), fmt.Sprint(now.Redacted)),
			changed("The list of required columns", was.Required, now.Required))
	}
	return cmp.Or(err, was.checkReading(opts),
		changed("The start of the read", was.Since.String(), now.Since.String()),
		changed("Cursor.MaxAhead", was.MaxAhead.String(), now.MaxAhead.String()))
}

func spellJSON[T merge.PerLoad | call.RejectBudget](value T) string {
	text, _ := json.Marshal(value) // a time that cannot be written could not have been staged
	return string(text)
}
