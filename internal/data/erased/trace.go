// Package erased remembers what was erased from a table without keeping it, and recognises a row that would bring it back.
// It does no I/O.
package erased

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/typemap"
)

// Kind says what a trace is of.
type Kind string

const (
	// Key is a key that can return with a newer version.
	Key Kind = "key"
	// Row is the identity of a row that never changes, so whatever has it is the erased row.
	Row Kind = "row"
	// Value is one that an erasure searched a column for.
	Value Kind = "value"
	// Reject is the stored text of a bad row. It has no columns.
	Reject Kind = "reject"
	// RejectedVersion is an erased key or value together with a field of its bad row that may be the version.
	RejectedVersion Kind = "rejected_version"
)

// Trace is what is kept of one erased thing. It names its own columns, so it holds under any later mode or key.
// The plan of a load in shards stores it.
type Trace struct {
	Kind Kind `json:"kind"`
	// Erasure is the load ID of the erasure.
	Erasure string   `json:"erasure"`
	Salt    string   `json:"salt"`
	Columns []string `json:"columns,omitzero"`
	// Rules has, for each of the columns, the rules that its values had passed through.
	Rules []string `json:"rules,omitzero"`
	// Texts has the kind that each column's values were read as: 00501 has one digest as a string, and another as a number.
	Texts  []string `json:"texts,omitzero"`
	Digest string   `json:"digest"`
	// Version is the text of the newest one that was erased, in VersionColumns. Both are nil if that is not known.
	VersionColumns []string `json:"version_columns,omitzero"`
	Version        []string `json:"version,omitzero"`
}

// Schema returns the columns of the table of traces.
func Schema() typemap.Schema {
	schema, _ := typemap.ParseSchema("erased_at:timestamp,load_id:string,kind:string,salt:string,column_names:string," +
		"digest:string,version_columns:string,version:string,rules:string,texts:string")
	return schema
}

// Encode returns a row of [Schema].
func (t Trace) Encode(at time.Time) typemap.Row {
	text := typemap.StringValue
	list := func(items []string) typemap.Value {
		encoded, _ := json.Marshal(items) // strings cannot fail
		return text(string(encoded))
	}
	return typemap.Row{
		typemap.TimestampValue(at), text(t.Erasure), text(string(t.Kind)), text(t.Salt), list(t.Columns),
		text(t.Digest), list(t.VersionColumns), list(t.Version), list(t.Rules), list(t.Texts),
	}
}

// Decode reads a row of [Schema].
func Decode(row typemap.Row) (Trace, error) {
	t := Trace{Erasure: row[1].Text(), Kind: Kind(row[2].Text()), Salt: row[3].Text(), Digest: row[5].Text()}
	list := func(v typemap.Value, into *[]string) error { return json.Unmarshal([]byte(v.Text()), into) }
	err := errors.Join(list(row[4], &t.Columns), list(row[6], &t.VersionColumns), list(row[7], &t.Version),
		list(row[8], &t.Rules), list(row[9], &t.Texts))
	if err != nil {
		return t, err
	}
	isKnown := slices.Contains([]Kind{Key, Row, Value, Reject, RejectedVersion}, t.Kind)
	if !isKnown || len(t.Version) != len(t.VersionColumns) || len(t.Rules) != len(t.Columns) || len(t.Texts) != len(t.Columns) {
		return t, fmt.Errorf("a row of the kind %q cannot be read", t.Kind)
	}
	return t, nil
}

// Version is a row's place among those of its key. The zero Version is one that is not known.
type Version struct {
	Columns []string
	Values  typemap.Row
}

// Newest returns the later of two versions in the same columns. One with a NULL is not known.
func (v Version) Newest(other Version) Version {
	if other.Values == nil || slices.ContainsFunc(other.Values, typemap.Value.IsNull) {
		return v
	}
	if v.Values == nil || summary.CompareRows(other.Values, v.Values) > 0 {
		return other
	}
	return v
}

// Tracer makes the traces of one erasure.
type Tracer struct {
	Erasure, Salt string
	Reading
}

// Reading is how a source's values become those of a table's columns. Each map goes by the column's name in lower case.
type Reading struct {
	// Rules and Texts are as in [Trace].
	Rules, Texts map[string]string
}

// NewTracer goes on with the salt of a table's earlier traces, so that a load digests each key once.
func NewTracer(erasure string, earlier []Trace, reading Reading) Tracer {
	if len(earlier) > 0 {
		return Tracer{Erasure: erasure, Salt: earlier[0].Salt, Reading: reading}
	}
	return Tracer{Erasure: erasure, Salt: rand.Text(), Reading: reading}
}

// Trace takes values as the columns hold them.
func (t Tracer) Trace(kind Kind, columns []string, values typemap.Row, version Version) Trace {
	trace := Trace{Kind: kind, Erasure: t.Erasure, Salt: t.Salt, Columns: columns, Digest: digest(t.Salt, values)}
	for _, column := range columns {
		trace.Rules = append(trace.Rules, t.Rules[strings.ToLower(column)])
		trace.Texts = append(trace.Texts, t.Texts[strings.ToLower(column)])
	}
	for i, v := range version.Values {
		trace.VersionColumns = append(trace.VersionColumns, version.Columns[i])
		trace.Version = append(trace.Version, rowset.Stored(v).String())
	}
	return trace
}

// digest is stored, so this form is fixed: 128 bits of SHA-256 over the salt and each value's text, each after its length.
func digest(salt string, values typemap.Row) string {
	var room [128]byte
	buffer := append(binary.AppendUvarint(room[:0], uint64(len(salt))), salt...)
	for _, v := range values {
		text := Text(v)
		buffer = append(binary.AppendUvarint(buffer, uint64(len(text))), text...)
	}
	sum := sha256.Sum256(buffer)
	return hex.EncodeToString(sum[:16])
}

// Text spells a value so that it stays the same when its column is widened.
func Text(v typemap.Value) string {
	switch v.Kind() {
	case 0:
		return ""
	case typemap.Decimal:
		return v.Decimal().String()
	case typemap.Float64:
		return strconv.FormatFloat(cmp.Or(v.Float64(), 0), 'f', -1, 64)
	}
	return rowset.Stored(v).String()
}
