// Package nested takes arrays, structs and tables apart: into the rows of child tables,
// and into the form that is hashed.
package nested

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/typemap"
)

// Paths returns a column's name and the dotted names of the fields inside it, all in lower case.
func Paths(name string, t typemap.Type) []string {
	for t.Elem().Kind != 0 {
		t = t.Elem()
	}
	paths := []string{strings.ToLower(name)}
	for _, field := range t.Fields() {
		paths = append(paths, Paths(name+"."+field.Name, field.Type)...)
	}
	return paths
}

// SchemaPaths is [Paths] for each column.
func SchemaPaths(schema typemap.Schema) (paths []string) {
	for _, c := range schema {
		paths = append(paths, Paths(c.Name, c.Type)...)
	}
	return paths
}

// HashedText returns what a hash covers of a fitted value at a path. Hashes are stored, so this form is
// fixed. Reordering fields, adding a NULL one or widening a number does not change it.
// If covered is not nil, only the fields at those paths count.
func HashedText(v typemap.Value, path string, covered map[string]bool) string {
	switch v.Kind() {
	case typemap.Decimal:
		return v.Decimal().String()
	case typemap.Array, typemap.Struct:
		return string(appendMembers(nil, v, path, covered))
	}
	return v.String()
}

type field struct {
	name  string
	value typemap.Value
}

func appendMembers(dst []byte, v typemap.Value, path string, covered map[string]bool) []byte {
	var room [16]field
	fields := room[:0]
	for name, member := range v.Members() {
		switch {
		case v.Kind() == typemap.Struct && !member.IsNull():
			fields = append(fields, field{strings.ToLower(name), member})
		case v.Kind() == typemap.Struct:
		case member.IsNull():
			dst = append(dst, 0)
		default:
			dst = appendText(append(dst, 1), HashedText(member, path, covered))
		}
	}
	slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.name, b.name) })
	for _, f := range fields {
		var inner string
		if covered != nil {
			if inner = path + "." + f.name; !covered[inner] {
				continue
			}
		}
		dst = appendText(appendText(dst, f.name), HashedText(f.value, inner, covered))
	}
	return dst
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

const digestBytes = 16

// LengthAt is the character, counted from 1, at which a digest gives its list's length.
const LengthAt = 2*digestBytes + 2

// Digest stands for a list in its parent's row: a hash of it in hex, a colon and its length. It is NULL for NULL.
func Digest(list typemap.Value) typemap.Value {
	if list.IsNull() {
		return list
	}
	sum := sha256.Sum256(appendMembers(nil, list, "", nil))
	return typemap.StringValue(hex.EncodeToString(sum[:digestBytes]) + ":" + strconv.FormatInt(list.Int64(), 10))
}

// DigestColumn returns the column that a parent has in place of a list.
func DigestColumn(list typemap.Column) typemap.Column {
	list.Name, list.Type = digestPrefix+list.Name, typemap.Type{Kind: typemap.String}
	return list
}

// Flatten returns a schema with a digest in place of each list that lands as a table.
func Flatten(schema typemap.Schema) typemap.Schema {
	flat := slices.Clone(schema)
	for i, c := range flat {
		if c.Type.Kind == typemap.Table {
			flat[i] = DigestColumn(c)
		}
	}
	return flat
}
