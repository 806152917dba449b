package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/landfall/landfall/internal/message/termtext"
	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/land"
)

// statusLine is the status of a table, a feed or a step.
type statusLine struct {
	Name  string `json:"name"`
	State string `json:"state"`
	land.Status
	// Error says why the status could not be read.
	Error string `json:"error,omitzero"`
}

func newStatusLine(name string, s land.Status, err error) statusLine {
	line := statusLine{Name: name, State: "ok", Status: s}
	switch troubles := troublesOf(s); {
	case err != nil:
		line.State, line.Error = "unreadable", err.Error()
	case troubles != nil:
		line.State = troubles[0].state
	case s.Unaudited: // and yet known to be within its Freshness
		line.State = "fresh"
	}
	return line
}

func (c *call) status() error {
	tables, err := c.some()
	if err != nil {
		return err
	}
	lines := []statusLine{}
	for _, t := range tables {
		found, tableErr := c.statusWithFeeds(t, tables)
		lines, err = append(lines, found...), errors.Join(err, tableErr)
	}
	steps, stepsErr := c.statusOfSteps()
	lines = append(lines, steps...)

	rows := [][]string{{"TABLE", "STATE", "LAST LOAD", "ROWS", "WATERMARK", "LAG", "LAST FAILURE"}}
	var troubles string
	for _, line := range lines {
		rows = append(rows, line.row())
		for _, trouble := range troublesOf(line.Status) {
			troubles += termtext.Clean(fmt.Sprintf("%s: %s", line.Name, trouble.meaning)) + "\n"
		}
	}
	text := termtext.Table(withoutEmptyColumns(rows, "LAG", "LAST FAILURE")...)
	if troubles != "" {
		text += "\n" + troubles
	}
	return cmp.Or(show(c, lines, text), errors.Join(err, stepsErr), attention(troubles != "", "a table needs attention"))
}

// statusOfSteps is for those of [Options.Steps], which are shown when they would run: if no table is named.
func (c *call) statusOfSteps() (lines []statusLine, _ error) {
	if len(c.args) > 0 || len(c.Steps) == 0 {
		return nil, nil
	}
	r, err := c.newRunner(c.tables)
	if err != nil {
		return nil, err
	}
	for _, step := range c.Steps {
		status, stepErr := r.Status(c.ctx, step.Name())
		lines, err = append(lines, newStatusLine(step.Name(), status, stepErr)), errors.Join(err, stepErr)
	}
	return lines, err
}

type trouble struct{ state, meaning string }

// troublesOf has the gravest first.
func troublesOf(s land.Status) (troubles []trouble) {
	add := func(applies bool, state, meaning string) {
		if applies {
			troubles = append(troubles, trouble{state, wayout.ForOperators(meaning)})
		}
	}
	failure := cmp.Or(s.LastFailure, &land.Failure{})
	add(s.Lost, "lost", s.Refusal)
	add(s.Changed, "changed", "its options are not those that it was loaded under: change them back, or "+wayout.Redefine)
	add(s.Refusal != "" && !s.Lost && !s.Changed, "blocked", "loads would be refused: "+s.Refusal)
	add(s.FutureWatermark, "future", "its watermark is in the future, so syncs read nothing: use the command watermark set")
	add(s.Seeding, "seeding", "its seed is unfinished: "+wayout.FinishSeed)
	add(s.Failed, "failed", fmt.Sprintf("load %s failed: %s", failure.LoadID, failure.Error))
	if e := s.Rejected; e != nil {
		add(true, "rejected", fmt.Sprintf("load %s rejected all its %d new rows, and none has landed since: see rejects export",
			e.LoadID, e.Counts.Rejected))
	}
	add(s.Overdue, "overdue", "it has had no load within its Freshness")
	add(s.Stalled, "stalled", "its loads commit, but have brought nothing from within its Freshness: check the source")
	if s.Unknown && troubles == nil {
		add(s.Last == nil, "unknown", "the ledger has no load of it")
		add(s.Undone, "unknown", "its last load has been undone, or may have been by a restore, and none has come since")
		add(s.Last != nil && !s.Undone, "unknown", "its last load's program records no failures: give the table Options.Freshness, or Options.Audit")
	}
	return troubles
}

func (s statusLine) row() []string {
	if s.Error != "" {
		return []string{s.Name, s.State, "", "", "", "", ""}
	}
	loaded, rows, lag, failed := "never", "", "", ""
	if s.Last != nil {
		loaded, rows = stamp(s.Last.Committed), strconv.FormatInt(s.Last.Counts.Read, 10)
	}
	if s.Lag > 0 {
		lag = s.Lag.Round(time.Second).String()
	}
	if s.LastFailure != nil {
		failed = stamp(s.LastFailure.At)
	}
	return []string{s.Name, s.State, loaded, rows, cmp.Or(s.Watermark.String(), "none"), lag, failed}
}

func withoutEmptyColumns(rows [][]string, headings ...string) [][]string {
	for _, heading := range headings {
		column := slices.Index(rows[0], heading)
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], column, column+1)
			}
		}
	}
	return rows
}

// statusWithFeeds adds to a table's status those of its feeds that are not listed themselves.
func (c *call) statusWithFeeds(t table, listed []table) ([]statusLine, error) {
	own, err := t.admin.Status(c.ctx)
	if t.unmounted && !own.Lost { // only its own options could tell
		own.Changed, own.Refusal = false, ""
	}
	var feeds []land.Status
	if err == nil && t.feed == "" {
		feeds, err = t.admin.Feeds(c.ctx)
	}
	own.Table = t.target
	lines := []statusLine{newStatusLine(t.name, own, err)}
	for _, s := range feeds {
		if !slices.ContainsFunc(listed, func(other table) bool { return other.target == t.target && other.feed == s.Feed }) {
			lines = append(lines, newStatusLine(feedName(t.name, s.Feed), s, nil))
		}
	}
	return lines, err
}
