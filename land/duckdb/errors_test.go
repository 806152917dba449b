package duckdb_test

import (
	"database/sql"
	"errors"
	"testing"

	"github.com/landfall/landfall/land"
)

// DuckDB words this race differently for each kind of change.
func TestLoadIsRetriedWhileItsTableIsBeingChanged(t *testing.T) {
	for name, rival := range map[string]struct {
		statement string
		end       func(*sql.Tx) error
	}{
		"comment":             {"COMMENT ON TABLE orders IS 'paid orders'", (*sql.Tx).Commit},
		"column comment":      {"COMMENT ON COLUMN orders.note IS 'free text'", (*sql.Tx).Commit},
		"column, rolled back": {"ALTER TABLE orders ADD COLUMN extra BIGINT", (*sql.Tx).Rollback},
		"drop, rolled back":   {"DROP TABLE orders", (*sql.Tx).Rollback},
	} {
		t.Run(name, func(t *testing.T) {
			w := open(t, "", nil)
			load(t, newTable[order](t, w, "orders", byVersion()), "first", order{ID: 1, Note: "old"})
			tx, err := w.DB().BeginTx(t.Context(), nil)
			must(t, err)
			_, err = tx.ExecContext(t.Context(), rival.statement)
			must(t, err)

			opts, tries := byVersion(), 0
			opts.Progress = func(p land.Progress) {
				if p.Phase != "commit" {
					return
				}
				if tries++; tries == 2 {
					must(t, rival.end(tx))
				}
			}
			load(t, newTable[order](t, w, "orders", opts), "second", order{ID: 1, Version: 1, Note: "changed"}, order{ID: 2, Note: "new"})
			expect(t, "tries", tries, 2)
			expect(t, "rows", column(t, w, "SELECT note FROM orders ORDER BY id"), []string{"changed", "new"})
		})
	}
}

func TestTableDroppedUnderALoadIsNotMadeAgain(t *testing.T) {
	w := open(t, "", nil)
	load(t, newTable[order](t, w, "orders", byVersion()), "first", order{ID: 1})
	tx, err := w.DB().BeginTx(t.Context(), nil)
	must(t, err)
	_, err = tx.ExecContext(t.Context(), "DROP TABLE orders")
	must(t, err)

	opts, tries := byVersion(), 0
	opts.Progress = func(p land.Progress) {
		if p.Phase != "load" {
			return
		}
		if tries++; tries == 2 {
			must(t, tx.Commit())
		}
	}
	_, err = newTable[order](t, w, "orders", opts).Load(t.Context(), land.Rows(order{ID: 2}), nil)
	if !errors.Is(err, land.ErrNotFound) {
		t.Errorf("got %v", err)
	}
	expect(t, "tables", column(t, w, "SELECT table_name FROM duckdb_tables() WHERE table_name = 'orders'"), nil)
}
