package cli_test

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/cli"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

type item struct {
	SKU string `land:"sku"`
}

type payment struct {
	ID     int64           `land:"id"`
	At     time.Time       `land:"at"`
	Amount string          `land:"amount,decimal(5,2)"`
	Note   *string         `land:"note"`
	Empty  string          `land:"empty"`
	Doc    json.RawMessage `land:"doc"`
	Blob   []byte          `land:"blob"`
	Ratio  float64         `land:"ratio"`
	Items  []item          `land:"items,table"`
}

func paid(id int64, amount string) payment {
	return payment{
		ID: id, At: time.Date(2026, 1, 1, 0, 0, int(id), 1000, time.UTC), Amount: amount,
		Doc: json.RawMessage(`{"a":["x\"y",1]}`), Blob: []byte{0, 255}, Ratio: 0.1, Items: []item{{"tea"}},
	}
}

func mount[T any](p *program, opts land.Options, rows func() iter.Seq2[T, error]) *land.Table[T] {
	opts.Rejects.Rows = 5
	table := must(land.NewTable[T](p.wh, "payments", opts))
	p.opts.Tables = []cli.Entry{cli.Table[T]{Table: table, FileOptions: &source.Options{}, Extract: func(context.Context, watermark.Mark) iter.Seq2[T, error] { return rows() }}}
	return table
}

// export saves what a command prints, with some edits, and returns the file's path.
func (p *program) export(command, name string, edits ...string) string {
	var out strings.Builder
	opts := p.opts
	if opts.Stdout = &out; cli.Run(p.Context(), strings.Fields(command), opts) != cli.ExitOK {
		p.Fatal(command)
	}
	path := filepath.Join(p.TempDir(), name)
	must(0, os.WriteFile(path, []byte(strings.NewReplacer(edits...).Replace(out.String())), 0o600))
	return path
}

func TestCorrectedRejectsLandOnce(t *testing.T) {
	p := start(t)
	table := mount(p, land.Options{Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "at"}}, func() iter.Seq2[payment, error] {
		return land.Rows(paid(1, "1"), paid(2, "0.002"), paid(3, "0.003"))
	})
	p.do("run -id a", cli.ExitOK)
	half := p.export("rejects export payments", "half.csv", `""0.002""`, `""2""`)
	p.do("rejects land payments -yes "+half, cli.ExitFailed, `row 3 of load shop/payments/a is still bad: column "amount"`)
	landtest.WantRows(t, p.wh, "payments", paid(1, "1"))

	whole := p.export("rejects export payments", "whole.csv", `""0.002""`, `""2""`, `""0.003""`, `3`, "\n", "\r\n", "rejected_at", "\ufeffRejected_At")
	asJSON := p.export("rejects export payments -json", "whole.json", `\"0.002\"`, `\"20\"`, `\"0.003\"`, `\"30\"`)
	p.do("rejects land payments "+whole, cli.ExitUnconfirmed, `planned +2 +2`)
	p.do("rejects land payments -yes "+whole, cli.ExitOK, `done +2 +2`)
	p.do("rejects land payments -yes "+asJSON, cli.ExitOK, "2 of the rows have been landed before")
	p.do("run -id b", cli.ExitOK, `done +3 +0 +0 +0 +3`)
	landtest.WantRows(t, p.wh, "payments", paid(1, "1"), paid(2, "2"), paid(3, "3"))
	p.do("rejects export payments", cli.ExitOK, `source_row\n$`)
	p.do("rejects export payments -all -json", cli.ExitOK, `"corrected_by":"landfall.correction-0"`)
	if mark := must(table.Watermark(t.Context())); mark != watermark.Time(paid(1, "").At) {
		t.Errorf("the watermark is %s", mark)
	}

	p.do("undo payments shop/payments/a -yes", cli.ExitFailed, "first undo .*landfall.correction-0")
	p.do("undo payments landfall.correction-0 -yes", cli.ExitOK)
	p.do("rejects land payments -yes "+asJSON, cli.ExitOK, `done +2 +2`)
	landtest.WantRows(t, p.wh, "payments", paid(1, "1"), paid(2, "20"), paid(3, "30"))
	p.do("reset payments -yes", cli.ExitOK)
	p.do("rejects land payments -yes "+whole, cli.ExitOK, "2 of the rows have been landed before")
}

