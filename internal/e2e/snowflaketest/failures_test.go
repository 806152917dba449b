package snowflaketest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/e2e/s3double"
	"github.com/landfall/landfall/internal/e2e/sfdouble"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/stage/s3"
)

func TestPassingFaultsLandOnce(t *testing.T) {
	lock := &sfdouble.Failure{Number: 625, State: "57014", Message: "too many waiters"}
	exists := &sfdouble.Failure{Number: 2002, State: "42710", Message: "Object already exists."}
	const create = `IF NOT EXISTS "TESTDB"."CORE"."ORDERS`
	for name, fault := range map[string]sfdouble.Fault{
		"another creates the ledger":     {Holding: create + `__LEDGER"`, Fail: exists, RunFirst: true},
		"another is creating the ledger": {Holding: create + `__LEDGER"`, Fail: exists},
		"another creates the target":     {Holding: create + `"`, Fail: exists, RunFirst: true},
		"the commit's reply is lost":     {Holding: "BEGIN TRANSACTION", LoseReply: true},
		"COPY's reply is lost":           {Holding: "COPY INTO", LoseReply: true},
		"the token expires":              {Holding: "BEGIN TRANSACTION", ExpireToken: true},
		"the session ends before COPY":   {Holding: "COPY INTO", EndSession: true},
		"the session ends before commit": {Holding: "BEGIN TRANSACTION", EndSession: true},
		"a lock is not granted":          {Holding: "BEGIN TRANSACTION", Fail: lock},
		"an upload breaks":               {Holding: "PUT ", BreakUpload: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t)
			f.double.Inject(fault)
			res := f.load(f.table("orders", appendOnly()), order{1, 1, march(1), "a"})
			if res.Outcome != audit.Committed || res.Inserted != 1 {
				t.Errorf("got %s, %+v", res.Outcome, res.Counts)
			}
			f.want("SELECT note FROM orders", "a")
			f.wantNoStagingTable()
		})
	}
}

func TestFailedPutFailsTheLoad(t *testing.T) {
	for name, fault := range map[string]sfdouble.Fault{
		"with no error from the driver": {Holding: "PUT ", Skip: 1, SpoilUpload: true},
		"every time":                    {Holding: "PUT ", Skip: 1, Times: 100, BreakUpload: true},
	} {
		t.Run(name, func(t *testing.T) {
			f, opts := start(t), upsert()
			opts.Staging.PartSize, opts.Cursor.Column = 1, "v"
			orders := f.table("orders", opts)
			f.load(orders, order{0, 0, march(1), "before"})
			f.double.Inject(fault)
			if res, err := orders.Load(t.Context(), land.Rows(manyOrders(3)...), nil); err == nil || res.Outcome != audit.Failed {
				t.Fatalf("got %s, %v", res.Outcome, err)
			}
			f.want("SELECT note FROM orders", "before")
			if mark := must(orders.Watermark(t.Context())); mark.Int() != 0 {
				t.Errorf("the watermark moved to %s", mark)
			}
		})
	}
}

func TestCancelledCommitIsFencedOut(t *testing.T) {
	f := start(t)
	orders := f.table("orders", appendOnly())
	f.load(orders, order{1, 1, march(1), "a"})
	f.double.Inject(sfdouble.Fault{Holding: "BEGIN TRANSACTION", Hold: make(chan struct{})})
	ctx, cancel := context.WithCancel(t.Context())
	before := len(f.double.Requests())
	go func() {
		defer cancel()
		for sent := ""; !strings.Contains(sent, "BEGIN TRANSACTION") && t.Context().Err() == nil; time.Sleep(time.Millisecond) {
			if requests := f.double.Requests(); len(requests) > before {
				sent = requests[len(requests)-1].SQL
			}
		}
	}()
	res, err := orders.Load(ctx, land.Rows(order{2, 1, march(1), "b"}), nil)
	if !errors.Is(err, context.Canceled) || res.Outcome != audit.Failed {
		t.Fatalf("got %s, %v", res.Outcome, err)
	}
	f.want("SELECT note FROM orders", "a")
	must(orders.LoadStaged(t.Context(), res.LoadID))
	f.want("SELECT note FROM orders ORDER BY id", "a", "b")
}

func TestDriverGivesUpOnARunningCommit(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.opts.DSN += "&maxRetryCount=1"
	f.double.Inject(sfdouble.Fault{Holding: "BEGIN TRANSACTION", Times: 2, Unavailable: true, Hold: make(chan struct{})})
	f.load(f.table("orders", appendOnly()), order{1, 1, march(1), "a"})
	f.want("SELECT note FROM orders", "a")
	var sessions []string
	for _, r := range f.double.Requests() {
		if strings.Contains(r.SQL, "BEGIN TRANSACTION") {
			sessions = append(sessions, r.Session)
		}
	}
	if len(sessions) < 3 || slices.Contains(sessions[2:], sessions[0]) {
		t.Errorf("the commit, its resending, the fence and the retry ran in %q", sessions)
	}
}

func TestCopyOfAMissingFile(t *testing.T) {
	wantCause := func(f *fixture) {
		_, err := f.table("orders", appendOnly()).Load(f.Context(), land.Rows(order{1, 1, march(1), "a"}), nil)
		if !errors.Is(err, stage.ErrCorrupt) || !strings.Contains(err.Error(), "end in a slash") {
			f.Errorf("got %v", err)
		}
	}
	t.Run("the stage's URL has no slash", func(t *testing.T) {
		f, bucket := start(t), s3double.Start(t)
		f.double.AddExternalStage("EXT", "s3://"+s3double.Bucket+"/snow", bucket.Read)
		f.opts.Stage, f.opts.Store = "ext", must(s3.New(bucket.Client(), "s3://"+s3double.Bucket+"/snow"))
		wantCause(f)
	})
	t.Run("it goes during COPY", func(t *testing.T) {
		f := start(t)
		f.double.Inject(sfdouble.Fault{Holding: "COPY INTO", Fail: &sfdouble.Failure{Number: 100112, State: "22000", Message: "Remote file was not found."}})
		wantCause(f)
	})
}
