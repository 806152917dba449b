package snowflake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/landfall/landfall/internal/bucket"
	"github.com/landfall/landfall/internal/sqltext"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/stage"
)

const (
	stepPut    = "put"
	stepGet    = "get"
	stageTries = 3
)

// location is a folder in a named stage.
type location struct {
	sql   sqltext.Syntax
	stage string // quoted
	// prefix is empty or ends in a slash.
	prefix string
}

func (w *Warehouse) parseLocation(text string) (location, error) {
	stageName, folder, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(text, "@"), "/"), "/")
	if strings.ContainsAny(stageName, `~%"`) || folder == "." || folder != "" && !fs.ValidPath(folder) {
		return location{}, fmt.Errorf("stage %q: write the unquoted name of a named stage, and any folder after a slash", text)
	}
	name, err := w.resolve(stageName)
	return location{sql: w.sql, stage: w.quote(name), prefix: strings.TrimPrefix(folder+"/", "/")}, err
}

// literal is always quoted, as paths hold "=".
func (l location) literal(name string) string {
	return l.sql.String("@" + l.stage + "/" + l.prefix + name)
}

// internalStage is the store on a stage that Snowflake keeps.
type internalStage struct{ *session }

// command repeats a stage command after a passing fault, and returns its rows.
func (s internalStage) command(ctx context.Context, step, sql string) ([]fields, error) {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval = 100 * time.Millisecond
	return backoff.Retry(ctx, func() (rows []fields, err error) {
		err = s.runBeside(ctx, request{step: step, sql: sql, read: readFields(&rows)})
		if err != nil && !errors.Is(err, driver.ErrTransient) {
			err = backoff.Permanent(err)
		}
		return rows, err
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(stageTries), backoff.WithMaxElapsedTime(0))
}

// inFolder lends a temporary folder, and its URI.
func inFolder(use func(dir, uri string) error) error {
	dir, err := os.MkdirTemp("", "landfall-")
	if err != nil {
		return err
	}
	if strings.ContainsAny(dir, "*?[") {
		err = fmt.Errorf("the driver would read the temporary folder %q as a pattern: set TMPDIR to another", dir)
	} else {
		err = use(dir, "file://"+filepath.ToSlash(dir)+"/")
	}
	return errors.Join(err, os.RemoveAll(dir))
}

// Put sends a real file: the driver would hold several copies of a stream in memory.
func (s internalStage) Put(ctx context.Context, name string, data []byte) error {
	folder, file := path.Split(name)
	return inFolder(func(dir, uri string) error {
		if err := os.WriteFile(filepath.Join(dir, file), data, 0o600); err != nil {
			return err
		}
		rows, err := s.command(ctx, stepPut, fmt.Sprintf("PUT %s %s AUTO_COMPRESS = FALSE SOURCE_COMPRESSION = NONE OVERWRITE = FALSE",
			s.sql.String(uri+file), s.stage.literal(folder)))
		if err != nil {
			return err
		}
		return s.checkUpload(ctx, rows, name, data)
	})
}

// checkUpload reads the status, because the driver returns no error for some failures.
func (s internalStage) checkUpload(ctx context.Context, rows []fields, name string, data []byte) error {
	switch {
	case len(rows) == 1 && rows[0]["status"] == "UPLOADED":
		return nil
	case len(rows) == 1 && rows[0]["status"] == "SKIPPED":
		return bucket.Holds(ctx, s, name, data)
	}
	return fmt.Errorf("PUT did not upload the file: %s", each(rows, func(row fields) string { return row["status"] + " " + row["message"] }))
}

func (s internalStage) Get(ctx context.Context, name string) (data []byte, _ error) {
	// GET has no dependable error for a missing file.
	objects, err := s.List(ctx, name)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(objects, func(o stage.Object) bool { return o.Name == name }) {
		return nil, &fs.PathError{Op: stepGet, Path: name, Err: fs.ErrNotExist}
	}
	err = inFolder(func(dir, uri string) error {
		_, err := s.command(ctx, stepGet, fmt.Sprintf("GET %s %s", s.stage.literal(name), s.sql.String(uri)))
		if err == nil {
			data, err = os.ReadFile(filepath.Join(dir, path.Base(name)))
		}
		return err
	})
	return data, err
}

func (s internalStage) List(ctx context.Context, prefix string) (objects []stage.Object, _ error) {
	rows, err := s.command(ctx, "list", "LIST "+s.stage.literal(prefix))
	for _, row := range rows {
		_, name, _ := strings.Cut(row["name"], "/") // it starts with the stage's name
		modified, _ := time.Parse("Mon, 2 Jan 2006 15:04:05 MST", row["last_modified"])
		objects = append(objects, stage.Object{Name: strings.TrimPrefix(name, s.stage.prefix), Size: row.number("size"), Modified: modified})
	}
	return bucket.Sorted(objects), err
}

// Delete takes one request for each folder. A path alone would match as a prefix.
func (s internalStage) Delete(ctx context.Context, names []string) error {
	folders := map[string][]string{}
	for _, name := range names {
		folder, file := path.Split(name)
		folders[folder] = append(folders[folder], regexp.QuoteMeta(file))
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		for files := range slices.Chunk(folders[folder], maxFilesPerCopy) {
			pattern := "(.*/)?" + regexp.QuoteMeta(folder) + "(" + strings.Join(files, "|") + ")"
			if _, err := s.command(ctx, "cleanup", fmt.Sprintf("REMOVE %s PATTERN = %s", s.stage.literal(folder), s.sql.String(pattern))); err != nil {
				return err
			}
		}
	}
	return nil
}
