package pipeline

import (
	"context"
	"errors"
	"iter"
	"strconv"
	"strings"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// source yields the request's rows, and notes the mark that it was given. Where no cursor
// column gives a position, it reports one after the last row that has it.
func (r Request) source(given *string) land.Extract[typemap.Row] {
	reports := r.Call == Seed || r.Table.Cursor == "" && r.Table.Incremental()
	return func(_ context.Context, since watermark.Mark) iter.Seq2[typemap.Row, error] {
		*given = "from " + since.String()
		return func(yield func(typemap.Row, error) bool) {
			reached := since.Int()
			for i, line := range r.Rows {
				row, position := parseRow(line)
				if r.FromMark && (position < since.Int() || reports && position == since.Int()) {
					continue
				}
				reached = max(reached, position)
				isLast := i == len(r.Rows)-1 || positionOf(r.Rows[i+1]) > reached
				if !yield(row, nil) || reports && isLast && !yield(nil, watermark.Reached{Mark: watermark.Int(reached)}) {
					return
				}
			}
			if r.Dies {
				yield(nil, errors.New("the source died"))
			}
		}
	}
}

func parseRow(line string) (row typemap.Row, position int64) {
	for i, cell := range strings.Split(line, "|") {
		if row = append(row, typemap.StringValue(cell)); i == 1 {
			position, _ = strconv.ParseInt(cell, 10, 64) // a row with no position has the first
		}
	}
	return row, position
}

func positionOf(line string) int64 {
	_, position := parseRow(line)
	return position
}
