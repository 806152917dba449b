package land_test

import (
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

type noted struct {
	ID   *int64  `parquet:"id"`
	N    int64   `parquet:"n"`
	Note *string `parquet:"note"`
}

func rejectingNotes(t *testing.T, rules ...land.Rule) (rowTable, func() string) {
	wh := inMemory(t)
	table := inferring(t, wh, "t", func(o *land.Options) { o.Mode, o.Rejects.Rows, o.Columns = upsertByID(), 9, rules })
	return table, func() string { return allStoredText(t, wh) }
}

func TestARejectOfParquetHoldsAFieldThatHasNoColumn(t *testing.T) {
	t.Parallel()
	for way, pass := range waysToGivePages() {
		table, _ := rejectingNotes(t)
		for _, note := range []string{"first", "second"} {
			res := must(table.Load(t.Context(), pass(parquetOf(noted{ID: new(int64(1))}, noted{Note: &note})), nil))
			if res.Rejected != 1 || !strings.Contains(res.Rejects[0].Source, `"note":"`+note) {
				t.Errorf("%s: got %+v and %+v", way, res.Counts, storedRejects(t, table.Admin()))
			}
		}
	}
}

func TestACorrectionNeedsEachFieldThatAMaskedRejectLacks(t *testing.T) {
	t.Parallel()
	refusingSecond := func(rows rowSource) rowSource {
		return editing(rows, func(row typemap.Row) (typemap.Row, bool, error) {
			_, err := source.NewField[int64]("id").Get(row)
			return row, true, err
		})
	}
	type lack struct {
		rows  rowSource
		field string
	}
	each(t, map[string]lack{
		"csv":            {csvOf("id,n,note\n1,2,\n,2,SECRET\n"), "note"},
		"json":           {csvOrJSON(`{"id":1,"n":2}` + "\n" + `{"n":2,"note":"SECRET"}`), "note"},
		"parquet":        {parquetOf(noted{ID: new(int64(1))}, noted{Note: new(secretWord)}), "note"},
		"a loop's":       {refusingSecond(csvOf("id,n,note\n1,2,\n,2,SECRET\n")), "note"},
		"a hashed field": {csvOrJSON(`{"id":1,"n":2}` + "\n" + `{"n":2,"mail":"SECRET"}`), "mail"},
		"an unfit value": {csvOf("id,n\n1,2\n,SECRET\n"), "n"},
	}, func(t *testing.T, c lack) {
		rule := land.Drop("ssn")
		if c.field == "mail" {
			rule = hashRule("mail")
		}
		table, stored := rejectingNotes(t, rule)
		must(table.Load(t.Context(), c.rows, nil))
		rejects := storedRejects(t, table.Admin())
		if len(rejects) != 1 || strings.Contains(stored(), secretWord) {
			t.Fatalf("the rejects are %+v", rejects)
		}
		correct := func(row string) error {
			_, err := table.Admin().Correct(t.Context(), rejects, csvOrJSON(row))
			return err
		}
		wantErrorText(t, correct(`{"id":2}`), `"`+c.field+`"`)
		wantErrorText(t, correct(`{"id":2,"`+c.field+`":"(not kept)"}`), `"`+c.field+`"`)
		rejects[0].Source = `{"id":2,"` + c.field + `":3}`
		must(0, correct(rejects[0].Source))
	})
}

func TestMaskedRejectsThatDifferInAFieldWithNoColumnAreBothStored(t *testing.T) {
	t.Parallel()
	for _, rule := range ruleList(land.Drop("ssn"), hashRule("ssn")) {
		for _, file := range []func(note string) rowSource{
			func(note string) rowSource {
				return csvOrJSON(`{"id":1,"ssn":"a"}` + "\n" + `{"ssn":"a","note":"` + note + `"}`)
			},
			func(note string) rowSource {
				type row struct {
					ID        *int64
					SSN, Note *string
				}
				return parquetOf(row{ID: new(int64(1)), SSN: new("a")}, row{Note: &note})
			},
		} {
			wh := inMemory(t)
			table := inferring(t, wh, "t", func(o *land.Options) {
				o.Mode, o.Rejects.Rows, o.Columns, o.Contract.AddColumns = upsertByID(), 9, ruleList(rule), false
			})
			must(table.Load(t.Context(), csvOf("id,ssn\n1,a\n"), nil))
			for page, note := range []string{"first", "second", "second"} {
				must(0, syncThenReach(t, table, file(note), watermark.Time(time.Unix(int64(page), 0))))
			}
			if rejects := storedRejects(t, table.Admin()); len(rejects) != 2 {
				t.Errorf("the rejects are %+v", rejects)
			}
		}
	}
}

func TestAMaskedRejectNamesAnUndeclaredFieldAfterItsFault(t *testing.T) {
	t.Parallel()
	for way, pass := range waysToGivePages() {
		table := keyedByID[typemap.Row](inMemory(t), "t", "id:int64,n:int64", land.Drop("ssn"))
		got := rejectsOfLoad(t, table, pass(csvOrJSON(`{"id":1,"n":"x","ssn":"SECRET","note":"SECRET"}`)))
		if !strings.HasSuffix(got, `{"id":"1","n":null,"note":"(not kept)"}`) {
			t.Errorf("%s: the reject is %s", way, got)
		}
	}
}
