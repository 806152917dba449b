package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/landfall/landfall/internal/message/termtext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/runner"
	"github.com/landfall/landfall/land/source"
	"github.com/landfall/landfall/typemap"
)

// correction is a stored reject, and the text that an operator has put in place of its own.
type correction struct {
	land.Reject
	text string
}

func (c correction) String() string { return fmt.Sprintf("row %d of load %s", c.Position, c.LoadID) }

func (c *call) landRejects() error {
	header := c.flags.String("header", "", "the header `line` of the CSV file that the rows came from")
	untransformed := c.flags.Bool("source-values", false, "vouch that each row has the source's own values, and none that a rule or Redact has made")
	yes := c.yesFlag()
	t, err := c.one(1, 1)
	if err != nil {
		return err
	}
	corrections, done, err := c.readCorrections(t, c.args[1])
	if err != nil {
		return fmt.Errorf("%s: %w", c.args[1], err)
	}
	if done > 0 {
		fmt.Fprintf(c.Stderr, "%s: %d of the rows have been landed before, and are left out\n", c.Name, done)
	}
	if len(corrections) > 0 && corrections[0].Transformed && !*untransformed {
		return usage("the table has rules or a Redact, and would change again the values that they made: put the source's own in each row, and add -source-values")
	}
	files, err := asFiles(corrections, *header, t)
	switch {
	case err != nil:
		return err
	case files == nil:
		return c.showRun(runner.Report{})
	}
	step := runner.StepReport{Name: t.name, Status: map[bool]runner.Status{false: "planned", true: runner.Done}[*yes]}
	var rejects []land.Reject
	for _, corrected := range corrections {
		corrected.Source = corrected.text
		corrected.Transformed = corrected.Transformed && !*untransformed
		rejects = append(rejects, corrected.Reject)
	}
	if step.Result, step.Err = t.confirmed(*yes).Correct(c.ctx, rejects, files.rows(t.schema)); step.Err != nil {
		step.Status, step.Err = runner.Failed, files.explain(step.Err, corrections)
	}
	if err = cmp.Or(c.showRun(runner.Report{Steps: []runner.StepReport{step}}), step.Err); err != nil || *yes {
		return err
	}
	return errUnconfirmed()
}

// readCorrections matches the lines of an export to the stored rejects. Done counts those that have been corrected.
func (c *call) readCorrections(t table, path string) (open []correction, done int, _ error) {
	lines, err := readExport(path)
	if err != nil {
		return nil, 0, err
	}
	type place struct {
		loadID   string
		position int64
	}
	stored := map[place][]land.Reject{}
	for _, line := range lines {
		stored[place{line.LoadID, line.Position}] = nil
	}
	for r, err := range t.admin.Rejects(c.ctx, "") {
		if err != nil {
			return nil, 0, err
		}
		if found, wanted := stored[place{r.LoadID, r.Position}]; wanted {
			stored[place{r.LoadID, r.Position}] = append(found, r)
		}
	}
	for _, line := range lines {
		reject, err := line.among(stored[place{line.LoadID, line.Position}])
		switch {
		case err != nil:
			return nil, 0, fmt.Errorf("%s: %w", termtext.Clean(line.String()), err)
		case reject.CorrectedBy != "":
			done++
		default:
			open = append(open, correction{reject, line.text})
		}
	}
	return open, done, nil
}

// exported is a line of an export. Of the reject it has the load and the position.
type exported struct {
	correction
	// at is text, as a spreadsheet may have rewritten it.
	at string
}

// among picks the line's reject from those at its position, of which each try of a load with checkpoints can have one.
func (e exported) among(stored []land.Reject) (land.Reject, error) {
	stored = slices.DeleteFunc(slices.Clone(stored), e.contradicts)
	if len(stored) == 0 {
		return land.Reject{}, errors.New("there is no such reject: export them again, from the table or TABLE@FEED that you name here")
	}
	if len(stored) > 1 {
		return land.Reject{}, errors.New("several rejects have this place, and rejected_at does not say which: correct an export made with -json")
	}
	return stored[0], nil
}

// contradicts is true of another reject at the line's place, as after the load was undone and its ID used again.
func (e exported) contradicts(r land.Reject) bool {
	if _, err := time.Parse(time.RFC3339, e.at); err != nil {
		return false // a spreadsheet has rewritten the time
	}
	return e.at != stamp(r.At) && e.at != r.At.UTC().Format(time.RFC3339Nano)
}

func readExport(path string) (lines []exported, _ error) {
	const unused = "file:string,line:int64,column:string,code:string,message:string,transformed:bool,corrected_by:string,replaced_by:string"
	schema, _ := typemap.ParseSchema("load_id:string!,position:int64!,source_row:string,rejected_at:string," + unused) // it is valid
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close() //nolint:errcheck // It was only read.
	opts, unguard := &source.Options{Format: source.JSON}, func(cell string) string { return cell }
	if !strings.EqualFold(filepath.Ext(path), ".json") {
		opts.Format, unguard = source.CSV, fromText
	}
	for row, err := range source.Read(file, schema, opts) {
		if err != nil {
			return nil, fmt.Errorf("%w; give what \"rejects export\" printed, in a file whose name ends in .json if that is JSON", err)
		}
		reject := land.Reject{LoadID: unguard(row[0].Text()), Position: row[1].Int64()}
		lines = append(lines, exported{correction{reject, unguard(row[2].Text())}, row[3].Text()})
	}
	return lines, nil
}
