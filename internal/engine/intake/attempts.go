package intake

import (
	"context"
	"errors"
	"hash/maphash"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// A load ID commits once, from the files of one attempt. A retry stages the same rows again, and maybe
// newer ones. Workers that share an ID stage different rows, and all but the last's would be lost.

// maxComparedRows bounds the memory of a comparison. Workers' shares differ from their first rows on.
const maxComparedRows = 200_000

// OtherAttempts returns the whole loads that were staged under the same ID and options, and from the same watermark.
func (s *Staged) OtherAttempts(ctx context.Context, store stage.Store, opts *call.Options) (others []*Staged, _ error) {
	if s.Split != nil {
		return nil, nil
	}
	attempts, err := finishedAttempts(ctx, store, s.Rows)
	if err != nil {
		return nil, err
	}
	for _, attempt := range attempts {
		if attempt == s.Rows.Attempt || attempt == committedAttempt {
			continue
		}
		m, err := (&stage.Manifest{LoadID: s.Rows.LoadID, Attempt: attempt}).Sibling(ctx, store, s.Rows.Table)
		other, err := open(ctx, store, opts, m, err)
		switch {
		case errors.Is(err, stage.ErrCorrupt) || errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case other.Split == nil && other.From.Mark == s.From.Mark && other.CheckTable(opts) == nil:
			others = append(others, other)
		}
	}
	return others, nil
}

// Lacks counts the keys, or with no key the rows, that another attempt has staged and this one has not.
func (s *Staged) Lacks(ctx context.Context, store stage.Store, other *Staged, key typemap.Schema) (int, error) {
	columns, seed := comparedColumns(s.Rows.Schema, other.Rows.Schema, key), maphash.MakeSeed()
	lacking := map[uint64]int{}
	for digest, err := range digestsOf(ctx, store, other.Rows, columns, seed) {
		if err != nil {
			return 0, err
		}
		if key == nil || lacking[digest] == 0 {
			lacking[digest]++
		}
		if len(lacking) == maxComparedRows {
			break
		}
	}
	for digest, err := range digestsOf(ctx, store, s.Rows, columns, seed) {
		if err != nil || len(lacking) == 0 {
			return 0, err
		}
		if lacking[digest] > 1 {
			lacking[digest]--
		} else {
			delete(lacking, digest)
		}
	}
	return len(lacking), nil
}

// comparedColumns leaves out those that say where a row stood in its batch, and those that inference found in only one.
func comparedColumns(own, other, key typemap.Schema) []string {
	names := key.Names()
	if key == nil {
		names = own.Names()
	}
	return slices.DeleteFunc(names, func(name string) bool {
		added := strings.HasPrefix(name, "_lf_") || name == sqltext.RowIDColumn || name == sqltext.RowHashColumn
		return added || own.Index(name) < 0 || other.Index(name) < 0
	})
}

// digestsOf yields a digest of some columns of each staged row. With no columns, no two manifests share one.
func digestsOf(ctx context.Context, store stage.Store, m *stage.Manifest, columns []string, seed maphash.Seed) iter.Seq2[uint64, error] {
	places := make([]int, len(columns))
	for i, name := range columns {
		places[i] = m.Schema.Index(name)
	}
	digest := func(row typemap.Row) uint64 {
		var hash maphash.Hash
		hash.SetSeed(seed)
		if len(places) == 0 {
			maphash.WriteComparable(&hash, m.Attempt)
		}
		for _, place := range places {
			maphash.WriteComparable(&hash, row[place].IsNull())
			maphash.WriteComparable(&hash, maphash.String(seed, row[place].String()))
		}
		return hash.Sum64()
	}
	return func(yield func(uint64, error) bool) {
		for _, part := range m.Parts {
			data, err := store.Get(ctx, part.Name)
			if err != nil {
				yield(0, err)
				return
			}
			for row, err := range part.Read(data, m.Schema) {
				if err != nil {
					yield(0, err)
					return
				}
				if !yield(digest(row), nil) {
					return
				}
			}
		}
	}
}
