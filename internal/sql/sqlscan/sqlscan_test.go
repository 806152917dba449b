package sqlscan

import (
	"math"
	"math/big"
	"testing"
	"time"

	"github.com/landfall/landfall/typemap"
)

func TestADriversValueIsReadExactly(t *testing.T) {
	// In UTC this is the next day.
	evening := time.Date(2026, 3, 10, 23, 30, 0, 0, time.FixedZone("", -5*3600))
	for _, test := range []struct {
		src      any
		typeName string
		want     string
	}{
		{int32(-7), "int64", "-7"},
		{uint64(math.MaxUint64), "decimal(20,0)", "18446744073709551615"},
		{new(big.Int).Lsh(big.NewInt(1), 70), "decimal(38,0)", "1180591620717411303424"},
		{[]byte("text"), "string", "text"},
		{evening, "date", "2026-03-10"},
		{evening, "time", "23:30:00"},
		{evening, "datetime", "2026-03-10T23:30:00"},
		{evening, "timestamp", "2026-03-11T04:30:00Z"},
	} {
		columnType, err := typemap.ParseType(test.typeName)
		if err != nil {
			t.Fatal(err)
		}
		got, err := Value(test.src, columnType.Kind)
		if err != nil || got.Kind() != columnType.Kind || got.String() != test.want {
			t.Errorf("%v as %s: got the %s %s, %v", test.src, test.typeName, got.Kind(), got, err)
		}
	}
}

func TestAnUnknownTypeIsRefused(t *testing.T) {
	if got, err := Value(struct{}{}, typemap.String); err == nil {
		t.Errorf("got %v", got)
	}
}
