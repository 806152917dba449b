package audit_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/landfall/landfall/audit"
)

func TestFailureIsRecordedWithUnknownCost(t *testing.T) {
	var log audit.Log
	lost := errors.New("lost")
	err := log.Record("apply", "MERGE", func(s *audit.Statement) error {
		s.ID = "job"
		return lost
	})
	got := log.Statements()
	if !errors.Is(err, lost) || len(got) != 1 || got[0].Error != "lost" || got[0].ID != "job" || got[0].Started.IsZero() {
		t.Fatalf("got %+v, %v", got, err)
	}
	if (audit.Load{Statements: got}).Cost().Known {
		t.Error("the cost is said to be known")
	}
	log.SetCost("job", audit.Cost{Known: true, BytesScanned: 7})
	if cost := (audit.Load{Statements: log.Statements()}).Cost(); cost != (audit.Cost{Known: true, BytesScanned: 7}) {
		t.Errorf("cost %+v", cost)
	}
}

// A script's cost includes its children's, so they are not added again.
func ExampleLoad_Cost() {
	load := audit.Load{Statements: []audit.Statement{
		{ID: "survey", Cost: audit.Cost{Known: true, BytesBilled: 10}},
		{ID: "script", Cost: audit.Cost{Known: true, BytesBilled: 30}},
		{ID: "merge", Parent: "script", Cost: audit.Cost{Known: true, BytesBilled: 20}},
	}}
	fmt.Println(load.Cost().BytesBilled)
	// Output: 40
}
