package land_test

import (
	"fmt"
	"iter"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
)

// throughOneName writes each page over the one before, with the same time.
func throughOneName(pages ...string) iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) {
		folder := fstest.MapFS{}
		for _, page := range pages {
			folder["page.csv"] = &fstest.MapFile{Data: []byte(page), ModTime: time.Unix(1, 0)}
			source.File(folder, "page.csv", nil, nil)(yield)
		}
	}
}

func TestPagesThroughOneFileNameStayApart(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	must(inferring(t, wh, "small", nil).Load(t.Context(), throughOneName("id\n1", "id\n2", "id\n30"), nil))
	if got := queryText(t, wh, "SELECT string_agg(id::VARCHAR, ' ' ORDER BY id) FROM small"); got != "1 2 30" {
		t.Errorf("got the rows %s", got)
	}

	large := "id,text\n" + strings.Repeat("0,"+strings.Repeat("x", 4000)+"\n", 300)
	table := inferring(t, wh, "large", nil)
	if _, err := table.Load(t.Context(), throughOneName(large+"1,a", large+"2,a"), nil); !strings.Contains(fmt.Sprint(err), "the file changed") {
		t.Errorf("a large page that was written over gave %v", err)
	}
	if res := must(table.Load(t.Context(), throughOneName(large+"1,a"), nil)); res.Inserted != 301 {
		t.Errorf("a large page gave %+v", res.Counts)
	}
	copied := source.Read(strings.NewReader(large+"2,a"), nil, &source.Options{Format: source.CSV})
	if res := must(table.Load(t.Context(), copied, nil)); res.Inserted != 301 {
		t.Errorf("a large page that was copied gave %+v", res.Counts)
	}
}

func waysToGivePages() map[string]func(iter.Seq2[typemap.Row, error]) iter.Seq2[typemap.Row, error] {
	return map[string]func(iter.Seq2[typemap.Row, error]) iter.Seq2[typemap.Row, error]{
		"whole":          func(rows iter.Seq2[typemap.Row, error]) iter.Seq2[typemap.Row, error] { return rows },
		"through a loop": rowByRow,
	}
}

func TestABadRowOfALaterPageNamesItsFile(t *testing.T) {
	t.Parallel()
	for name, wrap := range waysToGivePages() {
		pages := func(yield func(typemap.Row, error) bool) {
			for i := range 70 {
				wrap(fileNamed(fmt.Sprintf("%d.csv", i), map[bool]string{false: "id,n\n1,2", true: "id,n\n1,2,3"}[i == 67], nil))(yield)
			}
		}
		res := must(inferring(t, inMemory(t), "t", func(o *land.Options) { o.Rejects.Rows = 1 }).Load(t.Context(), pages, nil))
		if res.Inserted != 69 || len(res.Rejects) != 1 || res.Rejects[0].File != "67.csv" {
			t.Errorf("%s: got %+v and %v", name, res.Counts, res.Rejects)
		}
	}
}

func memoryNow() (stats runtime.MemStats) {
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return stats
}

// keptBySurvey returns the bytes that inference holds once it has been given some rows.
func keptBySurvey(t *testing.T, rows iter.Seq2[typemap.Row, error], opts land.Options) (typemap.Schema, int64) {
	t.Helper()
	var kept int64
	schema := must(land.InferSchema(t.Context(), func(yield func(typemap.Row, error) bool) {
		before := memoryNow().HeapAlloc
		rows(yield)
		kept = int64(memoryNow().HeapAlloc) - int64(before)
	}, opts))
	return schema, kept
}

func TestInferenceKeepsNothingForEachPage(t *testing.T) {
	for name, wrap := range waysToGivePages() {
		const pages = 3000
		_, kept := keptBySurvey(t, func(yield func(typemap.Row, error) bool) {
			for i := range pages {
				wrap(source.Read(strings.NewReader("id\n1"), nil, &source.Options{Name: fmt.Sprint(i, ".csv")}))(yield)
			}
		}, land.Options{})
		if kept > pages*200 { // the first entries of the journal are in memory
			t.Errorf("%s: %d pages keep %d bytes", name, pages, kept)
		}
	}
}

func TestListsKeyedByIDTakeLittleMemory(t *testing.T) {
	var text strings.Builder
	for outer := range 200 {
		fmt.Fprintf(&text, `{"tags":["a"],"by":[{"k%d":[{"first":1`, outer)
		for inner := range 400 {
			fmt.Fprintf(&text, `,"k%d":1`, inner)
		}
		text.WriteString("}]}]}\n")
	}
	schema, kept := keptBySurvey(t, fileNamed("a.jsonl", text.String(), nil), land.Options{Infer: &land.Inference{Lists: typemap.Array}})
	if got := must(schema.Text()); got != "tags:array<string>,by:json" || kept > 6<<20 {
		t.Errorf("got %.80s, and %d bytes were kept", got, kept)
	}
}

func TestALongNameIsNotRepeatedForEachMember(t *testing.T) {
	record := `{"` + strings.Repeat("k", 100_000) + `":{"a":1` + strings.Repeat(`,"b":1`, 2000) + "}}"
	before := memoryNow().TotalAlloc
	_, err := land.InferSchema(t.Context(), fileNamed("a.jsonl", record, nil), land.Options{Infer: &land.Inference{Flatten: true}})
	if spent := memoryNow().TotalAlloc - before; spent > 20<<20 {
		t.Errorf("one record of %d bytes took %d, and gave %.100v", len(record), spent, err)
	}
}
