package suite

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/typemap"
)

// RunAndCheckShapes is [Run]. It then fails for each shape of SQL that none of the driver's tests has sent,
// as that shape would never reach the doubles in CI.
func RunAndCheckShapes(t *testing.T, opts Options) {
	t.Helper()
	sent := shapes{senders: map[string][]testName{}}
	all := allTopics(opts)
	total := 0
	for topicName, tests := range all {
		for name, test := range tests {
			tests[name] = sent.recording(testName{topicName, name}, test)
			total++
		}
	}
	run(t, opts, all)
	if sent.tests == total && !t.Failed() { // or some tests were filtered out, or ended early
		sent.expectEachFromADriverTest(t)
	}
}

// shapes notes which tests send each shape of SQL.
type shapes struct {
	mu      sync.Mutex
	tests   int
	senders map[string][]testName
}

func (s *shapes) recording(name testName, test func(env)) func(env) {
	return func(e env) {
		var trace intercept.Trace
		e.warehouse = intercept.Wrap(e.warehouse, trace.Record)
		test(e)

		own, reader := map[string]bool{}, newShapeReader(e.warehouse.Dialect())
		for _, call := range trace.Calls(intercept.Any) {
			for _, statement := range call.Statements {
				own[statement.Step+": "+reader.keywords(statement.SQL)] = true
			}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.tests++
		if name.topic == propertyTopic { // its statements vary with the seeds that a run chooses
			return
		}
		for shape := range own {
			s.senders[shape] = append(s.senders[shape], name)
		}
	}
}

func (s *shapes) expectEachFromADriverTest(t *testing.T) {
	t.Helper()
	for _, shape := range slices.Sorted(maps.Keys(s.senders)) {
		if senders := s.senders[shape]; !slices.ContainsFunc(senders, testName.provesDriver) {
			t.Errorf("no test of a driver sends %q: add one of these to internal/tests/suite/driver.go: %q", shape, senders)
		}
	}
}

// shapeReader finds a statement's keywords, types and functions, which Landfall writes in capitals.
type shapeReader struct{ tokens *regexp.Regexp }

func newShapeReader(dialect typemap.Dialect) shapeReader {
	literal := `'(?:[^'\\]|\\.)*'`
	if dialect == typemap.DuckDB { // it has no backslash escapes
		literal = `'[^']*'`
	}
	return shapeReader{regexp.MustCompile(`(?s)` + literal + `|"[^"]*"|` + "`(?:[^`\\\\]|\\\\.)*`" + `|\b[A-Z][A-Z_0-9]+\b`)}
}

// keywords returns each of them once, in sorted order, and without names or literals.
func (r shapeReader) keywords(sql string) string {
	words := slices.DeleteFunc(r.tokens.FindAllString(sql, -1), func(token string) bool { return strings.ContainsAny(token[:1], "'\"`") })
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}
