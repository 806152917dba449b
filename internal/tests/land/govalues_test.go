package land_test

import (
	"bytes"
	"encoding/json"
	"math"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func TestAJSONNumberLandsAsEncodingJSONWritesIt(t *testing.T) {
	type inner struct {
		Plain   json.Number
		Pointer *json.Number
		Quoted  json.Number `json:",string"`
		Secret  string      `json:"-" land:"-"`
	}
	type row struct{ Doc any }
	wh := inMemory(t)
	table := must(land.NewTable[row](wh, "t", land.Options{Mode: merge.Replace{}}))
	for _, doc := range []any{
		map[string]any{"n": json.Number("5"), "list": []any{json.Number("9007199254740993"), "5"}},
		map[json.Number]json.Number{"1": "1.50"},
		[]json.Number{"1e3"},
		inner{Plain: "1", Pointer: new(json.Number("2")), Quoted: "3"},
		json.Number("7"),
	} {
		must(table.Load(t.Context(), land.Rows(row{doc}), nil))
		if got, want := queryText(t, wh, "SELECT doc::VARCHAR FROM t"), string(must(json.Marshal(doc))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if _, err := table.Load(t.Context(), land.Rows(row{[]json.Number{"five"}}), nil); err == nil {
		t.Error("a json.Number that is no number has landed")
	}
}

func TestANilValueThatMarshalsAsTextIsNULL(t *testing.T) {
	type row struct {
		ID      int64
		IP      net.IP
		Pointer *net.IP
		List    []net.IP `land:",array"`
		Zero    netip.Addr
	}
	wh, home := inMemory(t), net.ParseIP("10.0.0.1")
	rows := []row{{ID: 1, List: []net.IP{nil, home}}, {ID: 2, IP: home, Pointer: &home}}
	must(must(land.NewTable[row](wh, "t", land.Options{Mode: merge.Append{}})).Load(t.Context(), land.Rows(rows...), nil))
	got := queryText(t, wh, "SELECT string_agg([ip, pointer, list[1], list[2], '<' || zero || '>']::VARCHAR, ' ' ORDER BY id) FROM t")
	if want := "[NULL, NULL, NULL, 10.0.0.1, <>] [10.0.0.1, 10.0.0.1, NULL, NULL, <>]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	landtest.WantRows(t, wh, "t", rows...)
}

func TestAnUnexportedEmbeddedStructKeepsItsColumnsThoughItMarshalsAsText(t *testing.T) {
	type stamped struct {
		time.Time
		Author string
	}
	type line struct {
		stamped
		Quantity int64
	}
	type row struct {
		stamped
		ID int64
	}
	wh, stamp := inMemory(t), stamped{time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC), "Ann"}
	must(must(land.NewTable[row](wh, "t", land.Options{Mode: merge.Append{}})).Load(t.Context(), land.Rows(row{stamp, 1}), nil))
	if got := queryText(t, wh, `SELECT concat_ws('|', id, author, "time"::DATE) FROM t`); got != "1|Ann|2026-03-01" {
		t.Errorf("got %s", got)
	}

	// Inside a column the promoted method would stand for the whole struct.
	_, err := land.NewTable[struct{ Lines []line }](wh, "u", land.Options{Mode: merge.Append{}})
	if err == nil || !strings.Contains(err.Error(), "without its other fields") {
		t.Errorf("got %v", err)
	}
}

func TestABadMemberOfAParquetStructIsNamed(t *testing.T) {
	type member struct {
		At     int64     `parquet:"at,timestamp(millisecond)"`
		Scores []float64 `parquet:"scores,list"`
	}
	type row struct {
		Doc member `parquet:"doc"`
	}
	for want, doc := range map[string]member{
		`field "at": 10000-01-01T00:00:00Z is outside the years 1 to 9999`: {At: 253402300800_000},
		`field "scores": element 2: JSON has no number NaN`:                {Scores: []float64{1, math.NaN()}},
	} {
		var file bytes.Buffer
		must(0, parquet.Write(&file, []row{{doc}}))
		opts := land.Options{Mode: merge.Append{}, Schema: must(typemap.ParseSchema("doc:json"))}
		rows := source.Read(&file, nil, &source.Options{Format: source.Parquet})
		_, err := must(land.NewTable[typemap.Row](inMemory(t), "t", opts)).Load(t.Context(), rows, nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// account marshals itself, and shows its hidden field if it is careless.
type account struct {
	Careless bool
	Password string `land:"-"`
}

func (a account) MarshalJSON() ([]byte, error) {
	type plain account
	if !a.Careless {
		a.Password = ""
	}
	return json.Marshal(plain(a))
}

func TestAStructsOwnMethodNeitherShowsAHiddenFieldNorLosesOthers(t *testing.T) {
	type stamped struct {
		time.Time
		Author string
	}
	type row struct {
		Accounts []account
		Anything any
	}
	table := must(land.NewTable[row](inMemory(t), "t", land.Options{Mode: merge.Append{}}))
	must(table.Load(t.Context(), land.Rows(row{[]account{{Password: "hunter2"}}, map[string]any{"at": time.Unix(0, 0)}}), nil))
	for want, bad := range map[string]row{
		`tagged land:"-"`:          {Accounts: []account{{true, "hunter2"}}},
		"remove the tag":           {Anything: map[string]any{"a": account{true, "hunter2"}}},
		"without its other fields": {Anything: stamped{Author: "Ann"}},
	} {
		_, err := table.Load(t.Context(), land.Rows(bad), nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
