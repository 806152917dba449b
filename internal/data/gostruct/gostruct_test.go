package gostruct

import (
	"database/sql"
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/civil"
	"github.com/shopspring/decimal"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

type holder[V any] struct{ V V }

// check takes the texts of values, or NULL, for T's one column. It must keep those before the "|", and refuse the others.
func check[T any](t *testing.T, texts ...string) {
	t.Helper()
	encoder, err := typemap.NewEncoder[T](nil)
	if err != nil {
		t.Fatal(err)
	}
	decoder, column, keeps := NewDecoder(encoder, nil), encoder.Schema()[0].Type, true
	for _, text := range texts {
		var v typemap.Value
		if text == "|" {
			keeps = false
			continue
		}
		if text != "NULL" {
			if v, err = column.Parse(text); err != nil {
				t.Fatal(err)
			}
		}
		var dst T
		bad := decoder.Decode(&dst, typemap.Row{v})
		if (bad == nil) != keeps || bad != nil && text != "NULL" && strings.Contains(bad.Error(), text) {
			t.Errorf("%s in %T: %v", text, dst, bad)
		}
		back, _ := encoder.Append(nil, &dst)
		if fitted, err := column.Fit(back[0]); keeps && (err != nil || fitted.String() != v.String()) {
			t.Errorf("%s in %T came back as %s, %v", text, dst, fitted, err)
		}
		b := block.New(encoder.Schema(), "")
		b.AddOrSetAside(typemap.Row{v}, nil)
		if !keeps && decoder.Passes(b) {
			t.Errorf("%s in %T passes in a block", text, dst)
		}
	}
}

func TestAFieldHoldsAValueExactlyOrRefusesIt(t *testing.T) {
	type line struct {
		SKU  string   `json:"sku" land:"sku"`
		Rate *float32 `json:"rate" land:"rate"`
	}
	check[holder[int64]](t, "-9223372036854775808", "|", "NULL")
	check[holder[int8]](t, "-128", "127", "|", "128", "-129", "NULL")
	check[holder[uint16]](t, "0", "65535", "|", "65536", "-1")
	check[holder[uint64]](t, "9223372036854775807", "|", "-1")
	check[holder[*int32]](t, "NULL", "-5", "|", "2147483648")
	check[holder[float32]](t, "0.5", "NaN", "|", "0.1", "1e300", "NULL")
	check[holder[float64]](t, "0.1", "|", "NULL")
	check[holder[string]](t, "", "a", "|", "NULL")
	check[holder[bool]](t, "false", "|", "NULL")
	check[holder[[]byte]](t, "", "AP8=", "NULL")
	check[holder[time.Time]](t, "2026-03-04T05:06:07.123456789Z", "|", "NULL")
	check[holder[civil.Date]](t, "1969-12-31", "|", "NULL")
	check[holder[civil.Time]](t, "23:59:59.999999")
	check[holder[civil.DateTime]](t, "0001-01-01T00:00:01")
	check[holder[sql.NullInt16]](t, "NULL", "7", "|", "40000")
	check[holder[sql.Null[civil.Date]]](t, "NULL", "2026-03-04")
	check[holder[typemap.Patch[int64]]](t, "0", "|", "NULL")
	check[holder[typemap.Patch[*string]]](t, "a", "NULL")
	check[holder[netip.Addr]](t, "192.0.2.1", "|", "x.y", "0:0:0:0:0:0:0:1", "NULL")
	check[holder[json.RawMessage]](t, `{"n": 1.10}`, "NULL")
	check[holder[map[string]any]](t, `{"n":1.5}`, "NULL", "|", `{"n":9007199254740993}`, `[1]`)
	check[holder[line]](t, `{"sku":"a","rate":0.5}`, "|", `{"sku":"a","more":1}`, `{"rate":1}`, `{"sku":"a","rate":0.123456789}`, "NULL")
	check[holder[line]](t, `{"sku":"a","rate":null}`, "|", `{"sku":"a"}`, `{"sku":"a","rate":null,"fax":null}`)
	check[*holder[string]](t, "a")
	check[struct {
		V decimal.NullDecimal `land:",decimal(30,2)"`
	}](t, "1234567890123456789012345678.90", "NULL")
	check[struct {
		V uint64 `land:",decimal(38,1)"`
	}](t, "18446744073709551615", "|", "18446744073709551616", "1.5", "-1", "NULL")
	check[struct {
		V string `land:",date"`
	}](t, "2026-03-04")
	check[struct {
		V []line `land:",table"`
	}](t, `[{"sku":"a","rate":0.5},{"sku":"b"}]`, "[]", "NULL", "|", `[{"rate":1}]`, `[{"sku":"a","rate":0.1}]`)
	check[struct {
		V [2]int8 `land:",array"`
	}](t, "[1,2]", "|", "[1]", "[1,2,3]", "[1,300]", "NULL")
	check[struct {
		V map[string]any `land:",struct<a:int64>"`
	}](t, `{"a":1}`, "|", `{"a":9007199254740993}`)
}
