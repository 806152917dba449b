package block

// FieldsByRow says where in a block each field last came, so that rows after a source has renamed it are not taken to have it.
type FieldsByRow struct {
	// GivenUntil has, for each column, the index after the last row that had a field for it.
	GivenUntil []int
	// IgnoresUntil is the same for the fields that are left out for having no column.
	IgnoresUntil int
	// Ignored is of all the block's rows.
	Ignored IgnoredFields
}

// Ignored returns [FieldsByRow.Ignored], or nil.
func (b *Block) Ignored() IgnoredFields {
	if b.ByRow == nil {
		return nil
	}
	return b.ByRow.Ignored
}

// Lack is [Block.Lacking] and [Block.Ignores] for a run of a block's rows.
type Lack struct {
	Columns []int
	Ignores bool
	// Until is the index after the run's last row.
	Until int
}

// Find makes the Lack that of the run which starts at a row. It reuses Columns.
func (l *Lack) Find(b *Block, row int) {
	l.Columns, l.Until = l.Columns[:0], b.Len
	if b.ByRow == nil || b.Len == 0 {
		l.Columns, l.Ignores = append(l.Columns, b.Lacking...), b.Ignores
		return
	}
	l.Ignores = row < b.ByRow.IgnoresUntil
	if l.Ignores {
		l.Until = b.ByRow.IgnoresUntil
	}
	for i, until := range b.ByRow.GivenUntil {
		if until <= row {
			l.Columns = append(l.Columns, i)
		} else {
			l.Until = min(l.Until, until)
		}
	}
}

// reordered is as in [Block.Reordered]. It returns nil for nil.
func (f *FieldsByRow) reordered(order []int) *FieldsByRow {
	if f == nil {
		return nil
	}
	moved := &FieldsByRow{IgnoresUntil: f.IgnoresUntil, Ignored: f.Ignored.reordered(order)}
	for _, from := range order {
		moved.GivenUntil = append(moved.GivenUntil, f.GivenUntil[from])
	}
	return moved
}
