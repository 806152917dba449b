package snowflaketest

import (
	"testing"

	"github.com/landfall/landfall/internal/e2e/sfdouble"
	"github.com/landfall/landfall/internal/e2e/stress"
	"github.com/landfall/landfall/internal/tests/suite"
	"github.com/landfall/landfall/land"
)

func TestStress(t *testing.T) {
	f := start(t)
	stress.Run(t, "snowflake", suite.StressOptions{
		Sweeps: stress.Size(0, 16), Schedules: stress.Size(4, 200), Lives: stress.Size(1, 30),
		Open: func(t *testing.T) land.Warehouse { return open(t, f.opts) }, OtherSchema: sfdouble.OtherSchema,
	})
	f.wantNoStagingTable()
}
