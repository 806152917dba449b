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

	"github.com/landfall/landfall/internal/cloud/bucket"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/stage"
)

const (
	stepPut    = "put"
	stepGet    = "get"
	stepList   = "list"
	stageTries = 3

	// Snowflake puts nothing between an external stage's URL and a path.
	needsSlash = "which must end in a slash"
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

// repeat runs a transfer again after a passing fault.
func repeat(ctx context.Context, transfer func() error) error {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval = 100 * time.Millisecond
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := transfer()
		if err != nil && !errors.Is(err, driver.ErrTransient) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(stageTries), backoff.WithMaxElapsedTime(0))
	return err
}

// command returns the rows of a stage command.
func (s internalStage) command(ctx context.Context, step, sql string) (rows []fields, _ error) {
	err := repeat(ctx, func() error { return s.runBeside(ctx, request{step: step, sql: sql, read: readFields(&rows)}) })
	return rows, err
}

func folderURI(dir string) string { return "file://" + filepath.ToSlash(dir) + "/" }

// inFolder lends a temporary folder.
func inFolder(use func(dir string) error) error {
	dir, err := os.MkdirTemp("", "landfall-")
	if err != nil {
		return err
	}
	if strings.ContainsAny(dir, "*?[") {
		err = fmt.Errorf("the driver would read the temporary folder %q as a pattern: set TMPDIR to another", dir)
	} else {
		err = use(dir)
	}
	return errors.Join(err, os.RemoveAll(dir))
}

// Put sends a real file: the driver would hold several copies of a stream in memory.
func (s internalStage) Put(ctx context.Context, name string, data []byte) error {
	folder, file := path.Split(name)
	return inFolder(func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, file), data, 0o600); err != nil {
			return err
		}
		rows, err := s.command(ctx, stepPut, fmt.Sprintf("PUT %s %s AUTO_COMPRESS = FALSE SOURCE_COMPRESSION = NONE OVERWRITE = FALSE",
			s.sql.String(folderURI(dir)+file), s.stage.literal(folder)))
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
	return fmt.Errorf("PUT did not upload the file: %s", each(rows, transferStatus))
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
	err = inFolder(func(dir string) error {
		local, err := s.download(ctx, s.stage, name, dir)
		if err == nil {
			data, err = os.ReadFile(local)
		}
		return err
	})
	return data, err
}

// download copies a file into a folder, and returns its path there. GET takes a name as
// a prefix, and saves all that it finds in the one folder.
func (s internalStage) download(ctx context.Context, at location, name, dir string) (string, error) {
	base := path.Base(name)
	rows, err := s.command(ctx, stepGet, fmt.Sprintf("GET %s %s PATTERN = %s",
		at.literal(name), s.sql.String(folderURI(dir)), s.sql.String("(.*/)?"+regexp.QuoteMeta(at.prefix+name))))
	if err != nil {
		return "", err
	}
	rows = slices.DeleteFunc(rows, func(row fields) bool { return path.Base(row["file"]) != base })
	if len(rows) != 1 || rows[0]["status"] != "DOWNLOADED" {
		return "", fmt.Errorf("GET did not download just the one file called %s: it gave [%s]", base, each(rows, transferStatus))
	}
	return filepath.Join(dir, base), nil
}

func transferStatus(row fields) string {
	return strings.TrimSpace(row["status"] + " " + row["message"])
}

func (s internalStage) List(ctx context.Context, prefix string) (objects []stage.Object, _ error) {
	rows, err := s.command(ctx, stepList, "LIST "+s.stage.literal(prefix))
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
