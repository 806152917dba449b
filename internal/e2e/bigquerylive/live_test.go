// Package bigquerylive runs the conformance suite in a real project, if the environment
// names one. It imports no double, and so builds without Google's analyzer.
package bigquerylive

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/landfall/landfall/internal/tests/suite"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/bigquery"
)

// TestLive leaves the machine, and only on request.
func TestLive(t *testing.T) {
	opts := bigquery.Options{
		Project: os.Getenv("LANDFALL_BIGQUERY_PROJECT"), Location: os.Getenv("LANDFALL_BIGQUERY_LOCATION"),
		Dataset: os.Getenv("LANDFALL_BIGQUERY_DATASET"), StagingURL: os.Getenv("LANDFALL_BIGQUERY_STAGING_URL"),
		Impersonate: os.Getenv("LANDFALL_BIGQUERY_IMPERSONATE"),
	}
	if opts.Project == "" {
		t.Skip("NOT RUN: LANDFALL_BIGQUERY_PROJECT names no real project")
	}
	// Each write path takes every mode once, from seeds of its own.
	t.Run("load jobs", func(t *testing.T) { runSuite(t, opts, 0) })
	opts.StorageWrite = true
	t.Run("storage write", func(t *testing.T) { runSuite(t, opts, propertyRuns) })
}

const propertyRuns = 17

func runSuite(t *testing.T, opts bigquery.Options, seed int) {
	suite.Run(t, suite.Options{
		PropertyRuns: propertyRuns, Seed: seed, OtherSchema: os.Getenv("LANDFALL_BIGQUERY_OTHER_DATASET"),
		Open: func(t *testing.T) land.Warehouse {
			wh, err := bigquery.Open(t.Context(), opts)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() {
				if err := wh.Close(); err != nil {
					t.Error(err)
				}
			})
			return wh
		},
	})
}

func TestNeitherLiveSuiteBuildsTheAnalyzer(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-test", ".", "../snowflaketest").Output()
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.Lines(string(packages)) {
		if strings.Contains(name, "googlesql") {
			t.Errorf("a live suite imports %s", name)
		}
	}
}
