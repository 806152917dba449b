package land_test

import (
	"encoding/json"
	"net"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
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
