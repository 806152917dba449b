package bigquerytest

import (
	"testing"

	"github.com/landfall/landfall/internal/e2e/stress"
	"github.com/landfall/landfall/internal/tests/suite"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/bigquery"
	"github.com/landfall/landfall/land/landtest/conformance"
)

func runSuite(t *testing.T, opts bigquery.Options, otherDataset string, topics ...string) {
	stress.Conformance(t, conformance.Options{
		// In the long fault run each write path takes every mode once, from seeds of its own.
		PropertyRuns: stress.Size(1, 17), Seed: map[bool]int{true: 17}[opts.StorageWrite],
		Open:        func(t *testing.T) land.Warehouse { return open(t, opts) },
		OtherSchema: otherDataset, Topics: topics,
	})
}

func TestConformanceWithLoadJobs(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.double.Unmetered = true
	runSuite(t, f.opts, "other")
	f.wantNoStagingTable()
}

func TestConformanceUnderADefaultCollationAndExpiry(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.double.Unmetered, f.opts.Dataset = true, "awkward"
	suite.Run(t, suite.Options{
		Topics: append([]string{"Exact", "Contracts"}, stress.Size(nil, []string{"Columns", "Deletes", "Once", "Rejects"})...),
		Open:   func(t *testing.T) land.Warehouse { return open(t, f.opts) },
	})
	f.wantNoStagingTable()
}

func TestConformanceWithStorageWrite(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.double.Unmetered = true
	f.opts.StorageWrite, f.opts.StagingURL = true, ""
	// These topics turn on how the staging tables are filled. The full fault run takes all.
	topics := []string{"Costed", "Exact", "Nested", "Staged"}
	runSuite(t, f.opts, "other", topics...)
	f.wantNoStagingTable()
	for _, j := range f.double.Jobs() {
		if j.Configuration.Load != nil {
			t.Fatalf("%s is a load job", j.JobReference.JobId)
		}
	}
}
