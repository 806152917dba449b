package land_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Each masked value, and the key, has this in it.
const secretWord = "SECRET"

func maskedSources() map[string]func() iter.Seq2[typemap.Row, error] {
	read := func(name, content string) func() iter.Seq2[typemap.Row, error] {
		return func() iter.Seq2[typemap.Row, error] {
			return source.Read(strings.NewReader(content), nil, &source.Options{Name: name})
		}
	}
	return map[string]func() iter.Seq2[typemap.Row, error]{
		"csv": read("a.csv", "id,email,ssn,n\n1,SECRET@a,SECRET1,1\nx,SECRET@b,SECRET2,2\n3,SECRET,c,SECRET3,3\n4,SECRET\"d,SECRET4,4\n5,SECRET\xff,SECRET5,5\n,SECRET@f,SECRET6,6\n"),
		"json": read("a.jsonl", `{"id":1,"email":"SECRET@a","ssn":{"a":"SECRET1"},"n":1}`+"\n"+`{"id":"x","email":"SECRET@b","ssn":"SECRET2"}`+"\n"+
			`{"id":3,"email":"SECRET@c","ssn":SECRET3}`+"\n"+`{"id":4,"email":"SECRET\ud800"}`+"\n"+`"SECRET5"`+"\n"+`{"id":6,"ssn":"SECRET6`),
		"no header": read("a.csv", "7,SECRET@a,SECRET1,1\n"),
		"maps": func() iter.Seq2[typemap.Row, error] {
			return source.Maps(func(yield func(map[string]any, error) bool) {
				_ = yield(map[string]any{"id": 1, "email": "SECRET@a", "ssn": "SECRET1"}, nil) && yield(map[string]any{"id": 2, "ssn": "SECRET\xff"}, nil) &&
					yield(nil, &typemap.RowError{Source: "SECRET3", Err: fmt.Errorf("cannot read %q", "SECRET3")})
			}, nil)
		},
	}
}

func TestAMaskedLoadLeavesNoClearByte(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	wh := must(duckdb.Open(t.Context(), filepath.Join(folder, "db"), nil))
	var told bytes.Buffer
	opts := land.Options{
		Mode: merge.Upsert{Key: []string{"id"}}, Audit: true, Logger: slog.New(slog.NewTextHandler(&told, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Columns: []land.Rule{land.Hash("email", []byte(secretWord+" key")), land.Drop("ssn")}, Contract: typemap.Contract{AddColumns: true},
	}
	var landed, rejected int64
	tell := func(res land.Result, err error) {
		landed, rejected = landed+res.Inserted+res.Updated+res.Duplicate, rejected+res.Rejected
		fmt.Fprintf(&told, "%+v %v %+v\n", res, err, opts.Columns)
		for _, bad := range res.Rejects {
			fmt.Fprintf(&told, "%+v\n", *bad)
		}
	}
	strict, lenient := &land.LoadOptions{}, &land.LoadOptions{Rejects: &land.RejectBudget{Rows: 9}}
	for name, schema := range map[string]string{"declared": "id:int64,email:string(20),ssn:int64,n:int64", "inferred": "id:int64"} {
		opts := opts
		if opts.Schema = must(typemap.ParseSchema(schema)); name == "inferred" {
			opts.Infer = new(land.Inference)
		}
		table := must(land.NewTable[typemap.Row](wh, name, opts))
		for _, rows := range maskedSources() {
			tell(table.Load(t.Context(), rows(), strict))
			tell(table.Load(t.Context(), rows(), lenient))
			tell(table.Stage(t.Context(), func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] { return rows() }, lenient))
		}
		// Compression could hide a value from a search of the bytes, so the staged files are read, before the erasure removes them.
		told.WriteString(queryText(t, wh, fmt.Sprintf("SELECT string_agg(t::VARCHAR) FROM read_parquet('%s/**/*.parquet', union_by_name = true) AS t", folder)))
		changes, err := land.Erase(t.Context(), land.Erasure{Columns: []string{"email"}, Values: typemap.Row{typemap.StringValue(secretWord + "@z")}}, table.Admin())
		fmt.Fprintln(&told, must(changes, err))
	}
	type person struct {
		ID         uint64 `land:"id"`
		Email, SSN string
	}
	tell(must(land.NewTable[person](wh, "people", opts)).Load(t.Context(), land.Rows(person{1, "SECRET@a", "SECRET1"}, person{1 << 63, "SECRET@b", "SECRET2"}, person{3, "SECRET\xff", ""}), lenient))
	if landed != 7 || rejected != 26 {
		t.Errorf("%d rows landed, and %d were rejected", landed, rejected)
	}

	for _, table := range strings.Fields(queryText(t, wh, "SELECT string_agg(table_name, ' ') FROM duckdb_tables()")) {
		told.WriteString(queryText(t, wh, "SELECT coalesce(string_agg(t::VARCHAR), '') FROM "+table+" AS t"))
	}
	must(0, wh.Close())
	must(0, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			told.Write(must(os.ReadFile(path)))
		}
		return err
	}))
	if at := bytes.Index(told.Bytes(), []byte(secretWord)); at >= 0 {
		t.Errorf("a clear value is left in: %q", told.Bytes()[max(at-200, 0):at+20])
	}
}

