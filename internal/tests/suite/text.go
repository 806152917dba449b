package suite

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/landfall/landfall/internal/data/jsonform"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// The suite writes a row as one line, such as "7|2024-01-31|NULL", whose cells
// are as [typemap.Value.String] gives them.
const (
	separator = "|"
	null      = "NULL"
	unchanged = "UNCHANGED"
	// nullWord stands for the string that spells NULL.
	nullWord = "'NULL'"
)

func line(cells ...string) string { return strings.Join(cells, separator) }

// numbered returns the lines that a format gives for the numbers 1 to n.
func numbered(n int, format string) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf(format, i+1)
	}
	return lines
}

// parseRow leaves each cell as text, for the load to fit to its column.
func parseRow(text string) (row typemap.Row) {
	for cell := range strings.SplitSeq(text, separator) {
		switch cell {
		case null:
			row = append(row, typemap.Value{})
		case unchanged:
			row = append(row, typemap.Unchanged())
		case nullWord:
			row = append(row, typemap.StringValue(null))
		default:
			row = append(row, typemap.StringValue(cell))
		}
	}
	return row
}

func formatCell(v typemap.Value) string {
	if v.Kind() == typemap.String && v.Text() == null {
		return nullWord
	}
	return v.String()
}

// byMeaning respells a line's JSON cells.
func byMeaning(columns typemap.Schema, text string) string {
	cells := strings.Split(text, separator)
	for i, c := range columns[:min(len(columns), len(cells))] {
		if c.Type.Kind == typemap.JSON {
			cells[i] = jsonform.Canonical(cells[i])
		}
	}
	return line(cells...)
}

type source = land.Extract[typemap.Row]

// sourceOf yields the lines, whatever the watermark.
func sourceOf(lines ...string) source { return sourceEndingIn(nil, lines...) }

// sourceReaching yields the lines, and then reports its position.
func sourceReaching(mark watermark.Mark, lines ...string) source {
	return sourceEndingIn(watermark.Reached{Mark: mark}, lines...)
}

func sourceEndingIn(last error, lines ...string) source {
	return func(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] {
		return func(yield func(typemap.Row, error) bool) {
			for _, text := range lines {
				if !yield(parseRow(text), nil) {
					return
				}
			}
			if last != nil {
				yield(nil, last)
			}
		}
	}
}

// slowly lets something happen after a load has read the ledger, and before it has its rows.
func slowly(rows source, meanwhile func(since watermark.Mark)) source {
	return func(ctx context.Context, since watermark.Mark) iter.Seq2[typemap.Row, error] {
		meanwhile(since)
		return rows(ctx, since)
	}
}

// unread is a source that fails the test if a load asks it for rows.
func (e env) unread() source {
	return slowly(sourceOf(), func(watermark.Mark) { e.Error("the source was read") })
}

// readFrom fails the test unless the load asks for rows from the given mark.
func (e env) readFrom(want watermark.Mark, rows source) source {
	return slowly(rows, func(since watermark.Mark) { expect(e, "start of the read", since, want) })
}
