package pglog

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// column is a source's column, and the type that it lands as.
type column struct {
	catalogColumn
	lands typemap.Type
}

// landingType follows package source, but that a string has no length, which could grow. A key takes only types that compare.
func landingType(c catalogColumn, inKey bool) typemap.Type {
	t := typemap.Type{Kind: map[uint32]typemap.Kind{
		pgtype.BoolOID: typemap.Bool, pgtype.Int2OID: typemap.Int64, pgtype.Int4OID: typemap.Int64, pgtype.Int8OID: typemap.Int64,
		pgtype.Float4OID: typemap.Float64, pgtype.Float8OID: typemap.Float64, pgtype.ByteaOID: typemap.Bytes,
		pgtype.DateOID: typemap.Date, pgtype.TimeOID: typemap.Time, pgtype.TimestampOID: typemap.DateTime, pgtype.TimestamptzOID: typemap.Timestamp,
		pgtype.JSONOID: typemap.JSON, pgtype.JSONBOID: typemap.JSON,
	}[c.Type]}
	const header = 4 // of a type modifier
	switch {
	case c.Type == pgtype.NumericOID && c.Modifier >= header:
		t = typemap.Type{Kind: typemap.Decimal, Precision: int(c.Modifier-header) >> 16, Scale: int(c.Modifier-header) & 0xffff}
	case c.Element != 0:
		t.Kind = typemap.JSON
	}
	if t.Validate() != nil || inKey && (t.Kind == typemap.Float64 || t.Kind == typemap.JSON) {
		return typemap.Type{Kind: typemap.String}
	}
	return t
}

// parse reads a value as PostgreSQL spells it.
func (c *column) parse(arrays *pgtype.Map, cell cell) (v typemap.Value, err error) {
	switch kind := c.lands.Kind; {
	case cell.null:
	case cell.unchanged:
		v = typemap.Unchanged()
	case kind == typemap.String:
		v = typemap.StringValue(string(cell.text))
	case c.Type == pgtype.ByteaOID && kind == typemap.Bytes:
		var data []byte
		data, err = hex.AppendDecode(nil, bytes.TrimPrefix(cell.text, []byte(`\x`)))
		v = typemap.BytesValue(data)
	case c.Type == pgtype.Float4OID && kind == typemap.Float64: // its text is the shortest that gives the same 32 bits
		var f float64
		f, err = strconv.ParseFloat(string(cell.text), 32)
		v = typemap.Float64Value(f)
	case c.Element != 0:
		var text string
		if text, err = arrayAsJSON(arrays, c.Element, cell.text); err == nil {
			v, err = c.lands.Parse(text)
		}
	default:
		v, err = c.lands.Parse(string(cell.text))
	}
	if err != nil {
		return v, &typemap.RowError{Column: c.Name, Code: typemap.CodeValue, Err: err}
	}
	return v, nil
}

// arrayAsJSON nests a list for each dimension.
func arrayAsJSON(arrays *pgtype.Map, element uint32, text []byte) (string, error) {
	var array pgtype.Array[pgtype.Text]
	if err := arrays.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, text, &array); err != nil {
		return "", err
	}
	items := sqltext.Each(array.Elements, func(e pgtype.Text) string { return elementAsJSON(element, e) })
	if len(items) == 0 {
		return "[]", nil
	}
	for _, dimension := range slices.Backward(array.Dims) {
		var lists []string
		for list := range slices.Chunk(items, int(dimension.Length)) {
			lists = append(lists, "["+strings.Join(list, ",")+"]")
		}
		items = lists
	}
	return items[0], nil
}

func elementAsJSON(oid uint32, e pgtype.Text) string {
	if !e.Valid {
		return "null"
	}
	switch oid {
	case pgtype.BoolOID:
		return strconv.FormatBool(e.String == "t")
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID, pgtype.JSONOID, pgtype.JSONBOID:
		if json.Valid([]byte(e.String)) { // NaN is not
			return e.String
		}
	}
	quoted, _ := json.Marshal(e.String) // a string cannot fail
	return string(quoted)
}
