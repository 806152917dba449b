package duckdb_test

import (
	"path/filepath"
	"testing"

	"github.com/landfall/landfall/internal/tests/suite"
	"github.com/landfall/landfall/land"
)

// These topics turn on the driver, or on a database in a file. "internal/e2e/run duckdb" takes all.
func TestConformance(t *testing.T) {
	t.Parallel()
	shared := open(t, filepath.Join(t.TempDir(), "conformance.duckdb"), nil)
	suite.Run(t, suite.Options{
		Open:        func(*testing.T) land.Warehouse { return shared },
		OtherSchema: "other",
		Topics:      []string{"Children", "Columns", "Contracts", "Exact", "Inference", "LostCommit", "Names", "Nested", "Once", "Rules", "Streams"},
	})
}
