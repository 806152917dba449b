package source

import (
	"context"
	"errors"
	"slices"
	"testing"
)

type fakeDriverConn[C any] struct{ native C }

func (c fakeDriverConn[C]) Conn() C { return c.native }

type fakeConn[D any] struct{ description D }

func (c *fakeConn[D]) Query(context.Context, string, ...any) (fakeRows[D], error) {
	return fakeRows[D]{description: c.description}, nil
}

type fakeRows[D any] struct {
	pgxRows
	description D
}

func (r fakeRows[D]) FieldDescriptions() []D { return []D{r.description} }
func (fakeRows[D]) Close()                   {}
func (fakeRows[D]) Err() error               { return nil }

type otherQuery struct{}

func (*otherQuery) Query(string) error { return nil }

func describedAs[D any](description D) any {
	return fakeDriverConn[*fakeConn[D]]{&fakeConn[D]{description}}
}

func TestAChangedPgxFallsBackOnDatabaseSQL(t *testing.T) {
	type description struct {
		DataTypeOID uint32
		Format      int16
	}
	var types []pgType
	read := func(r *binaryResult) error { types = r.types; return nil }
	if err := queryPgx(t.Context(), describedAs(description{20, 1}), "", nil, read); err != nil || !slices.Equal(types, []pgType{pgInt8}) {
		t.Errorf("today's shape gave %v, %v", types, err)
	}
	for name, conn := range map[string]any{
		"no Conn":           struct{}{},
		"a nil Conn":        fakeDriverConn[*fakeConn[description]]{},
		"no Query":          fakeDriverConn[*int]{new(int)},
		"another Query":     fakeDriverConn[*otherQuery]{new(otherQuery)},
		"other fields":      describedAs(struct{ OID uint32 }{}),
		"other field types": describedAs(struct{ DataTypeOID, Format string }{}),
		"no struct":         describedAs(new(description)),
		"text":              describedAs(description{20, 0}),
	} {
		if err := queryPgx(t.Context(), conn, "", nil, read); !errors.Is(err, errNotBinary) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
