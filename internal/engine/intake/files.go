package intake

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// Staged is a load, or a part of one, in a store.
type Staged struct {
	Notes
	Rows *stage.Manifest
	// Rejects is nil if there are none.
	Rejects *stage.Manifest
	// Children has the manifest of each child table in Notes.ChildRows.
	Children map[string]*stage.Manifest
	// PassedOver warns of the other manifests of the load ID, once a search for shards has seen them.
	PassedOver string

	// tables has the name of each table that a shard may have files for.
	tables []string
}

// Remove deletes the files.
func (s *Staged) Remove(ctx context.Context, store stage.Store) error {
	if s.tables != nil {
		return s.removeShards(ctx, store)
	}
	err := s.Rows.Remove(ctx, store)
	if s.Rejects != nil {
		err = errors.Join(err, s.Rejects.Remove(ctx, store))
	}
	for _, child := range s.Children {
		err = errors.Join(err, child.Remove(ctx, store))
	}
	return err
}

// Files is the [Sink] that writes a part to a store. End it with [Files.Finish] or [Files.Abort].
type Files struct {
	opts  *call.Options
	start func(merge.Name, typemap.Schema) (*stage.Writer, error)
	put   func(*stage.Manifest) error
	// All but rows are nil until they have a row.
	rows, rejects *stage.Writer
	children      []*stage.Writer
}

// NewFiles starts the files of one part. No other may have the tag's attempt.
func NewFiles(ctx context.Context, store stage.Store, opts *call.Options, tag audit.Tag, now time.Time) (_ *Files, err error) {
	start := func(table merge.Name, schema typemap.Schema) (*stage.Writer, error) {
		return stage.NewWriter(ctx, store, stage.Options{
			Table: table.String(), LoadID: tag.LoadID, Attempt: tag.Attempt, Now: now,
			Schema: schema, Dialect: opts.Spec.Dialect, Limits: opts.Staging,
		})
	}
	f := &Files{opts: opts, start: start, children: make([]*stage.Writer, len(opts.Children))}
	f.put = func(m *stage.Manifest) error { return m.Put(ctx, store) }
	if f.rows, err = start(opts.Spec.Target, opts.StagingSchema); err != nil {
		return nil, err
	}
	return f, nil
}

// Block implements [Sink].
func (f *Files) Block() (*block.Block, error) { return sealed.Open(f.rows)() }

// WriteReject implements [Sink].
func (f *Files) WriteReject(record typemap.Row) (err error) {
	if f.rejects == nil {
		if f.rejects, err = f.start(f.opts.Layout.Rejects, f.opts.Upkeep.FingerprintedRejects().Schema); err != nil {
			return err
		}
	}
	return f.rejects.Write(record)
}

// WriteChild implements [Sink].
func (f *Files) WriteChild(child int, row typemap.Row) (err error) {
	if f.children[child] == nil {
		layout := f.opts.Layout.Children[child]
		if f.children[child], err = f.start(layout.Spec.Target, layout.Staging); err != nil {
			return err
		}
	}
	return f.children[child].Write(row)
}

// Uploaded returns the bytes of rows that have reached the store. Nil files have none.
func (f *Files) Uploaded() int64 {
	if f == nil {
		return 0
	}
	bytes := f.rows.Uploaded()
	for _, child := range f.children {
		if child != nil {
			bytes += child.Uploaded()
		}
	}
	return bytes
}

// Finish writes the rows' manifest last, so that it stands for the children and the rejects too.
// A checkpoint gets no manifests in the store, as no other call could load it.
func (f *Files) Finish(notes Notes) (*Staged, error) {
	staged := &Staged{Notes: notes}
	if err := f.finishChildren(staged); err != nil {
		return nil, err
	}
	text, err := json.Marshal(staged.Notes)
	if err == nil && f.rejects != nil {
		staged.Rejects, err = f.finish(f.rejects, notes, nil)
	}
	if err == nil {
		staged.Rows, err = f.finish(f.rows, notes, text)
	}
	if err != nil {
		return nil, err
	}
	return staged, nil
}

func (f *Files) finish(w *stage.Writer, notes Notes, text json.RawMessage) (*stage.Manifest, error) {
	m, err := w.FinishParts()
	if err != nil || notes.Kind == merge.KindCheckpoint {
		return m, err
	}
	m.Notes = text
	return m, f.put(m)
}

func (f *Files) finishChildren(staged *Staged) error {
	for i, child := range f.children {
		if child == nil {
			continue
		}
		manifest, err := f.finish(child, staged.Notes, nil)
		if err != nil {
			return err
		}
		if staged.Children == nil {
			staged.Children, staged.ChildRows = map[string]*stage.Manifest{}, map[string]int64{}
		}
		name := f.opts.Shape.Children[i].Name
		staged.Children[name], staged.ChildRows[name] = manifest, manifest.Rows
	}
	return nil
}

// Abort deletes all that has been written.
func (f *Files) Abort(ctx context.Context) (err error) {
	for _, writer := range append([]*stage.Writer{f.rows, f.rejects}, f.children...) {
		if writer != nil {
			err = errors.Join(err, writer.Abort(ctx))
		}
	}
	return err
}

// Find returns the load that was last staged under an ID. With an error it may still return the files, to be removed.
func Find(ctx context.Context, store stage.Store, opts *call.Options, loadID string) (*Staged, error) {
	m, err := stage.Find(ctx, store, opts.Spec.Target.String(), loadID)
	s, err := open(ctx, store, opts, m, err)
	switch {
	case err != nil || s.Split == nil:
		return s, err
	case m.Attempt != planAttempt:
		s.tables = tablesOf(opts)
		return s, fmt.Errorf("%w: the load has no plan for its shards: split it again", fs.ErrNotExist)
	}
	return s.gather(ctx, store, opts)
}

