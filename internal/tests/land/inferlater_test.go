package land_test

import (
	"context"
	"errors"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func TestABadRowIsStoredOnceThoughItsFieldGainsAColumn(t *testing.T) {
	each(t, map[string][]land.Rule{"no rule": nil, "a hash": {hashRule("n")}, "a drop": {land.Drop("n")}}, func(t *testing.T, rules []land.Rule) {
		wh := inMemory(t)
		table := inferring(t, wh, "t", func(o *land.Options) {
			o.Mode, o.Cursor.Column, o.Rejects.Rows, o.Columns = versionedByID(), "v", 9, rules
		})
		const first = `{"id":1,"v":1,"n":1}` + "\n" + `{"id":null,"v":1,"n":1,"note":"a"}`
		must(0, loadLine(t, table, first))
		must(0, loadLine(t, table, first+"\n"+`{"id":3,"v":2,"n":1,"note":"b"}`))
		wantText(t, wh, "SELECT COUNT(*)::VARCHAR FROM t__rejects", "1")
	})
}

func TestAHashIsRememberedBeforeItsFieldHasAValue(t *testing.T) {
	wh := inMemory(t)
	hashing := inferring(t, wh, "t", func(o *land.Options) { o.Columns = ruleList(hashRule("email")) })
	must(0, loadLine(t, hashing, `{"id":1,"email":null}`))
	wantErrorText(t, loadLine(t, hashing, `{"id":2,"contact":"ann@example.com"}`), "in clear")
	err := loadLine(t, inferring(t, wh, "t", nil), `{"id":2,"email":"ann@example.com"}`)
	if _, refused := errors.AsType[*land.DefinitionError](err); !refused {
		t.Errorf("a load with no rule gave %v", err)
	}
	must(0, loadLine(t, hashing, `{"id":2,"email":"ann@example.com"}`))
	wantText(t, wh, "SELECT length(email)::VARCHAR FROM t WHERE id = 2", "64")
}

func TestInferenceAltersNoNameOfAMark(t *testing.T) {
	_, err := inferring(t, inMemory(t), "t", nil).Load(t.Context(), func(yield func(typemap.Row, error) bool) {
		csvOf("id\n1\n")(yield)
		yield(nil, watermark.Moved{To: map[string]watermark.Mark{"caf\xe9.csv": watermark.Int(1)}})
	}, nil)
	wantErrorText(t, err, "UTF-8")
}

func TestResumeReadsAgainOnceOtherColumnsAreAllowed(t *testing.T) {
	wh := inMemory(t)
	open := func(otherColumns bool) rowTable {
		return inferring(t, wh, "t", func(o *land.Options) { o.Mode, o.Contract.OtherColumns = upsertByID(), otherColumns })
	}
	must(0, loadLine(t, open(false), `{"id":1,"n":1}`))
	must(wh.DB().ExecContext(t.Context(), "ALTER TABLE t ADD manual VARCHAR DEFAULT 'kept'"))
	file := func(context.Context, watermark.Mark) rowSource { return csvOrJSON(`{"id":1,"n":2}`) }
	must(open(false).Stage(t.Context(), file, &land.LoadOptions{LoadID: "x"}))
	must(open(true).Sync(t.Context(), file, &land.LoadOptions{LoadID: "x", Resume: true}))
	wantText(t, wh, "SELECT n || manual FROM t", "2kept")
}

func TestAnAppendByRowHashTakesSparseRowsThatTie(t *testing.T) {
	table := inferring(t, inMemory(t), "t", func(o *land.Options) { o.Cursor.Column = "day" })
	const first = `{"day":1,"user":5}` + "\n" + `{"day":1,"user":5,"clicks":1}`
	must(0, loadLine(t, table, first))
	again := must(table.Load(t.Context(), csvOrJSON(first+"\n"+`{"day":2,"user":6,"price":7}`), nil))
	if again.Inserted != 1 || again.Duplicate != 2 {
		t.Errorf("got %+v", again.Counts)
	}
}
