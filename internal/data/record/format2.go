package record

import (
	"errors"
	"slices"

	"github.com/landfall/landfall/typemap"
)

// Releases up to format 2 gave some Go values of a map another text. An append by row hash that they have loaded knows its rows by
// that text. A source that cannot see its table passes on both texts, and the load chooses.

// InFormat2 returns the record as those releases spelled it.
func (r *Record) InFormat2() *Record {
	if r.Format2Text == "" {
		return r
	}
	old := *r
	old.Text, old.Format2Text = r.Format2Text, ""
	return &old
}

// respelling is the origin of the record that [WithFormat2] puts past a row's end.
type respelling struct{ today, format2 typemap.Row }

// WithFormat2 returns a copy of a row that also carries its values of format 2, where no loop sees them.
func WithFormat2(row, format2 typemap.Row) typemap.Row {
	marked := withTrailer(row, &respelling{today: row, format2: format2})
	for i := range min(len(row), len(format2)) {
		if !row[i].Equal(format2[i]) {
			marked[i] = withMark(row[i], respelled)
		}
	}
	return marked
}

var errLostFormat2 = errors.New("an earlier release has hashed this table's rows, and gave a value of this map another text, " +
	"which the loop has lost by copying or reordering the row: give the source a nil schema and put Table.Bind around it, or yield the source's own row")

// IsRespelled reports whether a row, or one of its values, is from [WithFormat2].
func IsRespelled(row typemap.Row) bool {
	both, _ := trailerOf[*respelling](row)
	return both != nil || slices.ContainsFunc(row, isRespelled)
}

func isRespelled(v typemap.Value) bool {
	if isMarked := hasMark(v, respelled); isMarked || !v.Kind().Nested() {
		return isMarked
	}
	for _, member := range v.Members() { // a loop may have put it there
		if isRespelled(member) {
			return true
		}
	}
	return false
}

// InOneForm returns a copy of such a row in which those values have the one form or the other.
func InOneForm(row typemap.Row, format2 bool) (typemap.Row, error) {
	both, _ := trailerOf[*respelling](row)
	chosen := slices.Clone(row)
	for i, v := range row {
		switch {
		case !format2:
			chosen[i] = withoutMark(v, respelled)
		case both != nil && i < len(both.today) && v.Equal(both.today[i]):
			chosen[i] = both.format2[i]
		case isRespelled(v):
			return nil, errLostFormat2
		}
	}
	return chosen, nil
}
