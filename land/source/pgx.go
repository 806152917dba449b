package source

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"time"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

// pgx's own rows give PostgreSQL's binary results with no value boxed or copied. They are reached
// by reflection, so that a program that reads only files does not link a database driver.

var errNotBinary = errors.New("the result is not in the binary format")

// pgxRows is part of pgx.Rows.
type pgxRows interface {
	Next() bool
	RawValues() [][]byte
	Err() error
	Close()
}

func isPgx(conn *sql.Conn) (is bool) {
	_ = conn.Raw(func(driverConn any) error { // a broken connection fails its query
		t := reflect.TypeOf(driverConn)
		is = t.Kind() == reflect.Pointer && t.Elem().PkgPath() == "github.com/jackc/pgx/v5/stdlib" && t.Elem().Name() == "Conn"
		return nil
	})
	return is
}

// queryPgx runs a query by stdlib.Conn.Conn().Query. It returns errNotBinary if the connection asks for text, as one behind PgBouncer may.
func queryPgx(ctx context.Context, conn *sql.Conn, text string, args []any, read func(*binaryResult) error) error {
	return conn.Raw(func(driverConn any) error {
		native := reflect.ValueOf(driverConn).MethodByName("Conn").Call(nil)[0]
		answer := native.MethodByName("Query").CallSlice([]reflect.Value{reflect.ValueOf(ctx), reflect.ValueOf(text), reflect.ValueOf(args)})
		if err, failed := reflect.TypeAssert[error](answer[1]); failed {
			return err
		}
		rows, _ := reflect.TypeAssert[pgxRows](answer[0])
		defer rows.Close()
		result := &binaryResult{rows: rows}
		for _, description := range answer[0].MethodByName("FieldDescriptions").Call(nil)[0].Seq2() {
			oid := pgType(description.FieldByName("DataTypeOID").Uint())
			if !oid.isText() && (description.FieldByName("Format").Int() != 1 || oid.kind() == 0) {
				return errNotBinary
			}
			result.types = append(result.types, oid)
		}
		err := read(result)
		rows.Close()
		return cmp.Or(rows.Err(), err)
	})
}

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
