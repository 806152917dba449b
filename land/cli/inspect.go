package cli

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/message/termtext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func attention(needed bool, message string) error {
	if needed {
		return exit{ExitAttention, errors.New(message)}
	}
	return nil
}

func (c *call) preflight() error {
	tables, err := c.some()
	if err != nil {
		return err
	}
	found, rows, blocked := map[string][]land.Problem{}, [][]string{{"TABLE", "LEVEL", "TOPIC", "DETAIL"}}, false
	for _, t := range tables {
		problems, preflightErr := t.admin.Preflight(c.ctx)
		if preflightErr != nil {
			err = errors.Join(err, preflightErr)
			continue
		}
		if found[t.name] = append([]land.Problem{}, problems...); problems == nil {
			rows = append(rows, []string{t.name, "ok", "", ""})
		}
		for _, p := range problems {
			rows, blocked = append(rows, []string{t.name, map[bool]string{false: "error", true: "warning"}[p.Warning], p.Topic, p.Detail}), blocked || !p.Warning
		}
	}
	return cmp.Or(show(c, found, termtext.Table(rows...)), err, attention(blocked, "the preflight found errors"))
}

func (c *call) history() error {
	limit := c.flags.Int("n", 20, "how many entries")
	t, err := c.one(0, 0)
	if err != nil {
		return err
	}
	entries, err := t.admin.Entries(c.ctx, *limit)
	if err != nil {
		return err
	}
	rows := [][]string{slices.Concat([]string{"COMMITTED", "KIND", "LOAD"}, countColumns(), []string{"WATERMARK", "SCHEMA CHANGES"})}
	for _, e := range entries {
		rows = append(rows, slices.Concat([]string{stamp(e.Committed), string(e.Kind), e.LoadID}, countCells(e.Counts), []string{e.Watermark, e.SchemaChanges}))
	}
	return show(c, append([]merge.Entry{}, entries...), termtext.Table(rows...))
}

func (c *call) getWatermark() error {
	t, err := c.one(0, 0)
	if err != nil {
		return err
	}
	status, err := t.admin.Status(c.ctx)
	if err != nil {
		return err
	}
	return show(c, status.Watermark, cmp.Or(status.Watermark.String(), "none")+"\n")
}

func (c *call) listMarks() error {
	t, err := c.one(0, 0)
	if err != nil {
		return err
	}
	marks, err := t.marks(c.ctx)
	if err != nil {
		return err
	}
	rows := [][]string{{"MARK", "AT"}}
	for _, name := range slices.Sorted(maps.Keys(marks)) {
		rows = append(rows, []string{name, marks[name].String()})
	}
	return show(c, marks, termtext.Table(rows...))
}
