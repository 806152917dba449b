package suite

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

func costedTests() topic {
	return topic{
		"a load and its replay record every statement":  successIsRecorded,
		"a failed statement is recorded with its error": failureIsRecorded,
		"a load that meets bad input records its reads": badInputIsRecorded,
	}
}

// recordsOf allows for a driver that sends several statements as one script.
func (o outcome) recordsOf(sql string) []audit.Statement {
	return slices.DeleteFunc(slices.Clone(o.Statements), func(s audit.Statement) bool { return !strings.Contains(s.SQL, sql) })
}

func (o outcome) expectRecorded(calls []*intercept.Call) {
	o.e.Helper()
	sent := map[string]int{}
	for _, call := range calls {
		for _, s := range call.Statements {
			sent[s.SQL]++
		}
	}
	expect(o.e, "statements were sent", len(sent) > 0, true)
	for sql, times := range sent {
		if records := len(o.recordsOf(sql)); records < times {
			o.e.Errorf("got %d records of a statement that was sent %d times:\n%s", records, times, sql)
		}
	}
	for _, s := range o.Statements {
		if s.Step == "" || s.Started.IsZero() || s.Duration < 0 {
			o.e.Errorf("a record lacks its step or time: %+v", s)
		}
	}
}

func successIsRecorded(e env) {
	d := laterUpsert()
	x := d.prepare(e).as("costed").with(func(o *land.Options) {
		o.Pipeline, o.Env, o.Labels = "orders", "test", map[string]string{"team": "data"}
	})
	var sent, resent intercept.Trace
	first := x.hooked(sent.Record).sync(d.source()).committed(d.counts)
	first.expectRecorded(sent.Calls(intercept.Any))
	expect(e, "the staging load has a record", slices.ContainsFunc(first.Statements, func(s audit.Statement) bool { return s.Step == "load" }), true)
	expect(e, "tag", first.Tag, audit.Tag{
		Pipeline: "orders", Env: "test", Table: x.name.String(), LoadID: "costed", Attempt: first.Attempt, Labels: x.opts.Labels,
	})

	replay := x.hooked(resent.Record).sync(e.unread()).replayed(d.counts)
	replay.expectRecorded(resent.Calls(intercept.Any))
	expect(e, "the attempts differ", replay.Attempt != first.Attempt, true)
}

func failureIsRecorded(e env) {
	for _, step := range []string{merge.StepCreate, merge.StepClassify, merge.StepEntry} {
		x := e.versionedTable()
		broken := x.failingUpdate()
		if step == merge.StepClassify {
			broken = "SELECT no_such_column FROM " + x.quote(x.name)
		}
		var sent intercept.Trace
		result := x.hooked(sent.Record, onStep(step, func(s *merge.Statement) { s.SQL = broken })).load("1|1|a").failed()
		result.expectRecorded(sent.Calls(intercept.Any))
		if !slices.ContainsFunc(result.recordsOf(broken), func(s audit.Statement) bool { return s.Error != "" }) {
			e.Errorf("no record has the error of the %s statement: %+v", step, result.Statements)
		}
		expect(e, "the load's record has an error", result.Error != "", true)
	}
}

func badInputIsRecorded(e env) {
	x := e.plainTable()
	x.seed("1") // a driver that can tell a missing ledger would otherwise be sent no query
	var sent intercept.Trace
	x.hooked(sent.Record).load("many").failed().expectRecorded(sent.Calls(intercept.Any))
}
