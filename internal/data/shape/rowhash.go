package shape

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// rowHasher computes _row_hash. The hash is stored, so this encoding is fixed:
// 128 bits of SHA-256 over each name and value that is not NULL, in name order.
// Reordering columns, adding a NULL one or widening a number does not change it. Nor, from format 3 on, do a document's spaces, escapes and order of members.
type rowHasher struct {
	names []string
	order []int
	salt  int
	// paths has the fields of structs that count. It is nil if all do.
	paths map[string]bool
	// emptyAsNull is as in [OlderHash].
	emptyAsNull nested.EmptyLists
	// ordersJSON is true for the columns whose documents are respelled first.
	ordersJSON []bool
	buffer     []byte
}

// newRowHasher hashes the given columns of rows of a schema.
func newRowHasher(schema, columns typemap.Schema, form HashForm) rowHasher {
	h := rowHasher{names: sqltext.Each(schema.Names(), strings.ToLower), salt: form.Salt}
	for _, c := range schema {
		h.ordersJSON = append(h.ordersJSON, !form.Format2 && nested.HoldsJSON(c.Type))
	}
	for _, c := range columns {
		h.order = append(h.order, schema.Index(c.Name))
	}
	slices.SortFunc(h.order, func(a, b int) int { return strings.Compare(h.names[a], h.names[b]) })
	return h
}

func (h *rowHasher) hash(row typemap.Row) typemap.Value {
	h.buffer = h.buffer[:0]
	if h.salt != 0 {
		h.write("", strconv.Itoa(h.salt)) // no column has an empty name
	}
	for _, i := range h.order {
		v := row[i]
		if h.emptyAsNull.Paths != nil {
			v = h.emptyAsNull.AsNull(v, h.names[i])
		}
		if h.ordersJSON[i] {
			v = nested.WithOrderedJSON(v)
		}
		if !v.IsNull() {
			h.write(h.names[i], nested.HashedText(v, h.names[i], h.paths))
		}
	}
	sum := sha256.Sum256(h.buffer)
	return typemap.StringValue(hex.EncodeToString(sum[:16]))
}

func (h *rowHasher) write(texts ...string) {
	for _, text := range texts {
		h.buffer = append(binary.AppendUvarint(h.buffer, uint64(len(text))), text...)
	}
}
