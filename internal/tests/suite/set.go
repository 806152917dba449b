package suite

import (
	"errors"

	"github.com/landfall/landfall/internal/engine/intercept"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
)

// set is tables under test that commit together, and a way of loading them. Its modifiers return a copy.
type set struct {
	env
	members []target
	opts    land.LoadOptions
	hooks   []intercept.Hook
}

func together(members ...target) set { return set{env: members[0].env, members: members} }

func (s set) as(loadID string) set {
	s.opts.LoadID = loadID
	return s
}

func (s set) resuming() set {
	s.opts.Resume = true
	return s
}

func (s set) hooked(hooks ...intercept.Hook) set {
	s.hooks = hooks
	return s
}

func (s set) open() (typed []*land.Table[typemap.Row], tables []land.AnyTable) {
	s.Helper()
	warehouse := intercept.Wrap(s.warehouse, intercept.Chain(s.hooks...))
	s.Cleanup(func() { s.must(warehouse.Close()) })
	for _, x := range s.members {
		x.warehouse = warehouse
		typed = append(typed, x.open())
		tables = append(tables, typed[len(typed)-1])
	}
	return typed, tables
}

// fill begins a Tx, and gives each table the rows of its source.
func (s set) fill(sources ...source) (*land.Tx, error) {
	s.Helper()
	typed, tables := s.open()
	tx, err := land.Begin(s.Context(), &s.opts, tables...)
	for i := 0; err == nil && i < len(typed) && !tx.Committed(); i++ {
		batch := typed[i].In(tx)
		_ = batch.AddAll(sources[i](s.Context(), batch.Since())) // the Tx must fail by itself
	}
	return tx, err
}

func (s set) load(sources ...source) outcomes {
	s.Helper()
	tx, err := s.fill(sources...)
	if err != nil {
		return s.outcomes(nil, err)
	}
	return s.outcomes(tx.Commit())
}

func (s set) stage(sources ...source) outcomes {
	s.Helper()
	tx, err := s.fill(sources...)
	s.must(err)
	return s.outcomes(tx.Stage())
}

func (s set) loadStaged() outcomes {
	s.Helper()
	_, tables := s.open()
	return s.outcomes(land.LoadStaged(s.Context(), s.opts.LoadID, tables...))
}

func (s set) admins() (admins []land.Admin) {
	typed, _ := s.open()
	for _, table := range typed {
		admins = append(admins, table.Admin())
	}
	return admins
}

// outcomes is how a call ended for each table. It has none if the call did not begin.
type outcomes struct {
	each []outcome
	err  error
	e    env
}

func (e env) outcomes(results []land.Result, err error) outcomes {
	all := outcomes{err: err, e: e}
	for _, result := range results {
		all.each = append(all.each, e.outcome(result, err))
	}
	return all
}

func (o outcomes) committed(want ...counts) { o.e.Helper(); o.check(outcome.committed, want) }

func (o outcomes) replayed(want ...counts) { o.e.Helper(); o.check(outcome.replayed, want) }

func (o outcomes) check(check func(outcome, counts) outcome, want []counts) {
	o.e.Helper()
	o.e.must(o.err)
	expect(o.e, "number of results", len(o.each), len(want))
	for i, one := range o.each {
		check(one, want[i])
	}
}

// failedIn checks that the call failed for all tables, with an error that names one.
func (o outcomes) failedIn(x target, causes ...error) outcome {
	o.e.Helper()
	whole := outcome{err: o.err, e: o.e}
	expect(o.e, "table of the error", causeOf[*land.Error](whole).Table, x.name.String())
	for _, one := range o.each {
		one.failed(causes...)
	}
	return whole
}

func (e env) setError(err error) *land.TableSetError {
	e.Helper()
	refusal, ok := errors.AsType[*land.TableSetError](err)
	if !ok {
		e.Fatalf("got error %v, want one about the set of tables", err)
	}
	return refusal
}
