package landtest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/land"
)

// WantSQL checks that a first load of the rows would send the SQL in a file. It does not
// touch the warehouse, which must come from [New] for the SQL to be the same each time.
// With LANDFALL_UPDATE=1 in the environment it writes the file instead.
func WantSQL[T any](t testing.TB, file string, table *land.Table[T], rows ...T) {
	t.Helper()
	plan, err := table.Plan(land.Rows(rows...), &land.LoadOptions{LoadID: "golden"})
	if err != nil {
		t.Fatalf("landtest: %v", err)
	}
	if os.Getenv("LANDFALL_UPDATE") == "1" {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o750), os.WriteFile(file, []byte(plan.String()), 0o600)); err != nil {
			t.Fatalf("landtest: %v", err)
		}
	}
	saved, err := os.ReadFile(file)
	if err != nil {
		t.Fatalf("landtest: %v; LANDFALL_UPDATE=1 writes it", err)
	}
	// An editor, or git on Windows, may have changed the file's form.
	want := strings.ReplaceAll(strings.TrimPrefix(string(saved), "\ufeff"), "\r\n", "\n")
	if diff := cmp.Diff(strings.TrimSpace(want), strings.TrimSpace(plan.String())); diff != "" {
		t.Errorf("the SQL differs from %s, which LANDFALL_UPDATE=1 rewrites (-want +got):\n%s", file, diff)
	}
}
