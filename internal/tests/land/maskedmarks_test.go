package land_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func syncThenReach(t *testing.T, table rowTable, rows rowSource, mark watermark.Mark) error {
	_, err := table.Sync(t.Context(), func(context.Context, watermark.Mark) rowSource {
		return func(yield func(typemap.Row, error) bool) {
			rows(yield)
			yield(nil, watermark.Reached{Mark: mark})
		}
	}, nil)
	return err
}

func TestNoPositionHoldsAMaskedValueOfAnyFormatOrKind(t *testing.T) {
	t.Parallel()
	type person struct {
		ID   int64     `parquet:"id"`
		Mail string    `parquet:"mail"`
		Born time.Time `parquet:"born,timestamp(microsecond)"`
		Tax  int64     `parquet:"tax"`
	}
	const mail, json = "ann@example.com", `{"id":2,"mail":"ann@example.com","born":"1980-02-03T04:05:06Z","tax":78051120}`
	born, layout := time.Date(1980, 2, 3, 4, 5, 6, 0, time.UTC), &source.Options{TimestampLayout: "02/01/2006 15:04:05"}
	each(t, map[string]func() rowSource{
		"csv": func() rowSource {
			return csvOf("id,mail,born,tax\n1,b,,\n\n2," + mail + ",1980-02-03T05:05:06+01:00,078051120\n")
		},
		"csv, a layout": func() rowSource {
			return fileNamed("a.csv", "id,mail,born,tax\n2,"+mail+",03/02/1980 04:05:06,78051120\n", layout)
		},
		"json": func() rowSource { return csvOrJSON(json) },
		"maps": func() rowSource { return mapRows(map[string]any{"id": 2, "mail": mail, "born": born, "tax": 78051120}) },
		"parquet": func() rowSource {
			return parquetOf(person{ID: 1, Born: born.Add(time.Hour)}, person{2, mail, born, 78051120})
		},
	}, func(t *testing.T, rows func() rowSource) {
		for _, schema := range []string{"id:int64", ""} {
			for way, pass := range waysToGivePages() {
				wh := inMemory(t)
				table := inferring(t, wh, "t", func(o *land.Options) {
					o.Mode, o.Columns = upsertByID(), ruleList(land.Drop("mail"), land.Drop("born"), land.Drop("tax"))
					if schema != "" {
						o.Schema, o.Infer = must(typemap.ParseSchema(schema)), nil
					}
				})
				for _, mark := range []watermark.Mark{
					watermark.Token(mail), watermark.Token("2|" + mail), watermark.Time(born), watermark.Int(78051120),
				} {
					if err := syncThenReach(t, table, pass(rows()), mark); err == nil || !strings.Contains(err.Error(), "masked field") {
						t.Errorf("%s into %q: %v gave %v", way, schema, mark, err)
					}
				}
				if err := syncThenReach(t, table, pass(rows()), watermark.Time(born.Add(time.Second))); err != nil {
					t.Errorf("%s into %q: another time gave %v", way, schema, err)
				}
			}
		}
	})
}

func TestATimeIsNoPositionIfOnlyAMaskedFieldHasIt(t *testing.T) {
	t.Parallel()
	const file = "id,born,seen\n1,1980-02-03,2026-03-04T15:04:05Z\n"
	born, seen := time.Date(1980, 2, 3, 0, 0, 0, 0, time.UTC), time.Date(2026, 3, 4, 15, 4, 5, 0, time.UTC)
	table := keyedByID[typemap.Row](inMemory(t), "t", "id:int64,born:date,seen:timestamp", hashRule("born"), land.Drop("copy"))
	for _, rows := range []rowSource{csvOf(file), lines("1|1980-02-03|2026-03-04T15:04:05Z")} {
		wantErrorText(t, syncThenReach(t, table, rows, watermark.Time(born)), `masked field "born"`)
	}
	must(0, syncThenReach(t, table, csvOf("id,born,seen,copy\n1,,2026-03-04T15:04:05Z,2026-03-04 15:04:05\n"), watermark.Time(seen)))
}

func TestNoPositionHoldsADroppedFieldOfArrow(t *testing.T) {
	t.Parallel()
	rows := arrowOfJSON(`[{"id":1,"mail":"SECRET"}]`,
		arrow.Field{Name: "id", Type: arrow.PrimitiveTypes.Int64}, arrow.Field{Name: "mail", Type: arrow.BinaryTypes.String})
	table := keyedByID[typemap.Row](inMemory(t), "t", "id:int64,mail:string", land.Drop("mail"))
	wantErrorText(t, syncThenReach(t, table, rows, watermark.Token(secretWord)), `masked field "mail"`)
}

func TestADroppedFieldThatALoopClearsCanBeThePosition(t *testing.T) {
	t.Parallel()
	table := keyedByID[typemap.Row](inMemory(t), "t", "id:int64", land.Drop("next"))
	rows := editing(csvOf("id,next\n1,page-two\n"), func(row typemap.Row) (typemap.Row, bool, error) {
		row, err := source.NewField[*string]("next").Set(row, nil)
		return row, true, err
	})
	must(0, syncThenReach(t, table, rows, watermark.Token("page-two")))
}

func TestNoPositionHoldsAMaskedValueOfABadRow(t *testing.T) {
	t.Parallel()
	table := keyedByID[typemap.Row](inMemory(t), "t", "id:int64,mail:string", hashRule("mail"))
	rows := func(yield func(typemap.Row, error) bool) {
		yield(nil, &typemap.RowError{Column: "id", Values: typemap.Row{{}, typemap.StringValue(secretWord)}, Err: errors.New("it is unknown")})
	}
	wantErrorText(t, syncThenReach(t, table, rows, watermark.Token(secretWord)), `masked field "mail"`)
}

func TestNoPositionHoldsAMaskedValueOfAnEarlierPart(t *testing.T) {
	t.Parallel()
	wh, committed := inMemory(t), make(chan struct{}, 9)
	table := inferring(t, wh, "t", func(o *land.Options) {
		o.Mode, o.Columns, o.Checkpoint.Every = upsertByID(), ruleList(hashRule("mail")), time.Millisecond
		o.Observe = func(context.Context, audit.Load) { committed <- struct{}{} }
	})
	rows := func(yield func(typemap.Row, error) bool) {
		mapRows(map[string]any{"id": 1, "mail": secretWord})(yield)
		<-committed
	}
	wantErrorText(t, syncThenReach(t, table, rows, watermark.Token(secretWord)), `masked field "mail"`)
}
