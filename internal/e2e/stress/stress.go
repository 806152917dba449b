// Package stress sizes and reports the runs of suite.Stress.
package stress

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/landfall/landfall/internal/tests/suite"
)

// Full reports whether this is a piece of the long fault run, which sets LANDFALL_FAULTS.
func Full() bool { return os.Getenv("LANDFALL_FAULTS") == "full" }

// Size returns full in the long fault run, and otherwise quick.
func Size(quick, full int) int {
	if Full() {
		return full
	}
	return quick
}

// Run starts at the seed in LANDFALL_SEED, and prints its counts under a name.
func Run(t *testing.T, name string, opts suite.StressOptions) {
	seed, err := strconv.Atoi(cmp.Or(os.Getenv("LANDFALL_SEED"), "0"))
	if err != nil {
		t.Fatal(err)
	}
	opts.Seed = seed
	counts := suite.Stress(t, opts)
	fmt.Printf("%s %+v\n", name, counts)
}
