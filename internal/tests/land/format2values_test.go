package land_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/big"
	"net"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

type visitHost[IP any] struct{ IP IP }

type visit[IP any] struct {
	Day   int64
	Doc   map[string]any
	IP    IP
	Hosts []visitHost[IP] `land:",array"`
}

func TestRowsThatFormat2HashedWithOtherValuesAreStillFound(t *testing.T) {
	each(t, map[string]string{
		"format 2": "UPDATE t__ledger SET format = 2",
		"format 1": "UPDATE t__ledger SET format = 1, since = NULL, state = json_merge_patch(state, '{\"verified\":null}') WHERE slot = 0",
	}, func(t *testing.T, downgrade string) {
		wh, opts := inMemory(t), land.Options{Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "day"}}
		stored := visit[string]{Day: 1, Doc: map[string]any{"n": "5"}, Hosts: []visitHost[string]{{}}}
		must(must(land.NewTable[visit[string]](wh, "t", opts)).Load(t.Context(), land.Rows(stored), nil))
		must(wh.DB().ExecContext(t.Context(), downgrade))

		table := must(land.NewTable[visit[net.IP]](wh, "t", opts))
		again := visit[net.IP]{Day: 1, Doc: map[string]any{"n": json.Number("5")}, Hosts: []visitHost[net.IP]{{}}}
		for range 2 { // the first raises the ledger's format
			if got := must(table.Load(t.Context(), land.Rows(again), nil)); got.Duplicate != 1 {
				t.Fatalf("got %+v, want a duplicate", got.Counts)
			}
		}
	})
}

func TestANewTableHashesTheValuesOfToday(t *testing.T) {
	wh, opts := inMemory(t), land.Options{Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "day"}}
	table := must(land.NewTable[visit[net.IP]](wh, "t", opts))
	for range 2 {
		must(table.Load(t.Context(), land.Rows(visit[net.IP]{Day: 1, Doc: map[string]any{"n": json.Number("5")}}), nil))
	}
	wantText(t, wh, "SELECT string_agg(doc::VARCHAR || COALESCE(ip, ' NULL')) FROM t", `{"n":5} NULL`)
}

func downgradeToFormat2(t *testing.T, wh *duckdb.Warehouse) {
	t.Helper()
	must(wh.DB().ExecContext(t.Context(), "UPDATE t__ledger SET format = 2"))
}

func TestMapsThatFormat2HashedWithOtherValuesAreStillFound(t *testing.T) {
	schema := typemap.Schema{{Name: "day", Type: typemap.Type{Kind: typemap.Int64}}, {Name: "doc", Type: typemap.Type{Kind: typemap.JSON}}}
	type rows = iter.Seq2[typemap.Row, error]
	type maps = iter.Seq2[map[string]any, error]
	loop := func(in rows) rows {
		return func(yield func(typemap.Row, error) bool) {
			for row, err := range in {
				if !yield(row, err) {
					return
				}
			}
		}
	}
	ways := map[string]func(*land.Table[typemap.Row], maps) rows{
		"direct":              func(_ *land.Table[typemap.Row], m maps) rows { return source.Maps(m, nil) },
		"loop":                func(_ *land.Table[typemap.Row], m maps) rows { return loop(source.Maps(m, nil)) },
		"bound loop":          func(t *land.Table[typemap.Row], m maps) rows { return loop(t.Bind(source.Maps(m, nil))) },
		"own schema":          func(_ *land.Table[typemap.Row], m maps) rows { return source.Maps(m, schema) },
		"own schema and loop": func(_ *land.Table[typemap.Row], m maps) rows { return loop(source.Maps(m, schema)) },
	}
	for name, way := range ways {
		for _, infers := range []bool{false, true} {
			if infers && name == "own schema and loop" { // its rows have no names
				continue
			}
			t.Run(fmt.Sprint(name, " infers ", infers), func(t *testing.T) {
				opts := land.Options{Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "day"}, Schema: schema}
				if infers {
					opts.Schema, opts.Infer = nil, &land.Inference{}
				}
				today := land.Rows(map[string]any{"day": 1, "doc": map[string]any{"n": []json.Number{"5"}, "big": *big.NewInt(7)}})

				wh := inMemory(t)
				table := must(land.NewTable[typemap.Row](wh, "t", opts))
				stored := land.Rows(map[string]any{"day": 1, "doc": map[string]any{"n": []string{"5"}, "big": map[string]any{}}})
				must(table.Load(t.Context(), way(table, stored), nil))
				downgradeToFormat2(t, wh)
				for range 2 {
					if got := must(table.Load(t.Context(), way(table, today), nil)); got.Duplicate != 1 {
						t.Fatalf("got %+v, want a duplicate", got.Counts)
					}
				}

				fresh := must(land.NewTable[typemap.Row](wh, "fresh", opts))
				must(fresh.Load(t.Context(), way(fresh, today), nil))
				wantText(t, wh, "SELECT doc::VARCHAR FROM fresh", `{"big":7,"n":[5]}`)
			})
		}
	}
}

func TestAStructThatFormat2WouldAlterIsNotReadFromAFile(t *testing.T) {
	type hit struct {
		Day int64
		IP  net.IP
	}
	wh := inMemory(t)
	table := must(land.NewTable[hit](wh, "t", land.Options{Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "day"}}))
	must(table.Load(t.Context(), table.Read(strings.NewReader(`{"day":1,"ip":null}`), &source.Options{Format: source.JSON}), nil))
	downgradeToFormat2(t, wh)

	_, err := table.Load(t.Context(), func(yield func(hit, error) bool) {
		for row, err := range table.Read(strings.NewReader(`{"day":1,"ip":null}`), &source.Options{Format: source.JSON}) {
			if !yield(row, err) {
				return
			}
		}
	}, nil)
	if bad, ok := errors.AsType[*typemap.RowError](err); !ok || bad.Column != "IP" {
		t.Errorf("got %v, want a bad row", err)
	}
	wantText(t, wh, "SELECT count(*)::VARCHAR FROM t", "1")
}

func TestAListOfEmptyListsThatFormat2LeftOutIsStillFound(t *testing.T) {
	each(t, map[string]string{"format 2": "1", "format 3": "2"}, func(t *testing.T, rows string) {
		wh := inMemory(t)
		opts := land.Options{Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "day"}, Infer: &land.Inference{Lists: typemap.Array}}
		opts.Contract.AddColumns = true
		table := must(land.NewTable[typemap.Row](wh, "t", opts))
		must(table.Load(t.Context(), fileNamed("a.jsonl", `{"day":1,"at":[]}`, nil), nil)) // format 2 stored the same for [[]]
		if rows == "1" {
			downgradeToFormat2(t, wh)
		}
		must(table.Load(t.Context(), fileNamed("b.jsonl", `{"day":1,"at":[[]]}`, nil), nil))
		wantText(t, wh, "SELECT count(*)::VARCHAR FROM t", rows)
	})
}
