// Package conformance is what a warehouse's driver must prove. Run it on a wrapper of one,
// or on your own account. To test a pipeline, use package landtest instead.
//
// The suite checks exact values and names, transactions that are lost or overlap, staging, changes
// of schema, and each shape of SQL that Landfall sends. It uses the driver's interfaces alone, with
// exact counts and exact table contents, and imports no driver:
//
//	func TestConformance(t *testing.T) {
//		conformance.Run(t, conformance.Options{Open: openWarehouse})
//	}
package conformance

import (
	"testing"

	"github.com/landfall/landfall/internal/tests/suite"
	"github.com/landfall/landfall/land"
)

// Options configures [Run]. Only Open is required.
type Options struct {
	// Open returns a warehouse, new or shared, and arranges for it to be closed.
	// Parallel tests call it. The suite creates and drops tables in the default
	// schema, which should be a scratch one: all have unique names but "Select" and the
	// audit tables, which stay.
	Open func(*testing.T) land.Warehouse
	// OtherSchema names a second scratch schema. It adds tests that tables of one
	// name in two schemas stay apart, and of bookkeeping that is kept there.
	OtherSchema string
	// PropertyRuns is how many generated histories, of about eight loads each, are
	// compared with a model. The default of 34 covers each mode twice, and each kind of
	// partition.
	PropertyRuns int
	// Seed is that of the first history; each next one adds 1. To repeat a history,
	// give the seed in its test's name.
	Seed int
	// Topics names the groups of tests to run, such as "Exact" and "Once". The default is all.
	Topics []string
}

// Run runs the suite as subtests of t, and returns when they have ended.
func Run(t *testing.T, opts Options) {
	t.Helper()
	suite.RunDriverTests(t, suite.Options(opts))
}
