package duckdb_test

import (
	"path/filepath"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/land/landtest/conformance"
	"github.com/landfall/landfall/stage"
)

func TestConformanceOnDisk(t *testing.T) {
	t.Parallel()
	shared := open(t, filepath.Join(t.TempDir(), "conformance.duckdb"), nil)
	conformance.Run(t, conformance.Options{
		Open:        func(*testing.T) land.Warehouse { return shared },
		OtherSchema: "other",
	})
}

func TestConformanceInMemory(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Options{
		Open:         func(t *testing.T) land.Warehouse { return open(t, "", &duckdb.Options{Store: new(stage.Memory)}) },
		PropertyRuns: 4,
		Seed:         1000,
	})
}
