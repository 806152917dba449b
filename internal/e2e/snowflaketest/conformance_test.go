package snowflaketest

import (
	"os"
	"testing"

	"github.com/landfall/landfall/internal/e2e/s3double"
	"github.com/landfall/landfall/internal/e2e/sfdouble"
	"github.com/landfall/landfall/internal/e2e/stress"
	"github.com/landfall/landfall/internal/tests/storetest"
	"github.com/landfall/landfall/internal/tests/suite"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/land/landtest/conformance"
	"github.com/landfall/landfall/land/snowflake"
	"github.com/landfall/landfall/stage/s3"
	"github.com/landfall/landfall/typemap"
)

func runSuite(t *testing.T, opts snowflake.Options, otherSchema string, topics ...string) {
	shared := open(t, opts)
	stress.Conformance(t, conformance.Options{
		Open: func(*testing.T) land.Warehouse { return shared }, OtherSchema: otherSchema, Topics: topics,
		// In the long fault run each kind of stage takes every mode once, from seeds of its own.
		PropertyRuns: stress.Size(1, 17), Seed: map[bool]int{true: 17}[opts.Store != nil],
	})
}

func TestConformanceOnAnInternalStage(t *testing.T) {
	t.Parallel()
	f := start(t)
	runSuite(t, f.opts, sfdouble.OtherSchema)
	f.wantNoStagingTable()
}

// This run also covers the second of the three timestamp types.
func TestConformanceOnAnExternalStage(t *testing.T) {
	t.Parallel()
	f, bucket := start(t), s3double.Start(t)
	f.double.AddExternalStage("EXT", "s3://"+s3double.Bucket+"/snow/", bucket.Read)
	f.opts.Stage, f.opts.Store = "ext/landfall", must(s3.New(bucket.Client(), "s3://"+s3double.Bucket+"/snow/landfall"))
	f.opts.Dialect = typemap.SnowflakeLTZ
	// These topics turn on staged files or on timestamps. The full fault run takes all.
	topics := []string{"Exact", "Staged"}
	runSuite(t, f.opts, sfdouble.OtherSchema, topics...)
	f.wantNoStagingTable()
}

// These topics have every type's literals, text as a key, DDL, and results of several rows.
func TestConformanceOnAnAwkwardAccount(t *testing.T) {
	t.Parallel()
	wh := open(t, startAwkward(t).opts)
	suite.Run(t, suite.Options{
		Topics: append([]string{"Exact", "Contracts"}, stress.Size(nil, []string{"Deletes", "Rejects", "Watermarks"})...),
		Open:   func(*testing.T) land.Warehouse { return wh },
	})
}

func TestInternalStageIsAStore(t *testing.T) {
	directly(t, start(t).opts, func(s driver.Session) { storetest.Run(t, s.Store()) })
}

// TestLive is the only test that leaves the machine, and only on request.
func TestLive(t *testing.T) {
	opts := snowflake.Options{DSN: os.Getenv("LANDFALL_SNOWFLAKE_DSN"), Stage: os.Getenv("LANDFALL_SNOWFLAKE_STAGE")}
	if opts.DSN == "" {
		t.Skip("NOT RUN: LANDFALL_SNOWFLAKE_DSN names no real account")
	}
	t.Run("conformance", func(t *testing.T) {
		shared := open(t, opts)
		suite.Run(t, suite.Options{
			Open: func(*testing.T) land.Warehouse { return shared }, OtherSchema: os.Getenv("LANDFALL_SNOWFLAKE_OTHER_SCHEMA"), PropertyRuns: 17,
		})
	})
	t.Run("costs", func(t *testing.T) { checkCosts(&fixture{T: t, opts: opts}) })
	t.Run("changes", func(t *testing.T) { checkChanges(&fixture{T: t, opts: opts}) })
	t.Run("files", func(t *testing.T) { checkRefusedRows(&fixture{T: t, opts: opts}) })
	t.Run("a file put again", func(t *testing.T) { checkFilePutAgain(&fixture{T: t, opts: opts}) })
	t.Run("lock wait", func(t *testing.T) { checkLockWait(&fixture{T: t, opts: opts}) })
	t.Run("table options", func(t *testing.T) { checkTableOptions(&fixture{T: t, opts: opts}) })
	t.Run("text columns", func(t *testing.T) { checkTextColumns(&fixture{T: t, opts: opts}) })
	t.Run("untracked changes", func(t *testing.T) { checkUntrackedChanges(&fixture{T: t, opts: opts}) })
	t.Run("quiet", func(t *testing.T) { checkQuietFirstLoad(&fixture{T: t, opts: opts}) })
}
