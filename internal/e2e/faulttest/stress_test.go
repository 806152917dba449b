// Package faulttest tries to make loads on DuckDB lose, double or alter a row.
package faulttest

import (
	"os"
	"testing"

	"go.uber.org/goleak"

	"github.com/landfall/landfall/internal/e2e/stress"
	"github.com/landfall/landfall/internal/tests/suite"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		runChild(role, os.Args[1:])
		return
	}
	goleak.VerifyTestMain(m)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestStress(t *testing.T) {
	stress.Run(t, "duckdb", suite.StressOptions{
		Sweeps: stress.Size(1, 16), Schedules: stress.Size(51, 10_000), Lives: stress.Size(40, 2000),
		Open: openForStress, OtherSchema: "other",
	})
}

func openForStress(t *testing.T) land.Warehouse {
	wh := must(duckdb.Open(t.Context(), "", nil))
	must(wh.DB().Exec("SET threads = 1")) // the tests fill the cores
	t.Cleanup(func() { must(0, wh.Close()) })
	return wh
}
