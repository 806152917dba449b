package suite

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/landfall/landfall/merge"
)

// mode is a way of loading generated changes, with its model.
type mode struct {
	name   string
	spec   func(key, version []string) merge.Mode
	model  func(layout) model
	cursor string
	// deletes is true if changes may be deletes, and hard if those are not stored.
	deletes, hard bool
	// anyOrder is true if the table must end the same whatever the order of changes.
	anyOrder bool
	// intervals is true if the table has a history's columns.
	intervals bool
	// needs is a unit to use if the layout has none, or noPartitions.
	needs merge.Unit
}

const noPartitions merge.Unit = "none"

// modes has a length that shares no factor with that of partitions, so that
// consecutive seeds reach every pair.
func modes() []mode {
	return []mode{
		upsertMode("hard deletes", upsertRules{versioned: true, hard: true}),
		upsertMode("soft deletes", upsertRules{versioned: true, soft: true}),
		upsertMode("no deletes", upsertRules{versioned: true}),
		appendMode("append by key", true, "", appendModel{identity: func(c change) change { return change{key: c.key} }}),
		upsertMode("unversioned hard deletes", upsertRules{hard: true}),
		upsertMode("incoming wins hard deletes", upsertRules{versioned: true, incomingWins: true, hard: true}),
		appendMode("append by hash", false, "v", appendModel{identity: func(c change) change { return c }, keepsLookalikes: true}),
		upsertMode("incoming wins soft deletes", upsertRules{versioned: true, incomingWins: true, soft: true}),
		upsertMode("unversioned soft deletes", upsertRules{soft: true}),
		appendMode("append", false, "", appendModel{}),
		historyMode("history", false),
		{name: "replace", spec: fixed(merge.Replace{}), model: func(layout) model { return new(replaceModel) }},
		{name: "overwrite", spec: fixed(merge.Overwrite{}), needs: merge.Day, model: func(l layout) model { return &replaceModel{unit: l.unit} }},
		historyMode("history of some columns", true),
		{name: "raw", spec: fixed(merge.Raw{}), needs: noPartitions, model: func(layout) model { return new(appendModel) }},
		upsertMode("update of some columns", upsertRules{versioned: true, hard: true, keepsNote: true}),
		historyMode("history", false),
	}
}

func fixed(spec merge.Mode) func(_, _ []string) merge.Mode {
	return func(_, _ []string) merge.Mode { return spec }
}

func historyMode(name string, tracksNote bool) mode {
	return mode{
		name: name, model: func(layout) model { return &historyModel{tracksNote: tracksNote} },
		deletes: true, hard: true, anyOrder: !tracksNote, intervals: true,
		spec: func(key, version []string) merge.Mode {
			spec := merge.History{Key: key, Version: version[0], Deleted: "gone"}
			if tracksNote {
				spec.Track = []string{"note"}
			}
			return spec
		},
	}
}

func upsertMode(name string, rules upsertRules) mode {
	return mode{
		name: name, model: func(layout) model { return newUpsertModel(rules) },
		deletes: rules.hard || rules.soft, hard: rules.hard, anyOrder: rules.versioned && !rules.keepsNote,
		spec: func(key, version []string) merge.Mode {
			spec := merge.Upsert{Key: key, IncomingWinsTies: rules.incomingWins}
			if rules.versioned {
				spec.Version = version
			}
			if rules.keepsNote {
				spec.Update = []string{"at"}
			}
			if rules.hard {
				spec.HardDelete = "gone"
			} else if rules.soft {
				spec.SoftDelete = "gone"
			}
			return spec
		},
	}
}

func appendMode(name string, keyed bool, cursor string, empty appendModel) mode {
	return mode{
		name: name, cursor: cursor, model: func(layout) model { return new(empty) },
		spec: func(key, _ []string) merge.Mode {
			if keyed {
				return merge.Append{Key: key}
			}
			return merge.Append{}
		},
	}
}

// partitioning is a partition column's type and unit. With no unit there are no partitions.
type partitioning struct {
	columnType string
	unit       merge.Unit
}

func partitions() []partitioning {
	all := []partitioning{{"date", merge.Day}, {"date", merge.Month}, {"date", merge.Year}}
	for _, unit := range []merge.Unit{merge.Hour, merge.Day, merge.Month, merge.Year} {
		all = append(all, partitioning{"timestamp", unit}, partitioning{"datetime", unit})
	}
	return append(all, partitioning{columnType: "date"})
}

// values returns partition values on both sides of each unit's edges.
func (p partitioning) values() []string {
	values := []string{null}
	for _, text := range []string{
		"2023-12-31T23:59:59.999999", "2024-01-01T00:00:00", "2024-01-01T00:59:59.999999", "2024-01-01T01:00:00",
		"2024-01-02T00:00:00", "2024-02-29T23:59:59.999999", "2024-03-01T00:00:00", "2025-01-01T00:00:00",
		"1969-12-31T23:59:59.999999", "0001-01-01T00:00:00", "9999-12-31T23:59:59.999999",
	} {
		switch p.columnType {
		case "date":
			text = text[:len("2006-01-02")]
		case "timestamp":
			text += "Z"
		}
		values = append(values, text)
	}
	return values
}

// layout is the table that a history is loaded into.
type layout struct {
	mode
	partitioning
	pruning merge.Pruning
	// keyColumns and versionColumns are 1 or 2.
	keyColumns, versionColumns int
}

// fitted changes what the mode cannot take.
func (l layout) fitted() layout {
	switch {
	case l.needs == noPartitions:
		l.unit = ""
	case l.needs != "":
		l.unit, l.pruning = cmp.Or(l.unit, l.needs), merge.Search
	case l.intervals:
		l.versionColumns = 1
	}
	return l
}

// columns names those of storedLines.
func (l layout) columns() string {
	names := "id|region|v|w|at|note"
	if l.intervals {
		return line(names, "_valid_from", "_valid_to", "_is_current")
	}
	if !l.hard {
		return line(names, "gone")
	}
	return names
}

func (l layout) table(e env) target {
	spec := l.spec([]string{"id", "region"}[:l.keyColumns], []string{"v", "w"}[:l.versionColumns])
	x := e.table("id:int64,region:string,v:int64,w:int64,at:"+l.columnType+",note:string,gone:bool", spec).following(l.cursor).stamped()
	if l.unit == "" {
		return x
	}
	return x.partitioned(merge.Partition{Column: "at", Unit: l.unit, Pruning: l.pruning})
}

func (c change) content() string {
	return fmt.Sprintf("%d|r%d|%d|%d|%s|%s", c.key[0], c.key[1], c.version[0], c.version[1], c.at, c.note)
}

func inputLines(batch []change) (lines []string) {
	for _, c := range batch {
		lines = append(lines, line(c.content(), strconv.FormatBool(c.deleted)))
	}
	return lines
}

// storedLines writes rows as the table has them, with or without their load IDs.
func (l layout) storedLines(rows []landed) (plain, stamped []string) {
	for _, row := range rows {
		text := row.content()
		if l.intervals {
			text = line(text, strconv.Itoa(row.version[0]), row.validTo, strconv.FormatBool(row.validTo == null))
		} else if !l.hard {
			text = line(text, strconv.FormatBool(row.deleted))
		}
		plain, stamped = append(plain, text), append(stamped, line(text, row.loadID))
	}
	return plain, stamped
}
