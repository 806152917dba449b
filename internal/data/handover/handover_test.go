package handover

import (
	"testing"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/typemap"
)

func TestBlocksPassOnlyWithNothingBetween(t *testing.T) {
	source := func(yield func(typemap.Row, error) bool) {
		out := OutputOf(yield)
		b := out.NewBlock(typemap.Schema{{Name: "a", Type: typemap.Type{Kind: typemap.Int64}, Required: true}})
		b.AddOrSetAside(typemap.Row{{}}, nil)
		out.Send(b)
	}
	var rows, blocks int
	load := Load{Context: t.Context(), TakeRow: func(typemap.Row, error) bool { rows++; return true }, TakeBlock: func(*block.Block) bool { blocks++; return true }}
	if source(load.Yield); rows != 0 || blocks != 1 {
		t.Errorf("directly: %d rows and %d blocks", rows, blocks)
	}
	if source(func(row typemap.Row, err error) bool { return err != nil || load.Yield(row, nil) }); rows != 1 || blocks != 1 {
		t.Errorf("through a loop: %d rows and %d blocks", rows, blocks)
	}
}
