package source

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

// pgType is the OID of a built-in type. A page selects any other as text.
type pgType uint32

const (
	pgBool        pgType = 16
	pgBytea       pgType = 17
	pgInt8        pgType = 20
	pgInt2        pgType = 21
	pgInt4        pgType = 23
	pgText        pgType = 25
	pgFloat4      pgType = 700
	pgFloat8      pgType = 701
	pgBpchar      pgType = 1042
	pgVarchar     pgType = 1043
	pgDate        pgType = 1082
	pgTimestamp   pgType = 1114
	pgTimestamptz pgType = 1184
)

// PostgreSQL counts from the year 2000.
const (
	pgEpochDays   = 10_957
	pgEpochMicros = pgEpochDays * 86_400e6
)

func (t pgType) isText() bool { return t == pgText || t == pgVarchar || t == pgBpchar }

// kind is 0 for text, and for a type that is not known.
func (t pgType) kind() typemap.Kind {
	switch t {
	case pgBool:
		return typemap.Bool
	case pgBytea:
		return typemap.Bytes
	case pgInt2, pgInt4, pgInt8:
		return typemap.Int64
	case pgFloat4, pgFloat8:
		return typemap.Float64
	case pgDate:
		return typemap.Date
	case pgTimestamp:
		return typemap.DateTime
	case pgTimestamptz:
		return typemap.Timestamp
	}
	return 0
}

// number reads a value of fixed size: a float as the bits of a float64, and a time as PostgreSQL counts it.
func (t pgType) number(raw []byte) int64 {
	switch {
	case len(raw) == 8:
		return int64(binary.BigEndian.Uint64(raw))
	case t == pgFloat4:
		return int64(math.Float64bits(float64(math.Float32frombits(binary.BigEndian.Uint32(raw)))))
	case len(raw) == 4:
		return int64(int32(binary.BigEndian.Uint32(raw)))
	case len(raw) == 2:
		return int64(int16(binary.BigEndian.Uint16(raw)))
	}
	return int64(raw[0])
}

// cell returns a value as pgx gives it to database/sql.
func (t pgType) cell(raw []byte) any {
	switch {
	case raw == nil:
		return nil
	case t.isText():
		return string(raw)
	case t == pgBytea:
		return bytes.Clone(raw)
	}
	switch n, kind := t.number(raw), t.kind(); {
	case kind == typemap.Bool:
		return n != 0
	case kind == typemap.Int64:
		return n
	case kind == typemap.Float64:
		return math.Float64frombits(uint64(n))
	case n == math.MaxInt64 || t == pgDate && n == math.MaxInt32:
		return "infinity"
	case n == math.MinInt64 || t == pgDate && n == math.MinInt32:
		return "-infinity"
	case t == pgDate:
		return time.Unix((n+pgEpochDays)*86_400, 0).UTC()
	default:
		return time.Unix(n/1e6+pgEpochMicros/1e6, n%1e6*1e3).UTC()
	}
}

// binaryResult is a [result] straight from the wire.
type binaryResult struct {
	rows   pgxRows
	types  []pgType
	fields []field
	places []int

	raw, last [][]byte
}

func (r *binaryResult) next() (bool, error) {
	if !r.rows.Next() {
		return false, r.rows.Err()
	}
	r.raw = r.rows.RawValues()
	return true, nil
}

func (r *binaryResult) followsLast() bool {
	differs := r.last == nil
	for i, place := range r.places {
		if r.raw[place] == nil {
			return false
		}
		differs = differs || !bytes.Equal(r.raw[place], r.last[i])
	}
	return differs
}

func (r *binaryResult) keepPosition() {
	for i, place := range r.places {
		if i == len(r.last) {
			r.last = append(r.last, []byte{}) // not nil, which is NULL
		}
		r.last[i] = append(r.last[i][:0], r.raw[place]...)
	}
}

func (r *binaryResult) position() (position []any) {
	for i, raw := range r.last {
		position = append(position, r.types[r.places[i]].cell(raw))
	}
	return position
}

func (r *binaryResult) cells() []any {
	cells := make([]any, len(r.raw))
	for i, raw := range r.raw {
		cells[i] = r.types[i].cell(raw)
	}
	return cells
}

func (r *binaryResult) fill(b *block.Block) bool {
	slot := b.Slot()
	for i := range r.fields {
		if !r.types[i].store(&b.Vectors[i], slot, r.raw[i]) {
			return false
		}
	}
	return true
}

func (t pgType) store(v *block.Vector, slot int, raw []byte) bool {
	switch {
	case raw == nil:
		v.SetNull(slot)
		return true
	case t.isText():
		return v.Parse(slot, block.AsString(raw))
	case t == pgBytea:
		return v.Column.Type.Kind == typemap.Bytes && v.SetString(slot, block.AsString(raw))
	}
	// An infinity is out of every range, even where this addition wraps.
	n, kind := t.number(raw), t.kind()
	switch kind {
	case typemap.Date:
		n += pgEpochDays
	case typemap.DateTime, typemap.Timestamp:
		n += pgEpochMicros
	}
	return block.SameNumbers(kind, 0, v.Column.Type) && v.SetNumber(slot, n)
}
