package shape

import (
	"crypto/rand"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// nestedStager is what a [Stager] needs for arrays, structs and child tables.
type nestedStager struct {
	nested []int // the places of such columns
	toText func(typemap.Value) typemap.Value
	// idPrefix starts the ID of each row of the batch.
	idPrefix  string
	childRows []childRow
}

type childRow struct {
	child int
	row   typemap.Row
}

func (p *Plan) newNestedStager() (n nestedStager) {
	for i, c := range p.Declared {
		if c.Type.Kind.Nested() {
			n.nested = append(n.nested, i)
			n.toText = sqltext.Syntax{Dialect: p.Dialect}.NestedText()
		}
	}
	if p.AddsRowID {
		n.idPrefix = strings.ToLower(rand.Text()[:20]) + "_"
	}
	return n
}

func (n *nestedStager) rowID(position int64) typemap.Value {
	return typemap.StringValue(n.idPrefix + strconv.FormatInt(position, 10))
}

// shapeNested turns a row's fitted arrays and structs into text, and its lists into digests and the
// rows of child tables. Those are checked here, so that none can be refused once its parent is staged.
func (s *Stager) shapeNested(row typemap.Row, position int64) error {
	if s.nested == nil {
		return nil
	}
	s.childRows = s.childRows[:0]
	for i, list := range s.plan.Lists {
		if list.Above < 0 {
			s.plan.Lists.Rows(i, row[list.Column], typemap.Row{typemap.Int64Value(position)}, func(child int, row typemap.Row) {
				s.childRows = append(s.childRows, childRow{child, row})
			})
		}
	}
	for _, i := range s.nested {
		if s.columns[i].Type.Kind == typemap.Table {
			row[i] = nested.Digest(row[i])
		} else {
			row[i] = s.toText(row[i])
		}
	}
	for _, r := range s.childRows {
		if err := s.shapeChildRow(r.row); err != nil {
			return &typemap.RowError{Column: s.columns[s.plan.Lists[r.child].Column].Name, Code: typemap.CodeValue, Err: fmt.Errorf("element %s: %w", r.row[1], err)}
		}
	}
	return nil
}

func (s *Stager) shapeChildRow(row typemap.Row) (err error) {
	size := 0
	for i, v := range row {
		if v.Kind().Nested() {
			if row[i], err = (typemap.Type{Kind: typemap.String}).Fit(s.toText(v)); err != nil {
				return err
			}
		}
		size += block.MaxFixedBytes + len(row[i].Text())
	}
	return block.CheckRowSize(size)
}

// ChildRows yields the rows that the row last shaped gives to child tables, each with its table's
// place in [Plan.Lists].
func (s *Stager) ChildRows() iter.Seq2[int, typemap.Row] {
	return func(yield func(int, typemap.Row) bool) {
		for _, r := range s.childRows {
			if !yield(r.child, r.row) {
				return
			}
		}
	}
}
