package processtest

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/e2e/processtest/doubles"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

const jobVariable = "LANDFALL_PROCESSTEST_JOB"

// job is the work of one loader process.
type job struct {
	Endpoints doubles.Endpoints
	Workload  string
	// Loader is 0 or 1. It makes the loads from Next up to, and without, Loads.
	Loader, Next, Loads int
}

type eventKind string

const (
	ready      eventKind = "ready"      // it waits for a line on its input
	committing eventKind = "committing" // so does this
	lostRace   eventKind = "lost race"
	conflict   eventKind = "conflict"
	landed     eventKind = "landed"
)

// event is a line of a loader's output.
type event struct {
	Kind         eventKind
	Loader, Load int
	Replayed     bool
	Counts       merge.Counts
	Watermark    int64
}

// supervisor is a loader's line to the test.
type supervisor struct {
	events  *json.Encoder
	answers *bufio.Reader
}

func (s supervisor) tell(e event) { must(0, s.events.Encode(e)) }

// ask panics if the test has gone, so that no loader outlives it.
func (s supervisor) ask(kind eventKind) {
	s.tell(event{Kind: kind})
	must(s.answers.ReadString('\n'))
}

// supervisedWarehouse lets the test choose when each commit is sent.
type supervisedWarehouse struct {
	land.Warehouse
	supervisor
}

func (w supervisedWarehouse) Connect(ctx context.Context, tag audit.Tag, log *audit.Log) (driver.Session, error) {
	session, err := w.Warehouse.Connect(ctx, tag, log)
	return supervisedSession{session, w.supervisor}, err
}

type supervisedSession struct {
	driver.Session
	supervisor
}

func (s supervisedSession) Unwrap() driver.Session { return s.Session }

func (s supervisedSession) Commit(ctx context.Context, statements []merge.Statement) error {
	s.ask(committing)
	err := s.Session.Commit(ctx, statements)
	if errors.Is(err, driver.ErrRolledBack) {
		s.tell(event{Kind: lostRace})
	}
	return err
}

func (j job) table(wh land.Warehouse) *land.Table[row] {
	return must(land.NewTable[row](wh, j.Workload, land.Options{
		Mode: workloads()[j.Workload].mode, Retry: land.Retry{Tries: 50, FirstWait: time.Millisecond, MaxWait: 50 * time.Millisecond},
	}))
}

// runLoader panics at any error but a conflict, which the test counts.
func runLoader(jobJSON string) {
	var j job
	must(0, json.Unmarshal([]byte(jobJSON), &j))
	ctx, test := context.Background(), supervisor{json.NewEncoder(os.Stdout), bufio.NewReader(os.Stdin)}
	wh, closeAll := j.Endpoints.Open(ctx)
	table := j.table(supervisedWarehouse{wh, test})
	test.ask(ready)
	for ; j.Next < j.Loads; j.Next++ {
		result, err := workloads()[j.Workload].load(ctx, table, j)
		if errors.Is(err, land.ErrConflict) {
			test.tell(event{Kind: conflict, Load: j.Next})
			continue
		}
		must(0, errors.Join(err, result.Cleanup))
		test.tell(event{Kind: landed, Loader: j.Loader, Load: j.Next, Replayed: result.Replayed(), Counts: result.Counts, Watermark: result.Watermark.Int()})
	}
	must(0, closeAll())
}
