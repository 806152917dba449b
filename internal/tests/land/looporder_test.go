package land_test

import (
	"slices"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
)

func copyOfRow(row typemap.Row) (typemap.Row, bool, error) { return slices.Clone(row), true, nil }

func TestARowKeepsItsNamesThroughALoop(t *testing.T) {
	const (
		inFile = "id:int64,email:string,name:string"
		text   = "id,email,name\n1,ann@example.com,Ann\n2,bob@example.com,Bob\n"
	)
	wh := inMemory(t)
	vault := keyedByID[typemap.Row](wh, "vault", inFile)
	people := keyedByID[typemap.Row](wh, "people", "id:int64,name:string,email:string", hashedEmail())
	onlyAnn := func(row typemap.Row) (typemap.Row, bool, error) { return row, row[0].Int64() == 1, nil }
	kept := func(rows rowSource) rowSource {
		var all []typemap.Row
		for row := range rows {
			all = append(all, row)
		}
		return land.Rows(all...)
	}
	for name, rows := range map[string]rowSource{
		"its own schema":         csvWithSchema(text, inFile, false),
		"bound to another table": vault.Bind(csvOf(text)),
		"bound behind a loop":    vault.Bind(rowByRow(csvOf(text))),
		"bound to the same":      people.Bind(rowByRow(csvWithSchema(text, inFile, false))),
		"kept in a slice":        kept(csvWithSchema(text, inFile, false)),
	} {
		t.Run(name, func(t *testing.T) {
			must(people.Load(t.Context(), editing(rows, onlyAnn), nil))
			wantTableText(t, wh, "people", "id, name, length(email)", "1 Ann 64")
		})
	}

	batch := must(people.Begin(t.Context(), nil))
	defer batch.Abort()
	for row := range csvWithSchema(text, inFile, false) {
		must(0, batch.Add(row))
	}
	must(batch.Commit())
	wantTableText(t, wh, "people", "id, name, length(email)", "1 Ann 64|2 Bob 64")
}

func TestAnEditedRowInAnotherOrderIsRefusedAndANewOneIsTaken(t *testing.T) {
	const text = "id,email,name\n1,ann@example.com,Ann\n"
	wh := inMemory(t)
	people := keyedByID[typemap.Row](wh, "people", "id:int64,name:string,email:string", hashedEmail())
	file := func() rowSource { return csvWithSchema(text, "id:int64,email:string,name:string", false) }

	_, err := people.Load(t.Context(), editing(file(), func(row typemap.Row) (typemap.Row, bool, error) {
		row[1], row[2] = row[2], row[1]
		return row, true, nil
	}), nil)
	wantErrorText(t, err, "yield a new row in the table's order")

	must(people.Load(t.Context(), editing(file(), func(row typemap.Row) (typemap.Row, bool, error) {
		return typemap.Row{row[0], row[2], row[1]}, true, nil
	}), nil))
	wantTableText(t, wh, "people", "id, name, length(email)", "1 Ann 64")

	inOrder := csvWithSchema(text, "id:int64,name:string,email:string", false)
	must(people.Load(t.Context(), editing(inOrder, func(row typemap.Row) (typemap.Row, bool, error) {
		row[1] = typemap.StringValue("Anne")
		return row, true, nil
	}), nil))
	wantTableText(t, wh, "people", "id, name, length(email)", "1 Anne 64")
}
