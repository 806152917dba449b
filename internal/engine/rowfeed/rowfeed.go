// Package rowfeed takes what a source gives: rows, records, blocks, bad rows and signals. A [Feeder] passes them through
// the table's rules to an intake, and a [Surveyor] to the first pass of inference. Neither knows how a load commits.
package rowfeed

import (
	"context"
	"errors"
	"iter"
)

// Reader is a [Feeder] or a [Surveyor]. One goroutine uses it at a time.
type Reader[T any] interface {
	// Add takes one row, and keeps no reference to anything in it that can change.
	Add(T) error
	// Signal takes a position that comes between pushed rows.
	Signal(error) error
	// ReadAll takes all that an iterator gives. The context is the source's.
	ReadAll(context.Context, iter.Seq2[T, error]) error
}

// Sharing is for a load that another goroutine works on while the source runs. Its zero value is for any other.
type Sharing struct {
	// Guard is called around each row, block, signal or survey, and never while the source is waited for.
	// What it returns stands for what take did, and an error stops the source.
	Guard func(take func() error) error
	// SourceFailed is called inside take, if the error that take will return is the source's own and not the load's.
	SourceFailed func()
	// Stream tells the source that the load commits as it goes, so that a reader need never end.
	Stream bool
}

func (s *Sharing) guard(take func() error) error {
	if s.Guard == nil {
		return take()
	}
	return s.Guard(take)
}

// ofSource passes on an error that is the source's own, or nil.
func (s *Sharing) ofSource(err error) error {
	if err != nil && s.SourceFailed != nil {
		s.SourceFailed()
	}
	return err
}

// ErrNilIterator is the error for a source that is nil.
var ErrNilIterator = errors.New("the iterator is nil")

// errReturned stops an iterator that yields after it has returned.
var errReturned = errors.New("the iterator has returned")
