package releasetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/landfall/landfall/internal/e2e/releasetest/pipeline"
)

const (
	schema = "id:int64,v:int64,w:int64,day:date,note:string,gone:bool"

	committed = "committed"
	replayed  = "replayed"
	staged    = "staged"
	failed    = "failed"
	done      = "done"
)

func row(id, version int) string {
	return fmt.Sprintf("%d|%d|%d|2026-03-0%d|note %[1]d.%[2]d|false", id, version, 100-version, 1+id%3)
}

func deletion(id, version int) string { return strings.Replace(row(id, version), "false", "true", 1) }

func badRow(id, version int) string { return strings.Replace(row(id, version), "2026-03", "never", 1) }

func load(call pipeline.Call, loadID string, rows ...string) pipeline.Request {
	return pipeline.Request{Call: call, LoadID: loadID, Rows: rows}
}

func sync(loadID string, rows ...string) pipeline.Request {
	return load(pipeline.Sync, loadID, rows...)
}

func command(line string) pipeline.Request {
	return pipeline.Request{Call: pipeline.Command, Args: strings.Fields(line)}
}

// story is one table's life under several builds.
type story struct {
	*testing.T
	table pipeline.Table
	now   time.Time
	// release is the build that the team upgrades from.
	release build
	// mixed gets each request from the build that the story names. Reference gets it from the
	// release, and so shows what a team that never upgraded would see.
	mixed, reference *database
}

func newStory(t *testing.T, programs map[build]string, release build, table pipeline.Table) *story {
	table.Schema = schema
	return &story{
		T: t, table: table, release: release, now: time.Date(2026, 3, 10, 0, 0, 0, 0, time.UTC),
		mixed: newDatabase(t, programs), reference: newDatabase(t, programs),
	}
}

func expect[T any](s *story, what string, got, want T) {
	s.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// alone sends a request to the mixed database only, where the builds are meant to differ.
func (s *story) alone(b build, r pipeline.Request, outcome string) pipeline.Reply {
	s.Helper()
	s.now = s.now.Add(time.Minute)
	r.Table, r.Now = s.table, s.now
	reply := s.mixed.ask(b, r)
	if reply.Outcome != outcome {
		s.Fatalf("%s %s%v by the %s build: want %s, got %+v", r.Call, r.LoadID, r.Args, b, outcome, reply)
	}
	return reply
}

// do wants an outcome, and the reply and the target's rows that the release alone gives.
func (s *story) do(b build, r pipeline.Request, outcome string) pipeline.Reply {
	s.Helper()
	got := s.alone(b, r, outcome)
	r.Table, r.Now = s.table, s.now
	want := s.reference.ask(s.release, r)
	want.Error = got.Error // its wording is no promise
	if b != s.release {
		want.Output = got.Output // nor is a command's
	}
	what := fmt.Sprintf("%s %s%v by the %s build", r.Call, r.LoadID, r.Args, b)
	expect(s, what, got, want)
	if outcome != staged {
		const rows = "SELECT t::VARCHAR FROM t ORDER BY ALL"
		expect(s, "rows after "+what, s.mixed.read(pipeline.SQL, rows), s.reference.read(pipeline.SQL, rows))
	}
	return got
}

// refused wants a failure whose text has all the words, and no change to any table.
func (s *story) refused(b build, r pipeline.Request, words ...string) {
	s.Helper()
	before := s.mixed.read(pipeline.Dump)
	reply := s.alone(b, r, failed)
	if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(reply.Error), word) }) {
		s.Fatalf("want an error with %q, got %s", words, reply.Error)
	}
	expect(s, "the tables after a refusal", s.mixed.read(pipeline.Dump), before)
}

// expectColumn checks the target's values of an expression, in order.
func (s *story) expectColumn(expression string, want ...string) {
	s.Helper()
	expect(s, expression, s.mixed.read(pipeline.SQL, "SELECT ("+expression+")::VARCHAR FROM t ORDER BY ALL"), want)
}

// expectRejects exports the bad rows, and counts them.
func (s *story) expectRejects(b build, want int) {
	s.Helper()
	expect(s, "bad rows stored", len(s.alone(b, command("rejects export t"), done).Output)-1, want)
}

// expireLedger has retention remove the entries so far.
func (s *story) expireLedger(b build) {
	s.Helper()
	s.now = s.now.AddDate(0, 0, 3)
	s.do(b, command("gc -ledger 1 -yes"), done)
}
