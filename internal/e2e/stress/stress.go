// Package stress sizes the suite and its fault runs, for CI or for the long fault run.
package stress

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/landfall/landfall/internal/tests/suite"
	"github.com/landfall/landfall/land/landtest/conformance"
)

// Full reports whether this is a piece of the long fault run, which sets LANDFALL_FAULTS.
func Full() bool { return os.Getenv("LANDFALL_FAULTS") == "full" }

// Size returns full in the long fault run, and otherwise quick.
func Size[T any](quick, full T) T {
	if Full() {
		return full
	}
	return quick
}

// OnlyInFull skips a test in CI, and names the piece of the long fault run that has it.
func OnlyInFull(t *testing.T, piece string) {
	t.Helper()
	if !Full() {
		t.Skip("NOT RUN: it is in internal/e2e/run faults " + piece)
	}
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

// firstSeed is LANDFALL_SEED if that is set. Otherwise it is new for each long run, so that those go on finding
// faults, and 0 in CI, so that a red run is the change's own.
func firstSeed() (int, error) {
	const seeds = 1_000_000_000
	if given := os.Getenv("LANDFALL_SEED"); given != "" {
		return strconv.Atoi(given)
	}
	return Size(0, rand.IntN(seeds)), nil
}

// Run keeps to the part in LANDFALL_SHARE, such as "2/4", and prints its first seed and its counts under a name.
func Run(t *testing.T, name string, opts suite.StressOptions) {
	seed, err := firstSeed()
	if err != nil {
		t.Fatal(err)
	}
	fmt.Printf("%s starts from LANDFALL_SEED=%d\n", name, seed)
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
