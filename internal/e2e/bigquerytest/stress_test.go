package bigquerytest

import (
	"testing"

	"github.com/landfall/landfall/internal/e2e/stress"
	"github.com/landfall/landfall/land"
)

func TestStress(t *testing.T) {
	f := start(t)
	f.double.Unmetered = true
	stress.Run(t, "bigquery", stress.Size(0, 16), stress.Size(4, 200), func(t *testing.T) land.Warehouse { return open(t, f.opts) })
	f.wantNoStagingTable()
}
