package source

import (
	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// A field that a header lacks is missing, and a load does not let it clear stored values. A field that a JSON record
// lacks is NULL, as many sources leave those out. It counts as missing beside an ignored field: at once if that has a like name,
// and otherwise if no row of the batch has it, which only the load can tell.

// expectHeader is for a file that lists its fields.
func (l *layout) expectHeader() {
	l.hasHeader = true
	for i := range l.expected {
		l.expected[i].Store(true)
	}
}

// expectNoMembers is for a struct that the load flattens, whose members only its values show.
func (l *layout) expectNoMembers(field string) {
	for i, c := range l.schema {
		if rules.IsInside(c.Name, field) || rules.IsInside(c.Name, l.table.Rules.Name(field)) {
			l.expected[i].Store(false)
		}
	}
}

// expectInPlaceOf takes a field that has no column, and is ignored for that.
func (l *layout) expectInPlaceOf(field string) {
	if l.hasHeader {
		return
	}
	l.ignores.Store(true)
	for i, c := range l.schema {
		if !l.given[i].Load() && (rules.Alike(field, c.Name) || rules.Alike(field, l.table.Rules.Name(c.Name))) {
			l.expected[i].Store(true)
		}
	}
}

// appendMissing takes the columns that no field has been for.
func (l *layout) appendMissing(positions, lacking []int) []int {
	for _, i := range lacking {
		if l.expected[i].Load() {
			positions = append(positions, i)
		}
	}
	return positions
}

// notingRows has a JSON decoder tell its block which rows had each field, since a load judges each part by its own rows.
func (c *columns) notingRows(decode recordDecoder) recordDecoder {
	if !c.table.Rules.IgnoresUndeclared() {
		return decode
	}
	return func(record string, b *block.Block) (*typemap.RowError, error) {
		if b.Len == 0 {
			clear(c.byRow.GivenUntil)
			c.byRow.IgnoresUntil = 0
			b.ByRow = &c.byRow
		}
		c.rows = b.Len + 1
		return decode(record, b)
	}
}

// noteField takes the position of a field of the record that is being read.
func (c *columns) noteField(position int) {
	if position >= 0 {
		c.byRow.GivenUntil[position] = c.rows
	} else if position == ignored {
		c.byRow.IgnoresUntil = c.rows
	}
}
