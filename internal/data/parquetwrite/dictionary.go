package parquetwrite

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

const (
	// A block's own dictionary has at most half as many entries as the hash table has slots.
	slotBits        = 12
	maxBlockEntries = 1 << (slotBits - 1)
	// fewEntries are worth a dictionary however few the rows, so that a run of NULLs does not end one.
	fewEntries = 64
	// maxDictionaryBytes is where other writers fall back to plain pages, and so what readers expect.
	maxDictionaryBytes = 1 << 20
	maxEntryBytes      = 1 << 10
	// fibonacci spreads a number over the high bits of their product.
	fibonacci = 0x9E3779B97F4A7C15
)

// index numbers a vector's distinct values, and reports whether they are few enough for a dictionary.
func (e *pageEncoder) index(p *page, v *block.Vector, rows int) bool {
	if v.Column.Type.Kind == typemap.Bool {
		return false
	}
	present := rows - countNulls(v, rows)
	limit := min(max(present/2, fewEntries), maxBlockEntries)
	e.slots = slices.Grow(e.slots[:0], 1<<slotBits)[:1<<slotBits]
	clear(e.slots)
	p.entries, p.indexes = p.entries[:0], slices.Grow(p.indexes[:0], present)[:present]
	if v.HoldsText() {
		return indexText(p, v, rows, limit, (*[1 << slotBits]uint16)(e.slots))
	}
	return indexNumbers(p, v, rows, limit, (*[1 << slotBits]uint16)(e.slots))
}

// A slot holds an entry's index plus one, or 0 if it is free.
func indexNumbers(p *page, v *block.Vector, rows, limit int, slots *[1 << slotBits]uint16) bool {
	numbers, indexes, count := v.Numbers[:rows], p.indexes, 0
	for row, n := range numbers {
		if v.Present[row] == 0 {
			continue
		}
		slot := uint64(n) * fibonacci >> (64 - slotBits)
		for slots[slot] != 0 && numbers[p.entries[slots[slot]-1]] != n {
			slot = (slot + 1) % uint64(len(slots))
		}
		if slots[slot] == 0 {
			if len(p.entries) == limit {
				return false
			}
			p.entries = append(p.entries, row)
			slots[slot] = uint16(len(p.entries))
		}
		indexes[count] = int32(slots[slot] - 1)
		count++
	}
	return true
}

func indexText(p *page, v *block.Vector, rows, limit int, slots *[1 << slotBits]uint16) bool {
	seed, text, ends, indexes, count := maphash.MakeSeed(), v.Text, v.Ends, p.indexes, 0
	for row := range rows {
		value := text[ends[row]:ends[row+1]]
		if len(value) == 0 {
			continue
		}
		slot := hashText(seed, value) >> (64 - slotBits)
		for ; slots[slot] != 0; slot = (slot + 1) % uint64(len(slots)) {
			if first := p.entries[slots[slot]-1]; sameText(text[ends[first]:ends[first+1]], value) {
				break
			}
		}
		if slots[slot] == 0 {
			if len(p.entries) == limit || len(value) > maxEntryBytes {
				return false
			}
			p.entries = append(p.entries, row)
			slots[slot] = uint16(len(p.entries))
		}
		indexes[count] = int32(slots[slot] - 1)
		count++
	}
	return true
}

// hashText is quick for the short values that most dictionaries hold.
func hashText(seed maphash.Seed, value []byte) uint64 {
	if n := len(value); 8 <= n && n <= 16 {
		return (binary.LittleEndian.Uint64(value)*fibonacci ^ binary.LittleEndian.Uint64(value[n-8:])) * fibonacci
	}
	return maphash.Bytes(seed, value)
}

func sameText(a, b []byte) bool {
	if n := len(a); 8 <= n && n <= 16 && n == len(b) {
		return [8]byte(a) == [8]byte(b) && [8]byte(a[n-8:]) == [8]byte(b[n-8:])
	}
	return bytes.Equal(a, b)
}

// dictionary is that of one column of a file.
type dictionary struct {
	values  []byte
	indexes map[string]int32
	renamed []int32
}

// takes reports whether a page may use the dictionary. Some readers refuse an empty one.
func (d *dictionary) takes(p *page) bool {
	return len(d.values) < maxDictionaryBytes && len(d.indexes)+len(p.entries) > 0
}

// merge adds a block's entries, and changes its indexes to the file's.
func (d *dictionary) merge(p *page, v *block.Vector, physical format.Type) {
	if d.indexes == nil {
		d.indexes = map[string]int32{}
	}
	d.renamed = d.renamed[:0]
	for _, row := range p.entries {
		extended := appendPlain(d.values, v, row, row+1, physical)
		index, known := d.indexes[string(extended[len(d.values):])]
		if !known {
			// The key's bytes never change: values are only added after them.
			index = int32(len(d.indexes))
			d.indexes[block.AsString(extended[len(d.values):])] = index
		} else {
			extended = extended[:len(d.values)]
		}
		d.values, d.renamed = extended, append(d.renamed, index)
	}
	for i, index := range p.indexes {
		p.indexes[i] = d.renamed[index]
	}
}
