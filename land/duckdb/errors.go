package duckdb

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/stage"
)

// classify adds the portable kind to a DuckDB error. DuckDB gives a type but no
// code, so within a type only the text tells.
func classify(err error) error {
	cause, ok := errors.AsType[*duckdb.Error](err)
	if !ok {
		return err
	}
	switch message := strings.ToLower(cause.Msg); {
	case cause.Type == duckdb.ErrorTypeCatalog && strings.Contains(message, "does not exist"):
		return fmt.Errorf("%w: %w", driver.ErrNotFound, err)
	case cause.Type == duckdb.ErrorTypeIO && strings.Contains(message, "no files found"): // the staging table is a view of them
		return fmt.Errorf("%w: %w", stage.ErrCorrupt, err)
	case cause.Type == duckdb.ErrorTypeTransaction && isRace(message):
		return fmt.Errorf("%w: %w", driver.ErrTransient, err)
	}
	return err
}

// isRace knows DuckDB's words for losing to a transaction that wrote, altered, dropped or commented on the same table.
func isRace(message string) bool {
	return slices.ContainsFunc([]string{"conflict", "altered", "another transaction", "concurrent transaction"}, func(words string) bool {
		return strings.Contains(message, words)
	})
}
