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

func (c *call) status() error {
	tables, err := c.some()
	if err != nil {
		return err
	}
	statuses, rows := []land.Status{}, [][]string{{"TABLE", "STATE", "LAST LOAD", "ROWS", "WATERMARK", "LAG", "LAST FAILURE"}}
	var troubles string
	for _, t := range tables {
		found, statusErr := c.statusWithFeeds(t, tables)
		err = errors.Join(err, statusErr)
		for _, s := range found {
			name := t.name
			if s.Feed != t.feed {
				name = feedName(t.name, s.Feed)
			}
			statuses, rows = append(statuses, s), append(rows, statusRow(name, s))
			for _, trouble := range troublesOf(s) {
				troubles += termtext.Clean(fmt.Sprintf("%s: %s", name, trouble.meaning)) + "\n"
			}
		}
	}
	text := termtext.Table(withoutEmptyColumns(rows, "LAG", "LAST FAILURE")...)
	if troubles != "" {
		text += "\n" + troubles
	}
	return cmp.Or(show(c, statuses, text), err, attention(troubles != "", "a table needs attention"))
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
	add(s.Lost, "lost", "the table was dropped or created anew: "+wayout.AdoptOrReset)
	add(s.Changed, "changed", "its options are not those that it was loaded under: change them back, or "+wayout.Redefine)
	add(s.FutureWatermark, "future", "its watermark is in the future, so syncs read nothing: use the command watermark set")
	add(s.Seeding, "seeding", "its seed is unfinished: "+wayout.FinishSeed)
	add(s.Failed, "failed", fmt.Sprintf("load %s failed: %s", failure.LoadID, failure.Error))
	add(s.Overdue, "overdue", "it has had no load within its Freshness")
	return troubles
}

func statusRow(name string, s land.Status) []string {
	state, loaded, rows, lag, failed := "ok", "never", "", "", ""
	if troubles := troublesOf(s); troubles != nil {
		state = troubles[0].state
	}
	if s.Last != nil {
		loaded, rows = stamp(s.Last.Committed), strconv.FormatInt(s.Last.Counts.Read, 10)
	}
	if s.Lag > 0 {
		lag = s.Lag.Round(time.Second).String()
	}
	if s.LastFailure != nil {
		failed = stamp(s.LastFailure.At)
	}
	return []string{name, state, loaded, rows, cmp.Or(s.Watermark.String(), "none"), lag, failed}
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
func (c *call) statusWithFeeds(t table, listed []table) ([]land.Status, error) {
	own, err := t.admin.Status(c.ctx)
	if err != nil {
		return nil, err
	}
	own.Changed = own.Changed && !t.unmounted // only its own options could tell
	var feeds []land.Status
	if t.feed == "" {
		feeds, err = t.admin.Feeds(c.ctx)
	}
	return append([]land.Status{own}, slices.DeleteFunc(feeds, func(s land.Status) bool {
		return slices.ContainsFunc(listed, func(other table) bool { return other.target == t.target && other.feed == s.Feed })
	})...), err
}
