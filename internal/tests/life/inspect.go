package life

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
)

// table is what a table holds. One that does not exist has no columns.
type table struct {
	schema typemap.Schema
	rows   []typemap.Row
}

// observe reads the bookkeeping, from a process that no fault strikes.
func (l *life) observe(d definition, read func(land.Admin) error) {
	o := l.deployed
	if d.mode != "" {
		o.definition = d
	}
	t, err := l.open(l.Warehouse, o)
	if err == nil {
		err = read(t.Admin())
	}
	l.check(err)
}

func (l *life) status(d definition) (status land.Status) {
	l.observe(d, func(a land.Admin) (err error) {
		status, err = a.Status(l.t.Context())
		return err
	})
	return status
}

// storedRejects spells the rejects that the feed is shown, under their stored IDs. The table's own is shown all.
func (l *life) storedRejects(d definition) (lines []string) {
	badValue := regexp.MustCompile(`bad_\d+_\d+`)
	l.observe(d, func(a land.Admin) error {
		for j, err := range a.Rejects(l.t.Context(), "") {
			if errors.Is(err, land.ErrNotFound) { // the table was dropped
				return nil
			}
			if err != nil {
				return err
			}
			lines = append(lines, j.LoadID+" "+badValue.FindString(j.Source))
		}
		return nil
	})
	return lines
}

// ownRejects spells those of the feed's loads as [reject.String] does.
func (l *life) ownRejects(d definition) (lines []string) {
	for _, line := range l.storedRejects(d) {
		lines = append(lines, strings.TrimPrefix(line, l.feed.storedID("")))
	}
	return lines
}

func (l *life) watermarkReader(d definition) watermarkReader {
	if d.mode == "" {
		d = l.deployed.definition
	}
	read := func(want string, ticks []int64, allowed func(int64) bool) int64 {
		mark := l.status(d).Watermark
		tick := d.tick(mark)
		if l.logf("   the watermark is now %q", mark); tick < 0 || !allowed(tick) {
			l.failf("the watermark is %q, which is tick %d; want %s %v", mark, tick, want, ticks)
		}
		return tick
	}
	return watermarkReader{
		atMost: func(limit int64) int64 {
			return read("at most", []int64{limit}, func(tick int64) bool { return tick <= limit })
		},
		oneOf: func(ticks ...int64) int64 {
			return read("one of", ticks, func(tick int64) bool { return slices.Contains(ticks, tick) })
		},
	}
}

// compare checks the columns, rows, rejects and status against the models. It is for the table's own feed.
func (l *life) compare() {
	m, target := l.model, l.readFamilies()
	l.compareColumns(target.schema)
	l.compareRows(target)
	l.compareJournal()

	d := m.optionsAfter(l.deployed).definition
	var rejects []string
	for _, each := range l.feeds {
		for _, j := range each.model.rejects {
			rejects = append(rejects, each.feed.storedID(j.String()))
		}
	}
	l.expectSame("rejects", l.storedRejects(d), rejects)

	for i, status := range l.statuses(d) {
		l.feeds[i].compareStatus(d, status)
		l.feeds[i].compareState(status)
	}
}

func (l *life) compareStatus(d definition, status land.Status) {
	m := l.model
	if m.loads[seedID].state == unspecified {
		m.seeding = status.Seeding
	}
	if want := d.mark(m.watermark); status.Watermark != want || status.Lost != m.lost() || status.Seeding != m.seeding {
		l.failf("the status is %+v; want watermark %q, lost %t, seeding %t", status, want, m.lost(), m.seeding)
	}
}

// compareColumns allows for a call that altered the table and then crashed or lost a race,
// as no transaction covers a change of columns. Any other refusal must leave them as they were.
func (l *life) compareColumns(schema typemap.Schema) {
	got := columns{added: schema.Index("extra") >= 0}
	if i := schema.Index("amount"); i >= 0 {
		got.widened = schema[i].Type.Precision == wideDigits
	}
	least, most := l.model.columns, l.model.columns
	for _, c := range l.round {
		if c.committed && c.method != adminMethod && c.extraction.by == c {
			least = least.with(c.options.columns)
		}
		partlyCommitted := c.extraction != nil && c.extraction.committed > 0
		otherAddedColumn := got.added && !c.columnsBefore.added && !c.options.added // which takes no commit
		lostRace := (c.began < len(l.past) || otherAddedColumn) && !c.options.failingCheck
		if !c.inShards() && (c.err == nil && c.method != stageMethod || c.struck || partlyCommitted || lostRace) {
			most = most.with(c.options.columns)
		}
	}
	// A table that a refused call created is empty, and changed nothing that was there.
	if !l.targetExisted {
		most = most.with(got)
	}
	if got.with(least) != got || most.with(got) != most {
		l.failf("the columns are %+v; want from %+v to %+v", got, least, most)
	}
	l.model.columns, l.targetExisted = got, schema != nil
}

func (l *life) compareRows(target table) {
	compared := where(target.schema.Names(), func(name string) bool {
		return name[0] != '_' || name == "_valid_to" || name == "_is_current" || name == "_load_id" && l.kind.appends()
	})
	line := func(value func(column string) typemap.Value) string {
		return strings.Join(sqltext.Each(compared, func(name string) string { return spell(name, value(name)) }), "|")
	}
	var got, want []string
	for _, values := range target.rows {
		got = append(got, line(func(column string) typemap.Value { return target.cell(values, column) }))
	}
	for _, each := range l.feeds {
		for _, s := range each.model.rows.rows {
			s.loadID = each.feed.storedID(s.loadID)
			want = append(want, line(func(column string) typemap.Value { return s.value(column, l.deployed.version) }))
		}
	}
	l.expectSame("rows of "+strings.Join(compared, "|"), got, want)
}

// value gives the columns that Landfall adds as well as the row's own.
func (s stored) value(column, version string) typemap.Value {
	switch {
	case column == "_load_id":
		return typemap.StringValue(s.loadID)
	case column == "_is_current":
		return typemap.BoolValue(s.validTo == 0)
	case column == "_valid_to" && s.validTo != 0:
		return row{tick: s.validTo}.value(version)
	}
	return s.row.value(column)
}
