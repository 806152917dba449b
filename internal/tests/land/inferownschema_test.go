package land_test

import (
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
)

func TestASourceWithASchemaIsInferredFromInAStreamAsInALoad(t *testing.T) {
	partial := must(typemap.ParseSchema("id:int64"))
	maps := func(yield func(map[string]any, error) bool) { yield(map[string]any{"id": 1, "note": "a"}, nil) }
	for _, every := range []time.Duration{0, time.Hour} {
		for _, rows := range []rowSource{
			source.Read(strings.NewReader("id,note\n1,a\n"), partial, &source.Options{Format: source.CSV}), source.Maps(maps, partial),
		} {
			wh := inMemory(t)
			table := inferring(t, wh, "t", func(o *land.Options) {
				o.Cursor.Column = "id"
				o.Checkpoint.Every = every
			})
			must(table.Load(t.Context(), rows, nil))
			wantText(t, wh, "SELECT id || note FROM t", "1a")
		}
	}
}
