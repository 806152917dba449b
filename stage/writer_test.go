package stage_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"io/fs"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func blobWriter(t *testing.T, store stage.Store, attempt string, partSize int64) *stage.Writer {
	return must(stage.NewWriter(t.Context(), store, stage.Options{
		Table: "db.t", LoadID: "one", Attempt: attempt, Limits: stage.Limits{PartSize: partSize},
		Schema: must(typemap.ParseSchema("n:int64!,blob:bytes")),
	}))
}

// writeBlobs writes rows of 10 KB that do not compress.
func writeBlobs(w *stage.Writer, rows int) error {
	random, blob := rand.NewChaCha8([32]byte{}), make([]byte, 10_000)
	for n := range rows {
		must(random.Read(blob))
		if err := w.Write(typemap.Row{typemap.Int64Value(int64(n)), typemap.BytesValue(blob)}); err != nil {
			return err
		}
	}
	return nil
}

func stageBlobs(t *testing.T, store stage.Store, attempt string, rows int, partSize int64) *stage.Manifest {
	t.Helper()
	w := blobWriter(t, store, attempt, partSize)
	if err := writeBlobs(w, rows); err != nil {
		t.Fatal(err)
	}
	return must(w.Finish(nil))
}

func TestPartsAreBoundedAndListed(t *testing.T) {
	const partSize = 1 << 20
	store := new(stage.Memory)
	m := stageBlobs(t, store, "a", 1000, partSize)
	if m.Rows != 1000 || len(m.Parts) < 10 || len(m.Parts) > 13 || m.Parts[1].Name != "db.t/load_id=one/a/part-00001.parquet" {
		t.Fatalf("manifest %+v", m)
	}
	for _, part := range m.Parts {
		data := must(store.Get(t.Context(), part.Name))
		if err := part.Verify(data); err != nil || part.Size > partSize+partSize/20 {
			t.Errorf("part %+v: %v", part, err)
		}
		data[len(data)/2]++
		if err := part.Verify(data); !errors.Is(err, stage.ErrCorrupt) {
			t.Errorf("a changed byte gave %v", err)
		}
	}
}

// hookedStore replaces Put.
type hookedStore struct {
	stage.Memory
	put func(ctx context.Context, name string, data []byte) error
}

func (s *hookedStore) Put(ctx context.Context, name string, data []byte) error {
	return s.put(ctx, name, data)
}

func TestMemoryIsFlat(t *testing.T) {
	const partSize = 16 << 20
	peakHeap := func(rows int) (peak uint64) {
		var mu sync.Mutex
		stageBlobs(t, &hookedStore{put: func(_ context.Context, _ string, data []byte) error {
			mu.Lock()
			defer mu.Unlock()
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			peak = max(peak, stats.HeapAlloc)
			runtime.KeepAlive(data)
			return nil
		}}, "a", rows, partSize)
		return peak
	}
	// The rows are 200 and 400 MB. How far uploads lag varies by a part or two.
	if once, twice := peakHeap(20_000), peakHeap(40_000); twice > once+3*partSize || twice > 8*partSize {
		t.Errorf("live heap peaked at %d MiB, and at %d MiB for twice the rows", once>>20, twice>>20)
	}
}

func TestHugeRowsAreNotQueued(t *testing.T) {
	const rowBytes = 10 << 20
	noise, peak := make([]byte, rowBytes/4*3), uint64(0)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	row := typemap.Row{typemap.StringValue(base64.StdEncoding.EncodeToString(noise))}
	store := &hookedStore{put: func(context.Context, string, []byte) error { return nil }}
	w := must(stage.NewWriter(t.Context(), store, stage.Options{Table: "t", Schema: must(typemap.ParseSchema("text:string"))}))
	for range 20 {
		var stats runtime.MemStats
		must(0, w.Write(row))
		runtime.GC()
		runtime.ReadMemStats(&stats)
		peak = max(peak, stats.HeapAlloc)
	}
	if t.Logf("live heap peaked at %d MiB", peak>>20); must(w.Finish(nil)).Rows != 20 || peak > 15*rowBytes {
		t.Fail()
	}
}

func TestFailedUploadLeavesNothing(t *testing.T) {
	full := errors.New("disk full")
	for _, failing := range []string{"part-00001.parquet", "manifest.json"} {
		store := &hookedStore{}
		store.put = func(ctx context.Context, name string, data []byte) error {
			err := store.Memory.Put(ctx, name, data)
			if strings.HasSuffix(name, failing) {
				return full
			}
			return err
		}
		w := blobWriter(t, store, "a", 1<<20)
		err := writeBlobs(w, 1000)
		if err == nil {
			_, err = w.Finish(nil)
		}
		if !errors.Is(err, full) {
			t.Errorf("%s: got %v", failing, err)
		}
		if err := w.Abort(t.Context()); err != nil || len(must(store.List(t.Context(), ""))) > 0 {
			t.Errorf("%s: Abort gave %v, or left files", failing, err)
		}
	}
}

func TestFind(t *testing.T) {
	ctx, store := t.Context(), new(stage.Memory)
	if _, err := stage.Find(ctx, store, "db.t", "one"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with no manifest: %v", err)
	}
	stageBlobs(t, store, "a", 300, 1<<20)
	latest := stageBlobs(t, store, "b", 2, 1<<20)
	if err := store.Put(ctx, "db.t/load_id=one/c/part-00000.parquet", []byte("unfinished")); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(latest, must(stage.Find(ctx, store, "db.t", "one"))); diff != "" {
		t.Error(diff)
	}
	if err := store.Delete(ctx, []string{latest.Parts[0].Name}); err != nil {
		t.Fatal(err)
	}
	if _, err := stage.Find(ctx, store, "db.t", "one"); !errors.Is(err, stage.ErrCorrupt) {
		t.Errorf("with a part missing: %v", err)
	}
}

func TestFindRefusesAlteredManifests(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{`"format": 3`, `"format": 4`, "upgrade"},
		{`"format": 3,`, ``, "no format"},
		{`"rows": 2`, `"rows": 3`, "not 3"},
		{`a/part-00000`, `b/part-00000`, "is named"},
		{`"parts"`, `parts`, "damaged"},
	} {
		ctx, store := t.Context(), new(stage.Memory)
		name := stageBlobs(t, store, "a", 2, 0).Folder() + "manifest.json"
		altered := bytes.Replace(must(store.Get(ctx, name)), []byte(test.old), []byte(test.new), 1)
		if err := errors.Join(store.Delete(ctx, []string{name}), store.Put(ctx, name, altered)); err != nil {
			t.Fatal(err)
		}
		if _, err := stage.Find(ctx, store, "db.t", "one"); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.new, err, test.want)
		}
	}
}
