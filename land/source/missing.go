package source

import (
	"slices"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// A field that a header lacks is missing, and a load does not let it clear stored values. A field that a JSON record
// lacks is NULL, as many sources leave those out. It counts as missing beside an ignored field: at once if that has a like name,
// and otherwise if no row of the batch has both, which only the load can tell.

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
		if l.isInside(c.Name, field) {
			l.expected[i].Store(false)
		}
	}
}

func (l *layout) isInside(column, field string) bool {
	return rules.IsInside(column, field) || rules.IsInside(column, l.table.Rules.Name(field))
}

// expectOtherMembers takes a value of such a struct, which shows every member that the file has for it, down to those that are NULL.
func (c *columns) expectOtherMembers(field string, value typemap.Value) {
	mayCome := make([]bool, len(c.schema))
	eachFlattened(c.table.Batch, field, value, 0, func(member string, _ typemap.Value) {
		position, _ := c.find(member)
		for i, column := range c.schema {
			mayCome[i] = mayCome[i] || i == position || c.isInside(column.Name, member)
		}
	})
	for i, column := range c.schema {
		if !mayCome[i] && c.isInside(column.Name, field) {
			c.expected[i].Store(true)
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
	c.byRow.Ignored = block.IgnoredFields{}
	return func(record string, b *block.Block) (*typemap.RowError, error) {
		if b.Len == 0 {
			clear(c.byRow.GivenUntil)
			c.byRow.IgnoresUntil = 0
			clear(c.byRow.Ignored)
			b.ByRow = &c.byRow
		}
		c.rows = b.Len + 1
		c.ignoredInRow = c.ignoredInRow[:0]
		bad, err := decode(record, b)
		if bad == nil && len(c.ignoredInRow) > 0 {
			c.noteIgnored()
		}
		return bad, err
	}
}

// noteIgnored notes which columns the record has lacked beside its ignored fields.
func (c *columns) noteIgnored() {
	c.lackingInRow = c.lackingInRow[:0]
	for i, until := range c.byRow.GivenUntil {
		if until < c.rows && !slices.Contains(c.patches, i) {
			c.lackingInRow = append(c.lackingInRow, i)
		}
	}
	for _, name := range c.ignoredInRow {
		c.byRow.Ignored.Note(name, c.lackingInRow)
	}
}

// noteField takes a field of the record that is being read.
func (c *columns) noteField(name string, position int) {
	if position >= 0 {
		c.byRow.GivenUntil[position] = c.rows
	} else if position == ignored {
		c.byRow.IgnoresUntil = c.rows
		c.ignoredInRow = append(c.ignoredInRow, name)
	}
}
