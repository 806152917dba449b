package land_test

import (
	"errors"
	"testing"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func TestTheLedgerThatAFailedMoveLeavesStopsNoLoadAfterAReset(t *testing.T) {
	wh := inMemory(t)
	must(wh.DB().Exec("CREATE SCHEMA IF NOT EXISTS books"))
	tableOn := func(wh land.Warehouse, bookkeeping string) rowTable {
		return must(land.NewTable[typemap.Row](wh, "t", land.Options{
			Schema: must(typemap.ParseSchema("id:int64")), Mode: merge.Upsert{Key: []string{"id"}}, Bookkeeping: bookkeeping,
		}))
	}
	table := tableOn(wh, "books")
	must(table.Load(t.Context(), csvOf("id\n1\n"), nil))

	broken := errors.New("broken")
	failing := intercept.Wrap(wh, intercept.On(intercept.First(intercept.Commit), intercept.Fail(broken)))
	if _, err := tableOn(failing, "").Admin().Redefine(t.Context(), &land.RedefineOptions{FromBookkeeping: "books"}); !errors.Is(err, broken) {
		t.Fatal(err)
	}
	must(table.Admin().Reset(t.Context()))
	must(table.Load(t.Context(), csvOf("id\n2\n"), nil))
	wantTableText(t, wh, "t", "id", "1|2")

	_, err := tableOn(wh, "").Load(t.Context(), csvOf("id\n3\n"), nil)
	wantErrorText(t, err, "Bookkeeping")
}

func TestAMoveDoesNotTakeOverTheGuessOfAFailedLoad(t *testing.T) {
	wh := inMemory(t)
	failCheck(t, wh, wrongGuess, func(o *land.Options) { o.Bookkeeping = "books" })
	declared := must(land.NewTable[typemap.Row](wh, "t", land.Options{Schema: must(typemap.ParseSchema("id:int64")), Mode: merge.Append{}}))
	_, err := declared.Admin().Redefine(t.Context(), &land.RedefineOptions{FromBookkeeping: "books"})
	wantErrorText(t, err, "drop the table")
}
