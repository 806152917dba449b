package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// Only its place ties a CSV field to its name. One separator too many or too few shifts the fields after it,
// and can take a masked value into a column that has no mask.

// longestShift is how many separators a line with the header's number of fields is supposed to have gained or lost.
const longestShift = 2

// landsInClear reports whether the field at some place in a line, which may be past its ends, has a column and no mask.
func (c *csvDecoder) landsInClear(place int) bool {
	return 0 <= place && place < len(c.record.fields) && c.header.positions[place] >= 0 && !slices.Contains(c.header.masked, place)
}

// checkExtraFields refuses a line that is longer than the header, if that may have put a masked value in another column.
func (c *csvDecoder) checkExtraFields() *typemap.RowError {
	extra := c.record.count - len(c.header.names)
	for _, masked := range c.header.masked {
		for place := masked + 1; place <= min(masked+extra, len(c.record.fields)-1); place++ {
			if !c.landsInClear(place) || c.record.fields[place].text == "" {
				continue
			}
			if c.mayHaveSlipped(place) {
				return malformed("", fmt.Errorf("this row has %d fields for %d names, so the masked %s may have slipped into %s: "+
					"quote any field that holds %q, or give the extra fields names, and drop those by a rule",
					c.record.count, len(c.header.names), quote(c.header.names[masked]), quote(c.header.names[place]), c.header.separator))
			}
		}
	}
	return nil
}

// mayHaveSlipped is asked of a field in a line that is longer than the header. Empty fields at the end
// are what Options.Ragged is for, unless some field starts as the rest of another would.
func (c *csvDecoder) mayHaveSlipped(place int) bool {
	endsEmpty := c.opts.Ragged && c.record.filled <= len(c.header.names)
	isRest := func(f csvField) bool { return !f.quoted && strings.HasPrefix(f.text, " ") }
	return !endsEmpty || slices.ContainsFunc(c.record.fields[:place], isRest)
}

// knowsMasks is false for a source that has its own schema, behind a loop. Its rows then take their line along, for the load to judge.
func (c *csvDecoder) knowsMasks() bool { return c.table.Schema != nil }

// awaitsMasks reports whether masks that are not known here could make the line a bad row for its extra fields.
func (c *csvDecoder) awaitsMasks() bool {
	return !c.knowsMasks() && c.record.count > len(c.header.names) && c.mayHaveSlipped(len(c.record.fields))
}

func (c *csvDecoder) withRecheck(row typemap.Row, line string) typemap.Row {
	return record.WithRecheck(row, c.recheck(line))
}

func (c *csvDecoder) traceRecheck(bad *typemap.RowError, line string) {
	record.SetTrace(bad, &record.Trace{Values: bad.Values, Recheck: c.recheck(line)})
}

// recheck has a decoder of its own, as this one goes on to other lines.
func (c *csvDecoder) recheck(line string) record.Recheck {
	return func(masked func([]string) []bool) *typemap.RowError {
		again := &csvDecoder{layout: c.layout, header: c.header, syntax: c.syntax}
		again.header.findMasked(c.layout, masked(c.schema.Names()))
		_, bad, _ := again.row(line) // it has been split before
		if bad != nil {
			bad.File = c.opts.Name
		}
		return bad
	}
}

// reach is how far a field of the line may be from its place.
func (c *csvDecoder) reach() int { return longestShift + max(len(c.header.names)-c.record.count, 0) }

// asShiftable marks the error of the field at some place, unless no masked value could be there.
func (c *csvDecoder) asShiftable(err error, place int) error {
	isNear := func(masked int) bool { return max(masked-place, place-masked) <= c.reach() }
	if c.knowsMasks() && !slices.ContainsFunc(c.header.masked, isNear) {
		return err
	}
	return rules.Shiftable{Err: err}
}

// withholdShifted takes the values of a line whose field at some place does not fit its column. It clears
// each that a masked one would have slipped into, by a shift that would also explain the fault.
func (c *csvDecoder) withholdShifted(row typemap.Row, fault int) {
	reach := c.reach()
	for _, masked := range c.header.masked {
		for place := masked - reach; place <= masked+reach; place++ {
			if c.landsInClear(place) && c.fitShifted(min(place, fault), max(place, fault), place-masked) {
				row[c.header.positions[place]] = typemap.Value{}
			}
		}
	}
}

// fitShifted reports whether the fields from one place to another would each fit the column that is so many before its own.
func (c *csvDecoder) fitShifted(first, last, shift int) bool {
	for place := first; place <= last; place++ {
		own := place - shift
		if own < 0 || own >= len(c.header.positions) {
			return false
		}
		if position := c.header.positions[own]; position >= 0 {
			t := c.schema[position].Type
			text, null := c.text(c.record.fields[place], t.Kind)
			if _, err := c.opts.parse(t, text); err != nil && !null {
				return false
			}
		}
	}
	return true
}

// leftOut returns the line's unmasked fields whose values a bad row lacks.
func (c *csvDecoder) leftOut(row typemap.Row) (fields []string) {
	for place, field := range c.record.fields[:min(len(c.record.fields), len(c.header.positions))] {
		if c.landsInClear(place) && field.text != "" && row[c.header.positions[place]].IsNull() {
			fields = append(fields, field.text)
		}
	}
	return fields
}
