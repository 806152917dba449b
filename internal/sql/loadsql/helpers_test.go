package loadsql_test

import (
	"strings"
	"time"

	"github.com/landfall/landfall/typemap"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func today() time.Time { return time.Date(2026, 3, 10, 9, 30, 0, 0, time.UTC) }

func parseRow(schema typemap.Schema, line string) typemap.Row {
	row := make(typemap.Row, len(schema))
	for i, text := range strings.Split(line, "|") {
		if text != "" {
			row[i] = must(schema[i].Type.Parse(text))
		}
	}
	return row
}
