package bigquerytest

import (
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

func TestATableThatLacksTheOptionsProtectionIsRefused(t *testing.T) {
	f, opts := start(t), upsert()
	warehouse := open(t, f.opts)
	must(must(land.NewTable[order](warehouse, "core.orders", opts)).Load(t.Context(), land.Rows(order{ID: 1}), nil))
	for option, asked := range map[string]merge.TableOptions{
		"EncryptionKey":   {EncryptionKey: "projects/p/locations/eu/keyRings/r/cryptoKeys/k"},
		"PartitionExpiry": {PartitionExpiry: 36 * time.Hour},
	} {
		opts.Table = asked
		_, err := must(land.NewTable[order](warehouse, "core.orders", opts)).Load(t.Context(), land.Rows(order{ID: 2}), nil)
		if err == nil || !strings.Contains(err.Error(), option) {
			t.Errorf("%s: got %v", option, err)
		}
	}
}
