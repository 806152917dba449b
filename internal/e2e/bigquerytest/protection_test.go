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

func TestPolicyTagsNeedTheBookkeepingInAnotherDataset(t *testing.T) {
	f, opts := start(t), upsert()
	f.load(f.table("orders", opts), order{ID: 1})
	f.double.AddPolicyTag("core", "orders", "v")
	made := len(f.double.Created())
	_, err := f.table("orders", opts).Load(t.Context(), land.Rows(order{ID: 2}), nil)
	if err == nil || !strings.Contains(err.Error(), "Options.Bookkeeping") || len(f.double.Created()) > made {
		t.Fatalf("got %v, and the new tables %v", err, f.double.Created()[made:])
	}

	opts.Bookkeeping = "other"
	moved := f.table("orders", opts)
	must(moved.Admin().Redefine(t.Context(), nil))
	if res := f.load(moved, order{ID: 2}); res.Inserted != 1 {
		t.Errorf("inserted %d", res.Inserted)
	}
	for _, table := range f.double.Created()[made:] {
		if table.Schema != "other" {
			t.Errorf("%s was made beside the target", table.Name)
		}
	}
}
