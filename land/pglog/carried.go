package pglog

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/typemap"
)

// The log leaves a long value out of an update that keeps it. An upsert can leave that column alone. A history's new version, and a
// row under a new key, must be given the value: by an earlier change of the batch, or by the target.

func (l *landing) carries() bool {
	return l.unchanged() != nil && (l.history || l.changes.movesUnchanged)
}

// rowHash stands for a key or a whole row, in memory.
type rowHash [16]byte

func hashOfKey(key typemap.Row) rowHash {
	hash := sha256.New()
	for _, v := range key {
		fmt.Fprintf(hash, "%q", rowset.Stored(v).String())
	}
	return rowHash(hash.Sum(nil))
}

// carried has the latest long values of each key that some change needs them from. The values are on disk.
type carried struct {
	*landing
	places []int
	values spool
	// at has each such key's place in values, or unknown.
	at map[rowHash]int64
}

const unknown = -1

func hasUnchanged(cells tuple) bool {
	return slices.ContainsFunc(cells, func(c cell) bool { return c.unchanged })
}

// keyBefore returns the key that a changed row had.
func (l *landing) keyBefore(c change) (typemap.Row, error) {
	if c.old != nil {
		return l.keyOf(c.old)
	}
	return l.keyOf(c.row)
}

func (l *landing) newCarried() (*carried, error) {
	k := &carried{landing: l, places: l.unchanged(), at: map[rowHash]int64{}}
	var keys []typemap.Row
	err := l.changes.replay(l.table, func(c change) error {
		if !hasUnchanged(c.row) {
			return nil
		}
		key, err := l.keyBefore(c)
		if _, seen := k.at[hashOfKey(key)]; !seen && len(keys) <= mostLookups {
			keys = append(keys, key)
		}
		k.at[hashOfKey(key)] = unknown
		return err
	})
	if err == nil {
		err = k.fetch(keys)
	}
	if err != nil {
		k.close()
	}
	return k, err
}

func (k *carried) close() { k.values.close() }

// fetch takes NULL for a column that the target has yet to be given.
func (k *carried) fetch(keys []typemap.Row) error {
	existing, err := k.stored.columns(k.ctx)
	if existing == nil {
		return err
	}
	places := slices.Concat(k.key, slices.DeleteFunc(slices.Clone(k.places), func(i int) bool { return existing.Index(k.columns[i].Name) < 0 }))
	row := make(typemap.Row, len(k.columns))
	return k.stored.read(k.ctx, k.schemaOf(places), keys, func(found typemap.Row) error {
		for n, i := range places {
			row[i] = found[n]
		}
		return k.remember(row)
	})
}

func (k *carried) remember(row typemap.Row) error {
	key := make(typemap.Row, len(k.key))
	for n, i := range k.key {
		key[n] = row[i]
	}
	hash := hashOfKey(key)
	if _, needed := k.at[hash]; !needed {
		return nil
	}
	texts := make([]*string, len(k.places))
	for n, i := range k.places {
		if !row[i].IsNull() {
			texts[n] = new(row[i].String())
		}
	}
	record, err := json.Marshal(texts)
	k.at[hash] = k.values.size()
	return cmp.Or(err, k.values.add(record))
}

// complete gives a change's row the values that it leaves out.
func (k *carried) complete(row typemap.Row, c change) error {
	if !hasUnchanged(c.row) {
		return k.remember(row)
	}
	key, err := k.keyBefore(c)
	if err != nil {
		return err
	}
	offset := k.at[hashOfKey(key)]
	if offset == unknown {
		return outOfStep{k.Name, "an update keeps a value of a row that the target lacks"}
	}
	var texts []*string
	record, err := k.values.at(offset)
	if err = cmp.Or(err, json.Unmarshal(record, &texts)); err != nil {
		return err
	}
	for n, i := range k.places {
		if !row[i].IsUnchanged() {
			continue
		}
		if row[i] = (typemap.Value{}); texts[n] != nil {
			if row[i], err = k.columns[i].lands.Parse(*texts[n]); err != nil {
				return err
			}
		}
	}
	return k.remember(row)
}
