package main

import (
	"context"
	"iter"

	"github.com/landfall/landfall/watermark"
)

// stream stands in for one partition of a topic. An event's index is its offset.
type stream []Change

// read yields the events from an offset on, and after each the offset to go on from.
// It is the part to rewrite for your own broker: seek there, stop at the end offset that
// you found at the start, and commit no offset.
func (s stream) read(_ context.Context, since watermark.Mark) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		for offset := since.Int(); offset < int64(len(s)); offset++ {
			if !yield(s[offset], nil) || !yield(Change{}, watermark.Reached{Mark: watermark.Int(offset + 1)}) {
				return
			}
		}
	}
}

func demoStream() stream {
	return stream{
		{ID: 1, LSN: 10, Plan: "free"},
		{ID: 1, LSN: 40, Plan: "enterprise"},
		{ID: 2, LSN: 50, Deleted: true}, // before the row that it deletes
		{ID: 3, LSN: 60, Plan: "team"},
		{ID: 2, LSN: 20, Plan: "free"},
		{ID: 1, LSN: 30, Plan: "team"}, // late
		{ID: 3, LSN: 60, Plan: "team"}, // sent twice
	}
}
