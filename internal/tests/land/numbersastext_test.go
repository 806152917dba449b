package land_test

import (
	"math/big"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/merge"
)

func TestARangeOfNumbersDoesNotJudgeText(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	load := func(low, high string) error {
		table := inferring(t, wh, "t", func(o *land.Options) { o.Checks = []merge.Check{merge.InRange("n", low, high)} })
		_, err := table.Load(t.Context(), csvOrJSON("n\n007\n100000"), nil)
		return err
	}
	for _, low := range []string{"0", "", "-1.5"} {
		if err := load(low, "900"); err == nil || !strings.Contains(err.Error(), "declare it as a number") {
			t.Errorf("from %q it gave %v", low, err)
		}
	}
	must(0, load("000", "900"))
	must(0, load("0", "z"))
}

func TestABigNumberInAMapKeepsItsValue(t *testing.T) {
	t.Parallel()
	wh := inMemory(t)
	row := map[string]any{"a": *big.NewInt(5), "b": *big.NewRat(1, 3), "c": map[string]struct{ N big.Int }{"k": {*big.NewInt(7)}}}
	must(inferring(t, wh, "t", nil).Load(t.Context(), source.Maps(land.Rows(row), nil), nil))
	wantText(t, wh, "SELECT concat_ws(' ', a, b, c) FROM t", `5 1/3 {"k":{"N":7}}`)
}