// loadFolder returns the prefix of all the attempts at a manifest's load, for a table.
func loadFolder(m *stage.Manifest, table string) string {
	return path.Dir(path.Clean((&stage.Manifest{Table: table, LoadID: m.LoadID, Attempt: m.Attempt}).Folder())) + "/"
}

// finishedAttempts lists, in order, the attempts at a manifest's load that have one too.
func finishedAttempts(ctx context.Context, store stage.Store, m *stage.Manifest) (attempts []string, _ error) {
	objects, err := store.List(ctx, loadFolder(m, m.Table))
	for _, object := range objects {
		if path.Ext(object.Name) == ".json" {
			attempts = append(attempts, path.Base(path.Dir(object.Name)))
		}
	}
	return attempts, err
}

// FindBeside is [Find] for another table of the set that these files were staged in.
func (s *Staged) FindBeside(ctx context.Context, store stage.Store, opts *call.Options) (*Staged, error) {
	m, err := s.Rows.Sibling(ctx, store, opts.Spec.Target.String())
	return open(ctx, store, opts, m, err)
}

// open takes a manifest, and the error of the search for it.
func open(ctx context.Context, store stage.Store, opts *call.Options, m *stage.Manifest, err error) (*Staged, error) {
	if m == nil {
		return nil, err
	}
	s := &Staged{Rows: m}
	if notesErr := json.Unmarshal(m.Notes, &s.Notes); notesErr != nil || s.Summary == nil {
		return s, fmt.Errorf("%w: the manifest in %s lacks a table's notes", stage.ErrCorrupt, m.Folder())
	}
	switch {
	case err != nil:
		return s, err
	case s.Kind != merge.KindLoad:
		return s, fmt.Errorf("%w: %s holds only a checkpoint: extract again", fs.ErrNotExist, m.Folder())
	case s.Meaning != nil && s.Meaning.Ledger != opts.SQL.LedgerName().String():
		return s, s.Unusable(s.CheckTable(opts)) // its rejects are under another name
	case s.Rejected > 0:
		s.Rejects, err = s.sibling(ctx, store, opts.Layout.Rejects, s.Rejected)
	}
	s.Children = map[string]*stage.Manifest{}
	for _, child := range opts.Layout.Children { // CheckTable refuses files with others
		if rows := s.ChildRows[child.Recorded.Name]; rows > 0 {
			manifest, childErr := s.sibling(ctx, store, child.Spec.Target, rows)
			if err = cmp.Or(err, childErr); manifest != nil {
				s.Children[child.Recorded.Name] = manifest
			}
		}
	}
	return s, err
}

func (s *Staged) sibling(ctx context.Context, store stage.Store, table merge.Name, rows int64) (*stage.Manifest, error) {
	m, err := s.Rows.Sibling(ctx, store, table.String())
	if err == nil && m.Rows != rows {
		err = fmt.Errorf("%w: %d rows were staged for %s, and their manifest has %d", stage.ErrCorrupt, rows, table, m.Rows)
	}
	return m, err
}

// Unusable returns the error for files that were staged under other options, or nil if there is no difference.
func (s *Staged) Unusable(difference error) error {
	if difference == nil {
		return nil
	}
	return fmt.Errorf("%w: no files in %s are for these options: %w", fs.ErrNotExist, s.Rows.Folder(), difference)
}

// HashRules returns the rules that the rows were hashed by, if a table's rows have hashes.
func (s *Staged) HashRules(opts *call.Options) []tabledef.HashRule {
	rules := s.Hashes
	if rules == nil && opts.Layout.Hashed { // a manifest of format 1 may imply its one rule
		rules = []tabledef.HashRule{{Columns: opts.Shape.Columns}}
	}
	if s.Rows != nil && s.Rows.Format < 3 {
		return tabledef.OfFormat2(rules)
	}
	return rules
}

// CheckColumns returns how the files differ from those that a table would stage.
func (s *Staged) CheckColumns(opts *call.Options) error {
	opts, err := opts.Given(tabledef.Stored{Hashes: s.HashRules(opts)})
	switch dialect := opts.Spec.Dialect; {
	case s.Rows.Dialect.Base() != dialect.Base():
		return tabledef.ChangedSinceStaging("The warehouse", string(s.Rows.Dialect), string(dialect))
	case err != nil || !slices.Equal(s.Rows.Schema, opts.StagingSchema):
		return tabledef.ChangedSinceStaging("The schema or mode", spellColumns(s.Rows.Schema), spellColumns(opts.StagingSchema))
	}
	return s.checkRoles(opts)
}

func spellColumns(schema typemap.Schema) string {
	return "that of the columns " + sqltext.List(sqltext.Each(schema, func(c typemap.Column) string {
		return c.Name + ":" + c.Type.String() + sqltext.When(c.Required, " (required)") + sqltext.When(c.Partial, " (partial)")
	})...)
}

// checkRoles compares the key, partition, cursor and delete columns, which is all that a manifest of format 1 may record of a mode.
func (s *Staged) checkRoles(opts *call.Options) error {
	var was, now struct {
		Layout string `json:"layout"`
	}
	empty, _ := opts.SQL.NewStager().Summary() // it is whole even if the mode refuses an empty batch
	wasText, _ := json.Marshal(s.Summary)      // a summary cannot fail
	nowText, _ := json.Marshal(empty)
	if err := errors.Join(json.Unmarshal(wasText, &was), json.Unmarshal(nowText, &now)); err != nil {
		return err
	}
	return tabledef.ChangedSinceStaging("The layout", was.Layout, now.Layout)
}
