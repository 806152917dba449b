// Package stress sizes the suite and its fault runs, for CI or for the long fault run.
package stress

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/landfall/landfall/internal/tests/suite"
	"github.com/landfall/landfall/land/landtest/conformance"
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

// Conformance runs what a driver must prove. In the long fault run it takes every test of every topic instead.
func Conformance(t *testing.T, opts conformance.Options) {
	if !Full() {
		conformance.Run(t, opts)
		return
	}
	opts.Topics = nil
	suite.RunAndCheckShapes(t, suite.Options(opts))
}

// Run starts at the seed in LANDFALL_SEED, keeps to the part in LANDFALL_SHARE, such as "2/4", and
// prints its counts under a name.
func Run(t *testing.T, name string, opts suite.StressOptions) {
	seed, err := strconv.Atoi(cmp.Or(os.Getenv("LANDFALL_SEED"), "0"))
	if err != nil {
		t.Fatal(err)
	}
	opts.Seed = seed
	share := cmp.Or(os.Getenv("LANDFALL_SHARE"), "1/1")
	var part int
	if _, err := fmt.Sscanf(share, "%d/%d", &part, &opts.Shares); err != nil || part < 1 || part > opts.Shares {
		t.Fatalf("LANDFALL_SHARE is %q, and not a part such as 2/4", share)
	}
	opts.Share = part - 1
	counts := suite.Stress(t, opts)
	fmt.Printf("%s %+v\n", name, counts)
}