func TestLinesOfAFileAreCorrected(t *testing.T) {
	type row struct {
		ID   int64
		Name string
	}
	schema := must(typemap.ParseSchema("id:int64,name:string"))
	for _, c := range []struct {
		format      source.Format
		text, flags string
	}{
		{source.CSV, "name;id\n-a;1\n\"=b\nc\";two\n", "-header name;id"},
		{source.JSON, `{"id": 1, "name": "-a"}` + "\n" + `{"id": "two", "name": "=b\nc"}`, ""},
	} {
		p := start(t)
		mount(p, land.Options{Schema: schema, Mode: merge.Append{}}, func() iter.Seq2[typemap.Row, error] {
			return source.Read(strings.NewReader(c.text), schema, &source.Options{Format: c.format})
		})
		p.do("run", cli.ExitOK)
		file := p.export("rejects export payments", "fixed.csv", "two", "2")
		if c.flags != "" {
			p.do("rejects land payments -yes "+file, cli.ExitFailed, "-header")
		}
		p.do("rejects land payments -yes "+c.flags+" "+file, cli.ExitOK)
		landtest.WantRows(t, p.wh, "payments", row{1, "-a"}, row{2, "=b\nc"})
	}
}

func TestAMaskedValueIsNotMaskedTwice(t *testing.T) {
	p := start(t)
	rules := []land.Rule{land.Hash("empty", []byte(strings.Repeat("k", 32)))}
	mount(p, land.Options{Mode: merge.Upsert{Key: []string{"id"}}, Columns: rules}, func() iter.Seq2[payment, error] { return land.Rows(paid(2, "0.002")) })
	p.do("run", cli.ExitOK)
	p.do("rejects land payments -yes "+p.export("rejects export payments", "fixed.csv", `""0.002""`, `2`), cli.ExitUsage, "-source-values")
	landtest.WantRows[payment](t, p.wh, "payments")
}

func TestOfOverlappingCorrectionsOneCommits(t *testing.T) {
	p := start(t, "(1)", "(2)")
	table := must(land.NewTable[typemap.Row](p.wh, "plain", land.Options{Schema: must(typemap.ParseSchema("id:int64")), Mode: merge.Append{}, Rejects: land.RejectBudget{Rows: 2}}))
	must(table.Sync(t.Context(), p.extract, nil))
	var rejects []land.Reject
	for reject, err := range table.Admin().Rejects(t.Context(), "") {
		rejects = append(rejects, must(reject, err))
	}
	one := land.Rows(typemap.Row{typemap.Int64Value(1)})
	if _, err := table.Admin().Correct(t.Context(), rejects, one); err == nil {
		t.Error("one row corrected two rejects")
	}
	var calls sync.WaitGroup
	var committed atomic.Int64
	for range 4 {
		calls.Go(func() {
			if _, err := table.Admin().Correct(t.Context(), rejects[:1], one); err == nil {
				committed.Add(1)
			} else if !errors.Is(err, land.ErrConflict) {
				t.Error(err)
			}
		})
	}
	if calls.Wait(); committed.Load() != 1 {
		t.Errorf("%d committed", committed.Load())
	}
	landtest.WantRows(t, p.wh, "plain", struct{ ID int64 }{1})
}

func csvFile(text string) iter.Seq2[typemap.Row, error] {
	return source.Read(strings.NewReader(text), nil, &source.Options{Format: source.CSV})
}

type abRow struct{ ID, A, B int64 }

func (p *program) abTable(rules ...land.Rule) *land.Table[typemap.Row] {
	return mount[typemap.Row](p, land.Options{Schema: must(typemap.ParseSchema("id:int64,a:int64,b:int64")), Mode: merge.Append{}, Columns: rules}, nil)
}

func TestAValueThatWasNotReadDoesNotLandAsNull(t *testing.T) {
	p := start(t)
	must(p.abTable(land.Drop("ssn")).Load(t.Context(), csvFile("id,a,b,ssn\n1,1O,2O,5\n"), nil))
	const command = "rejects land payments -yes -source-values "
	p.do(command+p.export("rejects export payments", "a.csv", `""a"":null`, `""a"":10`), cli.ExitFailed, `null for \["b"\]`)
	p.do(command+p.export("rejects export payments", "b.csv", `null`, `10`), cli.ExitOK)
	landtest.WantRows(t, p.wh, "payments", abRow{1, 10, 10})
}

