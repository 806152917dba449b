package duckdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

func syntax() sqltext.Syntax { return sqltext.Syntax{Dialect: typemap.DuckDB} }

// Load stages the parts as a temporary view. It copies no row, and a killed
// process leaves nothing in the database.
func (s *session) Load(ctx context.Context, staging driver.Staging) (driver.Loaded, error) {
	if err := s.removeSpool(staging.Name.Table); err != nil {
		return driver.Loaded{}, err
	}
	var files []string
	for _, part := range staging.Manifest.Parts {
		path, err := s.localPath(ctx, staging.Name.Table, part)
		if err != nil {
			return driver.Loaded{}, err
		}
		files = append(files, syntax().String(escapeGlob(path)))
	}
	loaded := driver.Loaded{Name: merge.Name{Catalog: "temp", Schema: "main", Table: staging.Name.Table}}
	// Without the option, DuckDB would turn "load_id=" in the path into a column.
	create := fmt.Sprintf("CREATE OR REPLACE TEMPORARY VIEW %s AS\nSELECT * FROM read_parquet([%s], hive_partitioning = false)",
		syntax().Ident(staging.Name.Table), strings.Join(files, ", "))
	if err := s.Exec(ctx, merge.Statement{Step: "load", SQL: create}); err != nil {
		return driver.Loaded{}, err
	}
	count := merge.Query{Step: "load", SQL: "SELECT COUNT(*) FROM " + viewName(staging.Name.Table), Columns: []typemap.Type{{Kind: typemap.Int64}}}
	for row, err := range s.Query(ctx, count) {
		if err != nil {
			return driver.Loaded{}, err
		}
		loaded.Rows = row[0].Int64()
	}
	return loaded, nil
}

// localPath verifies a part, and returns a file that holds it.
func (s *session) localPath(ctx context.Context, view string, part stage.Part) (string, error) {
	data, err := s.store.Get(ctx, part.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%w: %w", stage.ErrCorrupt, err)
	}
	if err == nil {
		err = part.Verify(data)
	}
	if err != nil {
		return "", err
	}
	dir, local := s.store.(stage.Dir)
	if !local {
		if s.views[view] == "" {
			if s.views[view], err = os.MkdirTemp("", "landfall-"); err != nil {
				return "", err
			}
		}
		dir = stage.Dir(s.views[view])
		if err := dir.Put(ctx, part.Name, data); err != nil {
			return "", err
		}
	}
	return filepath.Abs(dir.Path(part.Name))
}

// escapeGlob stops read_parquet from treating a folder's name as a pattern.
func escapeGlob(path string) string {
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(path)
}

func viewName(table string) string { return syntax().Path("temp", "main", table) }

func (s *session) removeSpool(view string) error {
	dir := s.views[view]
	s.views[view] = ""
	return os.RemoveAll(dir) // does nothing for an empty path
}

func (s *session) dropStaging(ctx context.Context) (err error) {
	for view := range s.views {
		drop := merge.Statement{Step: "cleanup", SQL: "DROP VIEW IF EXISTS " + viewName(view)}
		err = errors.Join(err, s.Exec(ctx, drop), s.removeSpool(view))
	}
	return err
}