func TestAMaskedFieldFindsNoWayIn(t *testing.T) {
	type load struct {
		rules         []land.Rule
		file, content string
	}
	ssn, inUser := []land.Rule{land.Drop("ssn")}, []land.Rule{land.Drop("user.ssn")}
	for name, loads := range map[string][]load{
		"a file with no header": {{ssn, "a.csv", "name,ssn\nAnn,SECRET"}, {ssn, "a.csv", "Bob,SECRET\nCy,SECRET"}},
		"a forgotten rule":      {{ssn, "a.csv", "name,ssn\nAnn,SECRET"}, {nil, "a.csv", "name,ssn\nAnn,SECRET"}},
		"another case":          {{[]land.Rule{land.SnakeCase(), land.Drop("taxid"), land.Hash("EMAILADDRESS", []byte("k"))}, "a.jsonl", `{"n":1,"TaxID":"SECRET","emailAddress":"SECRET"}`}},
		"inside a text column":  {{inUser, "a.jsonl", `{"user":"anon"}`}, {inUser, "a.jsonl", `{"user":[{"ssn":"SECRET"}]}`}, {inUser, "a.csv", "user\n\"{\"\"ssn\"\":\"\"SECRET\"\"}\""}},
	} {
		wh, told := inMemory(t), ""
		for _, l := range loads {
			table := inferring(t, wh, "t", func(o *land.Options) { o.Columns, o.Infer.Flatten, o.Rejects.Rows = l.rules, true, 1 })
			res, err := table.Load(t.Context(), fileNamed(l.file, l.content, nil), nil)
			told += fmt.Sprint(res.Rejects, err)
		}
		if told += queryText(t, wh, "SELECT string_agg(t::VARCHAR) FROM t"); strings.Contains(told, secretWord) {
			t.Errorf("%s: %s", name, told)
		}
	}
}

func TestAnErasureFindsAPersonAndNoOther(t *testing.T) {
	wh := inMemory(t)
	opts := land.Options{Schema: must(typemap.ParseSchema("id:int64,name:string,n:int64")), Mode: merge.Append{}, Rejects: land.RejectBudget{Rows: 9}}
	table := must(land.NewTable[typemap.Row](wh, "t", opts))
	must(table.Load(t.Context(), fileNamed("a.csv", "id,name,n\n1,José,1\n2,José,x\n3,\"Smith, José\",x\n4,Josée,x", nil), nil))
	must(table.Load(t.Context(), fileNamed("a.jsonl", `{"name":"Jos\u00e9","n":"x"}`+"\n"+`{"name":"Bob","n":"José"}`, nil), nil))
	opts.Columns = []land.Rule{land.Hash("name", []byte("k"))}
	table = must(land.NewTable[typemap.Row](wh, "t", opts))
	must(table.Admin().Redefine(t.Context(), nil))
	must(table.Load(t.Context(), fileNamed("a.csv", "id,name\n5,José\n6,Bob", nil), nil))

	erasure := land.Erasure{Columns: []string{"name", "full_name"}, Values: typemap.Row{typemap.StringValue("José")}}
	if _, err := land.Erase(t.Context(), erasure, table.Admin()); err == nil {
		t.Error("a misspelt column passed")
	}
	erasure.Columns = erasure.Columns[:1]
	must(land.Erase(t.Context(), erasure, table.Admin()))
	if got := queryText(t, wh, "SELECT (SELECT list(id) FROM t)::VARCHAR || (SELECT list(position ORDER BY position) FROM t__rejects)::VARCHAR"); got != "[6][2, 3, 4]" {
		t.Errorf("the rows and rejects that are left are %s", got)
	}
}