func TestAnExportedHashIsNotHashedAgain(t *testing.T) {
	p := start(t)
	rules := []land.Rule{land.Hash("empty", []byte(strings.Repeat("k", 32)))}
	mount(p, land.Options{Mode: merge.Upsert{Key: []string{"id"}}, Columns: rules}, func() iter.Seq2[payment, error] { return land.Rows(paid(2, "0.002")) })
	p.do("run", cli.ExitOK)
	p.do("rejects land payments -yes -source-values "+p.export("rejects export payments", "a.csv", `""0.002""`, `2`), cli.ExitFailed, `hash of "empty"`)
}

func TestOneHeaderIsNotUsedForTwoFiles(t *testing.T) {
	p := start(t)
	table := p.abTable()
	must(table.Load(t.Context(), csvFile("id,a,b\n1,10,xx\n"), &land.LoadOptions{LoadID: "ab"}))
	must(table.Load(t.Context(), csvFile("id,b,a\n2,xx,10\n"), &land.LoadOptions{LoadID: "ba"}))
	p.do("rejects land payments -yes -header id,a,b "+p.export("rejects export payments", "all.csv", ",xx", ",99"), cli.ExitFailed, "different files")
	p.do("rejects land payments -yes -header id,b,a "+p.export("rejects export payments -load ba", "one.csv", ",xx", ",99"), cli.ExitOK)
	landtest.WantRows(t, p.wh, "payments", abRow{2, 10, 99})
}

func TestAnExportDoesNotCorrectALaterRejectAtItsPlace(t *testing.T) {
	p := start(t)
	table, id := p.abTable(), &land.LoadOptions{LoadID: "a"}
	must(table.Load(t.Context(), csvFile("id,a,b\n1,10,xx\n"), id))
	stale := p.export("rejects export payments -json", "stale.json", ",xx", ",99")
	p.do("undo payments a -yes", cli.ExitOK)
	must(table.Load(t.Context(), csvFile("id,a,b\n77,10,yy\n"), id))
	p.do("rejects land payments -yes -header id,a,b "+stale, cli.ExitFailed, "no such reject")
}

func TestABadRowOfOneFormStopsThoseOfAnother(t *testing.T) {
	p := start(t)
	table := p.abTable()
	must(table.Load(t.Context(), source.Read(strings.NewReader(`{"id":1,"a":"xx","b":1}`), nil, &source.Options{Format: source.JSON}), nil))
	must(table.Load(t.Context(), csvFile("id,a,b\n2,yy,2\n"), nil))
	const command = "rejects land payments -yes -header id,a,b "
	p.do(command+p.export("rejects export payments", "half.csv", `:""xx""`, ":1"), cli.ExitFailed, "still bad")
	landtest.WantRows[abRow](t, p.wh, "payments")
	p.do(command+p.export("rejects export payments", "whole.csv", `:""xx""`, ":1", ",yy", ",2"), cli.ExitOK)
	landtest.WantRows(t, p.wh, "payments", abRow{1, 1, 1}, abRow{2, 2, 2})
}

func TestStatusShowsAFeedThatHasOnlyFailed(t *testing.T) {
	p := start(t)
	table := mount[payment](p, land.Options{Mode: merge.Append{Key: []string{"id"}}, Audit: true}, nil)
	if _, err := table.Feed("us").Load(t.Context(), func(yield func(payment, error) bool) { yield(payment{}, errors.New("it is down")) }, nil); err == nil {
		t.Fatal("the load did not fail")
	}
	p.do("status", cli.ExitAttention, `payments@us +failed`, "it is down")
	must(table.Feed("us").Load(t.Context(), land.Rows(paid(1, "1")), nil))
	p.do("status", cli.ExitOK, `payments@us +ok`)
	p.do("reset payments@us -yes", cli.ExitOK)
	p.do("status", cli.ExitAttention, `^TABLE.*\npayments +unknown +never +none\n\n`)
}
