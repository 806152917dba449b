package snowflaketest

import (
	"testing"

	"github.com/landfall/landfall/internal/e2e/stress"
	"github.com/landfall/landfall/land"
)

func TestStress(t *testing.T) {
	f := start(t)
	stress.Run(t, "snowflake", stress.Size(0, 16), stress.Size(4, 200), func(t *testing.T) land.Warehouse { return open(t, f.opts) })
	f.wantNoStagingTable()
}
