package faulttest

import (
	"testing"

	"github.com/landfall/landfall/internal/tests/suite"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/stage"
)

// The driver's own tests run the suite on one shared file. Here each test has a database
// and a store in memory, and no goroutine may outlive it.
func TestConformanceInMemory(t *testing.T) {
	suite.Run(t, suite.Options{PropertyRuns: 4, Seed: 1000, Open: func(t *testing.T) land.Warehouse {
		wh := must(duckdb.Open(t.Context(), "", &duckdb.Options{Store: new(stage.Memory)}))
		t.Cleanup(func() { must(0, wh.Close()) })
		return wh
	}})
}
