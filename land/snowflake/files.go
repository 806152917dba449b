package snowflake

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Files describes CSV or JSON files that someone else put in a stage.
type Files struct {
	// Stage is a named stage and an optional folder in it.
	Stage string
	// Match picks files by their path below that folder. The default is all.
	Match *regexp.Regexp

	// Format is [source.CSV] or [source.JSON]: objects, one to a line or in an array.
	Format source.Format
	// Delimiter separates CSV fields. The default is a comma.
	Delimiter rune
	// Header says that the first line names the columns, in any order. Without one,
	// fields are in the order of the table's schema.
	Header bool
	// Nulls lists the fields that mean NULL, beside the empty one.
	Nulls []string
	// AllowColumnCountMismatch gives a short row NULLs, and drops a long row's last fields.
	AllowColumnCountMismatch bool
	// ContinueOnError lands a file without its bad rows, however many they are, and
	// keeps them as rejects. By default one bad row fails the file.
	ContinueOnError bool
}

// LandFiles lands each file in a load of its own, in order of name, and stops at
// the first that fails. A load's ID comes from the file's path and checksum, so a
// file lands once however often it is listed. The files are left where they are.
//
// COPY splits a file into fields, but would round a value that does not fit. So the
// fields come back as text, to be checked and landed like any other rows. The table
// may be in any warehouse.
func (w *Warehouse) LandFiles(ctx context.Context, table *land.Table[typemap.Row], files Files) (results []land.Result, _ error) {
	found, err := w.listFiles(ctx, files)
	if err != nil {
		return nil, fmt.Errorf("snowflake: files in %s: %w", files.Stage, err)
	}
	for _, file := range found {
		opts := &land.LoadOptions{LoadID: file.loadID, Rejects: new(land.RejectBudget)}
		if files.ContinueOnError {
			opts.Rejects.Fraction = 1
		}
		result, err := table.Sync(ctx, func(ctx context.Context, _ watermark.Mark) iter.Seq2[typemap.Row, error] {
			return w.extract(ctx, func(s *session, yield func(typemap.Row, error) bool) error {
				return (&fileRead{session: s, Files: files, file: file, schema: table.Schema()}).run(ctx, yield)
			})
		}, opts)
		if results = append(results, result); err != nil {
			return results, err
		}
	}
	return results, nil
}

// stagedFile is a file below a location.
type stagedFile struct {
	at           location
	name, loadID string
}

func (w *Warehouse) listFiles(ctx context.Context, files Files) (found []stagedFile, _ error) {
	if files.Format != source.CSV && files.Format != source.JSON {
		return nil, errors.New("the Format must be CSV or JSON")
	}
	at, err := w.parseLocation(files.Stage)
	if err != nil {
		return nil, err
	}
	s := &session{Warehouse: w, log: new(audit.Log)}
	defer s.Close(context.WithoutCancel(ctx)) //nolint:errcheck // It only listed.
	rows, err := internalStage{s}.command(ctx, "list", "LIST "+at.literal(""))
	if err != nil {
		return nil, err
	}
	root, err := s.rootOf(ctx, at, rows)
	for _, row := range rows {
		name := strings.TrimPrefix(row["name"], root+at.prefix)
		if strings.HasSuffix(name, "/") || files.Match != nil && !files.Match.MatchString(name) {
			continue
		}
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", row["name"], cmp.Or(row["md5"], row["size"]+row["last_modified"])))
		found = append(found, stagedFile{at: at, name: name, loadID: fmt.Sprintf("%.50s-%x", path.Base(name), sum[:12])})
	}
	slices.SortFunc(found, func(a, b stagedFile) int { return strings.Compare(a.name, b.name) })
	return found, err
}

// rootOf returns what LIST puts before each path: an internal stage's name, or an
// external one's URL.
func (s *session) rootOf(ctx context.Context, at location, listed []fields) (string, error) {
	if len(listed) == 0 {
		return "", nil
	}
	if first, _, _ := strings.Cut(listed[0]["name"], "/"); !strings.HasSuffix(first, ":") {
		return first + "/", nil
	}
	var url string
	for row, err := range s.Query(ctx, textQuery("SELECT GET_STAGE_LOCATION("+s.sql.String("@"+at.stage)+")", 1)) {
		if err != nil {
			return "", err
		}
		url = row[0].Text()
	}
	return strings.TrimSuffix(url, "/") + "/", nil
}
