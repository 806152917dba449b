package rowfeed

import (
	"context"
	"iter"
	"reflect"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/typemap"
)

// reading is one iterator on its way into a feeder.
type reading[T any] struct {
	feeder *Feeder[T]
	load   handover.Load
	// failure stops the iterator, also one that goes on after it was told to stop.
	failure error
}

// ReadAll is as in [Reader].
func (f *Feeder[T]) ReadAll(ctx context.Context, rows iter.Seq2[T, error]) error {
	if rows == nil {
		return ErrNilIterator
	}
	r := &reading[T]{feeder: f}
	r.load = handover.Load{Context: ctx, Table: f.records.Table, TakeBlock: r.takeBlock, SeeFields: f.LastRow.keepFields}
	yield := r.yield()
	if values, ok := any(rows).(iter.Seq2[typemap.Row, error]); ok {
		r.load.TakeRow, _ = any(yield).(func(typemap.Row, error) bool)
		values(r.load.Yield)
	} else {
		rows(yield)
	}
	result := r.failure
	r.failure = errReturned
	if result == nil {
		f.Flush()
	}
	return result
}

// yield is not inlined, so that the functions that it returns all have the code by which [loadOf] knows them.
//
//go:noinline
func (r *reading[T]) yield() func(T, error) bool {
	f := r.feeder
	return func(row T, err error) bool {
		if r.failure != nil {
			return false
		}
		f.current = row
		if err == nil && f.Guard == nil && f.currentRow == nil {
			r.failure = f.addCurrent()
		} else if asked, ok := err.(*introduction); ok { //nolint:errorlint // Only loadOf makes one.
			asked.load = &r.load
		} else {
			f.yielded = err
			r.failure = f.guard(f.take)
		}
		return r.failure == nil
	}
}

func (r *reading[T]) takeBlock(b *block.Block) bool {
	if r.failure == nil {
		r.feeder.block = b
		r.failure = r.feeder.guard(r.feeder.takeBlock)
	}
	return r.failure == nil
}

// introduction is how [Bind] asks a reading for its load.
type introduction struct{ load *handover.Load }

func (*introduction) Error() string { return "a source asks for blocks" }

// loadOf is [handover.LoadOf] for rows of any type. It only saves time: with nil, the same rows go one by one.
func loadOf[T any](yield func(T, error) bool) *handover.Load {
	if values, ok := any(yield).(func(typemap.Row, error) bool); ok {
		return handover.LoadOf(values)
	}
	if reflect.ValueOf(yield).Pointer() != reflect.ValueOf(new(reading[T]).yield()).Pointer() {
		return nil
	}
	var asked introduction
	yield(*new(T), &asked)
	return asked.load
}
