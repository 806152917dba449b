package land_test

import (
	"errors"
	"math/big"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

type cents struct{ amount int64 }

type document[T any] struct {
	Day int64
	Doc T
}

func loadDocument[T any](t *testing.T, wh land.Warehouse, doc T) (land.Result, error) {
	table := must(land.NewTable[document[T]](wh, "t", land.Options{Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "day"}}))
	return table.Load(t.Context(), land.Rows(document[T]{1, doc}), nil)
}

func TestAStructThatJSONCannotShowIsABadRow(t *testing.T) {
	t.Parallel()
	const says = "no exported field"
	counter := new(struct{ atomic.Int64 })
	counter.Store(5)
	wh := inMemory(t)
	for _, value := range []any{cents{5}, &cents{5}, []cents{{5}}, errors.New("declined"), struct{ Price cents }{cents{5}}, counter} {
		_, err := loadDocument(t, wh, map[string]any{"price": value})
		wantErrorText(t, err, says)
		_, err = inferring(t, wh, "u", nil).Load(t.Context(), source.Maps(land.Rows(map[string]any{"id": 1, "price": value}), nil), nil)
		wantErrorText(t, err, says)
	}
	_, err := loadDocument(t, wh, map[string]cents{"price": {5}})
	wantErrorText(t, err, says)
	_, err = loadDocument(t, wh, struct{ Price cents }{cents{5}})
	wantErrorText(t, err, says)
}

func TestAStructThatLosesNothingLands(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	must(loadDocument(t, wh, []any{map[string]struct{}{"a": {}}, new(sync.Mutex), *big.NewInt(5), time.Unix(0, 0).UTC()}))
	wantText(t, wh, "SELECT doc::VARCHAR FROM t", `[{"a":{}},{},5,"1970-01-01T00:00:00Z"]`)
}

func TestAStructThatFormat2HashedAsEmptyIsStillFound(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	must(loadDocument(t, wh, map[string]any{"price": struct{}{}}))
	must(wh.DB().ExecContext(t.Context(), "UPDATE t__ledger SET format = 2"))
	if got := must(loadDocument(t, wh, map[string]any{"price": cents{5}})); got.Duplicate != 1 {
		t.Errorf("got %+v, want a duplicate", got.Counts)
	}
}

func TestATimeInsideJSONKeepsItsInstant(t *testing.T) {
	t.Parallel()
	noonAt := func(offset int) time.Time { return time.Date(1930, 1, 2, 12, 0, 0, 0, time.FixedZone("", offset)) }
	wh := inMemory(t)
	must(loadDocument(t, wh, []any{noonAt(19*60 + 32), new(noonAt(30)), noonAt(3600)}))
	wantText(t, wh, "SELECT doc::VARCHAR FROM t", `["1930-01-02T11:40:28Z","1930-01-02T11:59:30Z","1930-01-02T12:00:00+01:00"]`)
}
