package block

import "slices"

// WithFilled returns a view of the block in which the source has had a field for each of some columns.
func (b *Block) WithFilled(columns []int) *Block {
	if len(columns) == 0 {
		return b
	}
	isFilled := func(column int) bool { return slices.Contains(columns, column) }
	view := *b
	view.Lacking = slices.DeleteFunc(slices.Clone(b.Lacking), isFilled)
	view.Missing = slices.DeleteFunc(slices.Clone(b.Missing), isFilled)
	view.MissingMembers = slices.DeleteFunc(slices.Clone(b.MissingMembers), func(m Member) bool { return isFilled(m.Column) })
	if b.ByRow == nil {
		return &view
	}
	view.ByRow = &FieldsByRow{GivenUntil: slices.Clone(b.ByRow.GivenUntil), IgnoresUntil: b.ByRow.IgnoresUntil, Ignored: IgnoredFields{}}
	for _, column := range columns {
		view.ByRow.GivenUntil[column] = b.Len
	}
	for name, apart := range b.ByRow.Ignored {
		view.ByRow.Ignored[name] = slices.DeleteFunc(slices.Clone(apart), isFilled)
	}
	return &view
}
