package storytest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

const printRows = `
import sys, pyarrow.parquet
for path in sys.argv[1:]:
    for row in pyarrow.parquet.ParquetFile(path).read().to_pylist():
        print(*row.values())`

// There are enough rows for many pages, by both Snappy encoders, in several parts.
func TestPyarrowReadsALargeLoadExactly(t *testing.T) {
	store, schema := stage.Dir(t.TempDir()), must(typemap.ParseSchema("id:int64,hash:string,note:string"))
	w := must(stage.NewWriter(t.Context(), store, stage.Options{Table: "t", Schema: schema, Limits: stage.Limits{PartSize: 4 << 20}}))
	var want strings.Builder
	for id := range int64(150_000) {
		hash, note := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, id))), fmt.Sprintf("parcel %d is at door %d", id, id%97)
		must(0, w.Write(typemap.Row{typemap.Int64Value(id), typemap.StringValue(hash), typemap.StringValue(note)}))
		fmt.Fprintln(&want, id, hash, note)
	}
	args := []string{"-c", printRows}
	parts := must(w.Finish(nil)).Parts
	for _, part := range parts {
		args = append(args, store.Path(part.Name))
	}
	got := string(must(exec.CommandContext(t.Context(), os.Getenv("LANDFALL_PYTHON"), args...).Output()))
	if got != want.String() || len(parts) < 2 {
		t.Errorf("%d parts gave %d bytes of text, which differ from the %d written", len(parts), len(got), want.Len())
	}
}
