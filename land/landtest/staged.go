package landtest

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// stagedRows are the rows of a load as its files have them: a list is its digest, and an array or a struct is text.
type stagedRows struct {
	dialect typemap.Dialect
	// declared has the columns' own types, and staged those of the files, which have more columns.
	declared, staged typemap.Schema
	rows             []typemap.Row
}

func readStaged(store stage.Store, manifest *stage.Manifest) (rows []typemap.Row, _ error) {
	for _, part := range manifest.Parts {
		data, err := store.Get(context.Background(), part.Name) // it is in memory
		if err != nil {
			return nil, err
		}
		for row, err := range source.Read(bytes.NewReader(data), manifest.Schema, &source.Options{Format: source.Parquet}) {
			if err != nil {
				return nil, err
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// with returns these rows and those of the next part, less any copies of earlier ones that a stream has added to it.
func (s *stagedRows) with(part call.Recorded, rows []typemap.Row) *stagedRows {
	if part.Rows == nil { // its table has yet to infer a column
		return s
	}
	earlier := s.inColumns(part.Rows.Schema)
	if hash := part.Rows.Schema.Index(sqltext.RowHashColumn); part.Repeats {
		copies := map[string]int{}
		for _, row := range earlier {
			copies[row[hash].Text()]++
		}
		rows = slices.DeleteFunc(rows, func(row typemap.Row) bool {
			copies[row[hash].Text()]--
			return copies[row[hash].Text()] >= 0
		})
	}
	return &stagedRows{dialect: s.dialect, declared: part.Schema, staged: part.Rows.Schema, rows: append(earlier, rows...)}
}

// inColumns returns the rows under the columns of a later part, which may have inferred more.
func (s *stagedRows) inColumns(schema typemap.Schema) []typemap.Row {
	if slices.Equal(schema, s.staged) {
		return s.rows
	}
	rows := make([]typemap.Row, len(s.rows))
	for r, row := range s.rows {
		rows[r] = make(typemap.Row, len(schema))
		for i, column := range schema {
			if was := s.staged.Index(column.Name); was >= 0 {
				rows[r][i] = row[was]
			}
		}
	}
	return rows
}

func diffGiven[T any](given *stagedRows, want []T) (string, error) {
	encoder, err := typemap.NewEncoder[T](nil)
	if given == nil {
		err = errors.New("it did not come from Recorder.Loads")
	}
	if err != nil {
		return "", err
	}
	if given.staged == nil {
		given = &stagedRows{dialect: given.dialect, declared: encoder.Schema(), staged: encoder.Schema()}
	}
	columns, err := pickDeclared(encoder.Schema(), given.staged)
	if err != nil {
		return "", err
	}
	for i := range columns {
		columns[i].Required = false
	}
	got, wanted := contents{columns: columns}, contents{columns: columns}
	for _, row := range given.rows {
		var picked typemap.Row
		for _, c := range columns {
			picked = append(picked, row[given.staged.Index(c.Name)])
		}
		if err := got.add(picked); err != nil {
			return "", err
		}
	}
	filler := block.NewFiller(encoder, columns)
	for i := range want {
		row, err := filler.Values(nil, &want[i])
		if err == nil {
			err = given.shape(encoder.Schema(), row)
		}
		if err == nil {
			err = wanted.add(row)
		}
		if err != nil {
			return "", wantedRowError(i, err)
		}
	}
	return wanted.diff(got), nil
}

// shape gives a wanted row the form of a staged one.
func (s *stagedRows) shape(schema typemap.Schema, row typemap.Row) (err error) {
	toText := sqltext.Syntax{Dialect: s.dialect}.NestedText()
	for i, column := range schema {
		if at := s.declared.Index(column.Name); at >= 0 {
			column.Type = s.declared[at].Type
		}
		if row[i].IsUnchanged() {
			row[i] = typemap.Value{}
		}
		if !column.Type.Kind.Nested() {
			continue
		}
		if row[i], err = column.Type.Fit(row[i]); err != nil {
			return err
		}
		if column.Type.Kind == typemap.Table {
			row[i] = nested.Digest(row[i])
		} else {
			row[i] = toText(row[i])
		}
	}
	return nil
}
