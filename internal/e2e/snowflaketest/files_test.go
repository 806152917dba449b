package snowflaketest

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/land/snowflake"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// drop is a table, and a folder of the stage where others put files for it.
type drop struct {
	*fixture
	name string
}

func newDrop(f *fixture, files map[string]string) drop {
	d := drop{f, f.scratch()}
	directly(f.T, f.opts, func(s driver.Session) {
		for name, content := range files {
			must(0, s.Store().Put(f.Context(), d.name+"/"+name, []byte(content)))
		}
	})
	return d
}

func (d drop) land(files snowflake.Files) ([]land.Result, error) {
	wh, schema := open(d.T, d.opts), must(typemap.ParseSchema("id:int64,note:string,amount:decimal(6,2)"))
	if files.Stage == "" {
		files.Stage = d.opts.Stage + "/" + d.name
	}
	return wh.LandFiles(d.Context(), must(land.NewTable[typemap.Row](wh, d.name, land.Options{Schema: schema, Mode: merge.Append{}})), files)
}

func (d drop) wantRows(want ...string) {
	d.Helper()
	d.want("SELECT id::VARCHAR || ' ' || COALESCE(note, 'NULL') || ' ' || COALESCE(amount::VARCHAR, 'NULL') FROM "+d.name+" ORDER BY id", want...)
}

func TestStagedFilesLandOnce(t *testing.T) {
	d := newDrop(start(t), map[string]string{
		"a.csv":     "Note;ID;amount\r\n\"x;\"\"y\";1;1.50\r\n\r\nend\\;2;n/a\r\n",
		"b/b.csv":   "id;note;amount\n3;\"\";3\n",
		"notes.txt": "not a table",
	})
	files := snowflake.Files{Format: source.CSV, Delimiter: ';', Header: true, Nulls: []string{"n/a"}, Match: regexp.MustCompile(`\.csv$`)}
	for _, again := range []bool{false, true} {
		if results := must(d.land(files)); len(results) != 2 || results[0].Replayed() != again || results[0].Inserted != 2 {
			t.Errorf("got %+v", results)
		}
	}
	d.wantRows(`1 x;"y 1.50`, `2 end\ NULL`, "3  3.00")
}

func TestStagedJSON(t *testing.T) {
	d := newDrop(start(t), map[string]string{"a.json": `[{"id":1,"amount":1.25},{"id":2,"note":""}]`, "b.json": `{"id":3}` + "\n" + `{"id":4,"note":"d"}`})
	must(d.land(snowflake.Files{Format: source.JSON}))
	d.wantRows("1 NULL 1.25", "2  NULL", "3 NULL NULL", "4 d NULL")
}

func TestColumnCountMismatch(t *testing.T) {
	d := newDrop(start(t), map[string]string{"a.csv": "1,a\n2,b,2,more\n"})
	if _, err := d.land(snowflake.Files{Format: source.CSV}); err == nil || !strings.Contains(err.Error(), "a.csv") {
		t.Errorf("got %v, want the file refused", err)
	}
	must(d.land(snowflake.Files{Format: source.CSV, AllowColumnCountMismatch: true}))
	d.wantRows("1 a NULL", "2 b 2.00")
}

func TestFilesInAnExternalStage(t *testing.T) {
	d := newDrop(start(t), nil)
	d.double.AddExternalStage("DROPS", "s3://partner/out", func(_, _ string) ([]byte, error) { return []byte("1,a,1\n"), nil }, "daily/a.csv")
	must(d.land(snowflake.Files{Stage: "drops/daily", Format: source.CSV}))
	d.wantRows("1 a 1.00")
}

func TestRefusedRows(t *testing.T) { checkRefusedRows(start(t)) }

func checkRefusedRows(f *fixture) {
	d := newDrop(f, map[string]string{"a.csv": "id,note,amount\n1,\"two\nlines\",1\n2,short\n\n3,rounded,1.005\n4,d,4\n"})
	results := must(d.land(snowflake.Files{Format: source.CSV, Header: true, ContinueOnError: true}))
	var got []string
	for _, bad := range results[0].Rejects {
		got = append(got, fmt.Sprintf("%s:%d %s", bad.File, bad.Line, bad.Column))
	}
	if strings.Join(got, "|") != "a.csv:4 |a.csv:6 amount" || !strings.Contains(results[0].Rejects[0].Err.Error(), "column") {
		f.Errorf("rejects = %q", results[0].Rejects)
	}
	d.wantRows("1 two\nlines 1.00", "4 d 4.00")
	f.want("SELECT line::VARCHAR FROM "+d.name+"__rejects ORDER BY line", "4", "6")
}
