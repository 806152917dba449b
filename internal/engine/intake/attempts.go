package intake

import (
	"context"
	"errors"
	"hash/maphash"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// A load ID commits once, from the files of one attempt. A retry stages the same rows again, and maybe
// newer ones. Workers that share an ID stage different rows, and all but the last's would be lost.

// maxComparedRows bounds the memory of a comparison. Workers' shares differ from their first rows on.
const maxComparedRows = 200_000

// OtherAttempts returns the whole loads that were staged under the same ID and options. Inferred columns may differ.
func (s *Staged) OtherAttempts(ctx context.Context, store stage.Store, opts *call.Options) (others []*Staged, _ error) {
	attempts, err := finishedAttempts(ctx, store, s.Rows)
	if err != nil {
		return nil, err
	}
	for _, attempt := range attempts {
		if attempt == s.Rows.Attempt || attempt == committedAttempt || strings.HasPrefix(attempt, shardAttempts) {
			continue
		}
		m, err := (&stage.Manifest{LoadID: s.Rows.LoadID, Attempt: attempt}).Sibling(ctx, store, s.Rows.Table)
		other, err := open(ctx, store, opts, m, err)
		switch {
		case errors.Is(err, stage.ErrCorrupt) || errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case other.Split == nil && (other.Inferred != nil || other.CheckTable(opts) == nil):
			others = append(others, other)
		}
	}
	return others, nil
}

// Lacks counts the keys, or with no key the rows, that another attempt has staged and this one has not, or has only at an older version.
func (s *Staged) Lacks(ctx context.Context, store stage.Store, other *Staged, layout tabledef.Layout) (int, error) {
	key := layout.Unique
	compared := comparison{columns: comparedColumns(s.Rows.Schema, other.Rows.Schema, key), seed: maphash.MakeSeed()}
	for _, name := range tabledef.Names(layout.Definition.Version) {
		own, others := s.Rows.Schema.Index(name), other.Rows.Schema.Index(name)
		if own >= 0 && others >= 0 && s.Rows.Schema[own].Type.Kind == other.Rows.Schema[others].Type.Kind {
			compared.version = append(compared.version, name)
		}
	}
	type wanted struct {
		copies int
		newest typemap.Row
	}
	lacking := map[uint64]wanted{}
	for row, err := range compared.rowsOf(ctx, store, other.Rows) {
		if err != nil {
			return 0, err
		}
		want := lacking[row.digest]
		if key == nil || want.copies == 0 {
			want.copies++
		}
		if summary.CompareRows(row.version, want.newest) > 0 {
			want.newest = row.version
		}
		lacking[row.digest] = want
		if len(lacking) == maxComparedRows {
			break
		}
	}
	for row, err := range compared.rowsOf(ctx, store, s.Rows) {
		if err != nil || len(lacking) == 0 {
			return 0, err
		}
		switch want := lacking[row.digest]; {
		case summary.CompareRows(row.version, want.newest) < 0:
		case want.copies > 1:
			want.copies--
			lacking[row.digest] = want
		default:
			delete(lacking, row.digest)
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

// comparison says how the rows of two attempts are matched. With no columns, none are.
type comparison struct {
	columns, version []string
	seed             maphash.Seed
}

type comparedRow struct {
	digest  uint64
	version typemap.Row
}

func (c comparison) rowsOf(ctx context.Context, store stage.Store, m *stage.Manifest) iter.Seq2[comparedRow, error] {
	placesOf := func(names []string) (places []int) {
		for _, name := range names {
			places = append(places, m.Schema.Index(name))
		}
		return places
	}
	places, versionPlaces := placesOf(c.columns), placesOf(c.version)
	reduce := func(row typemap.Row) (compared comparedRow) {
		var hash maphash.Hash
		hash.SetSeed(c.seed)
		if len(places) == 0 {
			maphash.WriteComparable(&hash, m.Attempt)
		}
		for _, place := range places {
			maphash.WriteComparable(&hash, row[place].IsNull())
			maphash.WriteComparable(&hash, maphash.String(c.seed, row[place].String()))
		}
		compared.digest = hash.Sum64()
		for _, place := range versionPlaces {
			compared.version = append(compared.version, row[place])
		}
		return compared
	}
	return func(yield func(comparedRow, error) bool) {
		for _, part := range m.Parts {
			data, err := store.Get(ctx, part.Name)
			if err != nil {
				yield(comparedRow{}, err)
				return
			}
			for row, err := range part.Read(data, m.Schema) {
				if err != nil {
					yield(comparedRow{}, err)
					return
				}
				if !yield(reduce(row), nil) {
					return
				}
			}
		}
	}
}
