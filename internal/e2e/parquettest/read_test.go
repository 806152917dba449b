package parquettest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/landfall/landfall/internal/data/jsonform"
	"github.com/landfall/landfall/internal/data/parquetread"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
)

// sampleFolder has parquet-go's test files, most of them from apache/parquet-testing.
func sampleFolder(t *testing.T) string {
	return strings.TrimSpace(string(must(exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/parquet-go/parquet-go").Output()))) + "/testdata"
}

// ownRows reads values in the file's own types. A nested one is JSON.
func ownRows(data []byte) (rows []typemap.Row, _ error) {
	f, err := parquetread.Open(bytes.NewReader(data), int64(len(data)))
	for err == nil {
		var count int
		count, err = f.Next()
		for n := range count {
			var row typemap.Row
			for _, field := range f.Fields {
				field.ReadAs(typemap.DateTime)
				if v := field.Value(n); field.Nested() && !v.IsNull() {
					row = append(row, typemap.JSONValue(string(jsonform.AppendValue(nil, v))))
				} else {
					row = append(row, v)
				}
			}
			rows = append(rows, row)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows, err
}

// agree compares decoded JSON, in which pyarrow's scalars are all strings.
func agree(ours, theirs any) bool {
	switch ours := ours.(type) {
	case nil:
		return theirs == nil
	case []any:
		list, ok := theirs.([]any)
		for i := 0; ok && i < min(len(ours), len(list)); i++ {
			ok = agree(ours[i], list[i])
		}
		return ok && len(list) == len(ours)
	case map[string]any:
		members, ok := theirs.(map[string]any)
		for name, value := range ours {
			_, has := members[name]
			ok = ok && has && agree(value, members[name])
		}
		return ok && len(members) == len(ours)
	}
	a, b := fmt.Sprint(ours), fmt.Sprint(theirs)
	if _, isNumber := ours.(json.Number); isNumber && strings.ContainsAny(b, ".en") {
		return fmt.Sprint(strconv.ParseFloat(a, 64)) == fmt.Sprint(strconv.ParseFloat(b, 64))
	}
	for _, kind := range []typemap.Kind{typemap.Timestamp, typemap.Time} {
		if first, err := (typemap.Type{Kind: kind}).Parse(a); err == nil {
			second, _ := typemap.Type{Kind: kind}.Parse(b)
			return first.Int64() == second.Int64()
		}
	}
	return a == b
}

func decoded(v typemap.Value) (value any) {
	switch v.Kind() {
	case 0:
		return nil
	case typemap.Float64:
		return json.Number(v.String())
	case typemap.JSON:
		decoder := json.NewDecoder(strings.NewReader(v.Text()))
		decoder.UseNumber()
		must(0, decoder.Decode(&value))
		return value
	}
	return v.String()
}

func TestFilesReadAsInPyarrow(t *testing.T) {
	written := t.TempDir()
	must(pyarrow(t, "write", written))
	compared, paths := 0, append(must(filepath.Glob(sampleFolder(t)+"/*.parquet")), must(filepath.Glob(written+"/*"))...)
	for i, want := range pyarrowRows(t, paths...) {
		name := filepath.Base(paths[i])
		got, err := ownRows(must(os.ReadFile(paths[i])))
		if want == nil {
			t.Logf("%s: pyarrow fails, and we read %d rows with the error %v", name, len(got), err)
			continue
		}
		if err != nil || len(got) != len(want) {
			t.Errorf("%s: got %d rows and %v, want %d", name, len(got), err, len(want))
			continue
		}
		compared++
		for n := 0; n < len(got) && !t.Failed(); n++ {
			for i, v := range got[n] {
				if !agree(decoded(v), want[n][i]) {
					t.Errorf("%s, row %d, column %d: got %s, want %v", name, n, i, v, want[n][i])
				}
			}
		}
	}
	if t.Logf("%d files agree", compared); compared < 55 {
		t.Error("too few files were compared")
	}
}

func spell(data []byte, columns string) (cells string) {
	for row, err := range source.Read(bytes.NewReader(data), must(typemap.ParseSchema(columns)), &source.Options{Format: source.Parquet}) {
		if _, bad := errors.AsType[*typemap.RowError](err); bad {
			cells += "[bad]"
		} else if err != nil {
			cells += err.Error()
		} else {
			cells += fmt.Sprint(row)
		}
	}
	return cells
}

func TestValuesAreExactOrRefused(t *testing.T) {
	dir := t.TempDir()
	must(pyarrow(t, "write", dir))
	content := func(name string) []byte { return must(os.ReadFile(dir + "/" + name + ".parquet")) }
	for _, c := range [][2]string{
		{spell(content("double"), "x:int64"), "[1152921504606846976][bad][bad]"},
		{spell(content("half"), "x:float64"), "[1][-2.5][5.960464477539063e-08][65504][+Inf][NaN][-0][NULL]"},
		{spell(content("empty"), "x:float64"), "[NULL][NULL]"},
		{spell(content("int96"), "x:datetime"), "[1500-01-02T03:04:05.000006]"},
		{spell(content("int96"), "x:timestamp"), "[1500-01-02T03:04:05.000006Z]"},
		{spell(content("pages1"), "x:json")[:54], `[NULL][{"tags":[["é"]],"prices":{"0":-1.00}}][{"tags"`},
		{spell(bytes.Replace(content("checked"), []byte("paid"), []byte("pail"), 1), "x:string"), `column "x": the file is damaged: a page does not match its checksum`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

// The older lists put the element in the repeated node itself.
func TestOlderLists(t *testing.T) {
	for want, c := range map[string]struct {
		entry            string
		group            bool
		repeats, defined []int16
	}{
		"[[1,2]][[]][[3]]":                   {"element", false, []int16{0, 1, 0, 0}, []int16{1, 1, 0, 1}},
		`[[{"n":1},{"n":2}]][[]][[{"n":3}]]`: {"array", true, []int16{0, 1, 0, 0}, []int16{1, 1, 0, 1}},
		`[[{"n":1}]][[{"n":2},{"n":3}]]`:     {"x_tuple", true, []int16{0, 0, 1}, []int16{1, 1, 1}},
		"[[1]][[2,3]]":                       {"bag", true, []int16{0, 0, 1}, []int16{1, 1, 1}},
	} {
		var out bytes.Buffer
		w := file.NewParquetWriter(&out, listSchema(c.entry, c.group))
		column := must(must(w.AppendRowGroupChecked()).NextColumn()).(*file.Int32ColumnChunkWriter)
		must(column.WriteBatch([]int32{1, 2, 3}, c.defined, c.repeats))
		must(0, w.Close())
		if got := spell(out.Bytes(), "x:json"); got != want {
			t.Errorf("%s: got %s, want %s", c.entry, got, want)
		}
	}
}

func listSchema(entry string, group bool) *schema.GroupNode {
	var repeated schema.Node = schema.NewInt32Node(entry, parquet.Repetitions.Repeated, -1)
	if group {
		repeated = must(schema.NewGroupNode(entry, parquet.Repetitions.Repeated, schema.FieldList{schema.NewInt32Node("n", parquet.Repetitions.Required, -1)}, -1))
	}
	list := must(schema.NewGroupNodeConverted("x", parquet.Repetitions.Required, schema.FieldList{repeated}, schema.ConvertedTypes.List, -1))
	return must(schema.NewGroupNode("root", parquet.Repetitions.Required, schema.FieldList{list}, -1))
}

func TestDamagedFilesEndWithNoPanic(t *testing.T) {
	folder, random, refused := sampleFolder(t), rand.New(rand.NewPCG(1, 2)), 0
	for _, path := range must(filepath.Glob(folder + "/malformed/*")) {
		if _, err := ownRows(must(os.ReadFile(path))); err == nil {
			t.Errorf("%s was read", filepath.Base(path))
		}
	}
	for _, name := range []string{"alltypes_dictionary", "datapage_v2.snappy", "nullable.impala", "delta_encoding_optional_column", "fixed_length_decimal"} {
		whole := must(os.ReadFile(folder + "/" + name + ".parquet"))
		for range 1000 {
			data := bytes.Clone(whole)
			data[random.IntN(len(data))] = byte(random.Uint32())
			if _, err := ownRows(data); err != nil {
				refused++
			}
		}
	}
	if refused < 500 {
		t.Errorf("only %d were refused", refused)
	}
}
