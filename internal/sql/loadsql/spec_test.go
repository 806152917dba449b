package loadsql_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall/landfall/internal/sql/loadsql"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func specOf(schema string, mode merge.Mode) merge.Spec {
	return merge.Spec{Dialect: typemap.DuckDB, Target: merge.Name{Table: "t"}, Schema: must(typemap.ParseSchema(schema)), Mode: mode}
}

func TestDefinition(t *testing.T) {
	key, version := []string{"ID"}, []string{"V"}
	id, v := []tabledef.Column{{Name: "id", Type: "BIGINT"}}, []tabledef.Column{{Name: "v", Type: "DATE"}}
	both := []tabledef.Column{id[0], v[0]}
	for _, c := range []struct {
		mode   merge.Mode
		cursor string
		want   tabledef.Definition
	}{
		{merge.Append{}, "", tabledef.Definition{Mode: "append"}},
		{merge.Append{Key: key}, "v", tabledef.Definition{Mode: "append", Key: id, Identity: both, Cursor: v[0]}},
		{merge.Raw{}, "v", tabledef.Definition{Mode: "raw", Hashed: true, Cursor: v[0]}},
		{merge.Replace{}, "", tabledef.Definition{Mode: "replace"}},
		{
			merge.Upsert{Key: key, Version: version, HardDelete: "gone", Update: []string{"note"}}, "",
			tabledef.Definition{Mode: "upsert", Key: id, Identity: id, Version: v, HardDelete: "gone"},
		},
		{
			merge.Upsert{Key: key, Version: version, SoftDelete: "gone", Update: []string{}, IncomingWinsTies: true}, "",
			tabledef.Definition{Mode: "upsert", Key: id, Identity: id, Version: v, SoftDelete: "gone", Update: []string{"gone", "v"}, IncomingWinsTies: true},
		},
		{
			merge.History{Key: key, Version: "v", Deleted: "gone", Track: []string{"note"}, ValidTo: "Until"}, "",
			tabledef.Definition{Mode: "history", Key: id, Identity: both, Version: v, HardDelete: "gone", ValidTo: "until", IsCurrent: "_is_current", Track: []string{"note"}},
		},
	} {
		spec := specOf("ID:int64,V:date,Note:string,Gone:bool", c.mode)
		spec.Cursor = c.cursor
		if diff := cmp.Diff(c.want, must(loadsql.New(spec)).Layout().Definition); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", c.mode, diff)
		}
	}
}

func TestGivenChecksTheStoredState(t *testing.T) {
	spec := specOf("n:int64,a:string", merge.Append{})
	spec.Cursor = "n"
	b, all := must(loadsql.New(spec)), tabledef.HashRule{Columns: []string{"a", "n"}}
	if must(b.Given(tabledef.Stored{Hashes: []tabledef.HashRule{all}})) != b {
		t.Error("the default state made another builder")
	}
	for want, stored := range map[string]tabledef.Stored{
		`no column "b"`: {MissingColumns: []string{"b"}},
		`no column "c"`: {Hashes: []tabledef.HashRule{{Columns: []string{"c"}}, all}},
		"every column":  {Hashes: []tabledef.HashRule{{Columns: []string{"n"}}}},
		"last cursor":   {Hashes: []tabledef.HashRule{{Columns: []string{"n"}, Until: "soon"}, all}},
	} {
		if _, err := b.Given(stored); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestKeepNullsIsRefusedWhereTheCursorIsNeverNull(t *testing.T) {
	for cursor, other := range map[string]string{"id": "Key", "v": "Version", "needed": "Required", "free": ""} {
		spec := specOf("id:int64,v:int64,needed:int64,free:int64", merge.Upsert{Key: []string{"id"}, Version: []string{"v"}})
		spec.Schema[2].Required, spec.Cursor, spec.KeepNullCursors = true, cursor, true
		_, err := loadsql.New(spec)
		namesBoth := err != nil && strings.Contains(err.Error(), "Cursor.KeepNulls") && strings.Contains(err.Error(), other)
		if other == "" && err != nil || other != "" && !namesBoth {
			t.Errorf("cursor %s: got %v", cursor, err)
		}
	}
}

func TestOverwriteRefusesATimeThatCouldMeanTwoPartitions(t *testing.T) {
	midnight := time.Date(2026, 3, 2, 0, 0, 0, 0, time.FixedZone("", 3600))
	for _, c := range []struct {
		partition merge.Partition
		at        time.Time
		refused   bool
	}{
		{merge.ByDay("day"), midnight, true},
		{merge.ByDay("clock"), midnight, true},
		{merge.Partition{Column: "clock", Unit: merge.Hour}, midnight.Add(12 * time.Hour), true},
		{merge.ByDay("day"), midnight.Add(time.Hour), false},
		{merge.ByDay("day"), midnight.UTC(), false},
		{merge.ByMonth("day"), midnight, false},
		{merge.ByDay("instant"), midnight, false},
	} {
		spec := specOf("day:date,clock:datetime,instant:timestamp", merge.Overwrite{})
		spec.Partition, spec.PerLoad.Partitions = c.partition, []time.Time{c.at}
		if _, err := loadsql.New(spec); (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), "give it in UTC") {
			t.Errorf("%+v at %s: got %v", c.partition, c.at, err)
		}
	}
}

func TestACollatedColumnIsRefusedOnlyIfItIsCompared(t *testing.T) {
	id, v, text := []string{"id"}, []string{"v"}, []string{"text"}
	for name, c := range map[string]struct {
		spec    merge.Spec
		refused bool
	}{
		"key":         {merge.Spec{Mode: merge.Append{Key: text}}, true},
		"version":     {merge.Spec{Mode: merge.Upsert{Key: id, Version: text}}, true},
		"cursor":      {merge.Spec{Mode: merge.Append{}, Cursor: "text"}, true},
		"tracked":     {merge.Spec{Mode: merge.History{Key: id, Version: "v", Track: text}}, true},
		"no version":  {merge.Spec{Mode: merge.Upsert{Key: id}}, true},
		"ties":        {merge.Spec{Mode: merge.Upsert{Key: id, Version: v, IncomingWinsTies: true}}, true},
		"repair":      {merge.Spec{Mode: merge.Upsert{Key: id, Version: v}, PerLoad: merge.PerLoad{Repair: true}}, true},
		"not updated": {merge.Spec{Mode: merge.Upsert{Key: id, Update: v}}, false},
		"versioned":   {merge.Spec{Mode: merge.Upsert{Key: id, Version: v}}, false},
		"history":     {merge.Spec{Mode: merge.History{Key: id, Version: "v"}}, false},
		"hashed":      {merge.Spec{Mode: merge.Append{}, Cursor: "v"}, false},
	} {
		spec := specOf("id:int64,v:int64,text:string", c.spec.Mode)
		spec.Cursor, spec.PerLoad = c.spec.Cursor, c.spec.PerLoad
		b := must(loadsql.New(spec))
		var existing []typemap.StoredColumn
		for _, column := range b.TargetSchema() {
			existing = append(existing, typemap.StoredColumn{Name: column.Name, Type: column.Type})
		}
		existing[2].SQLType = "VARCHAR COLLATE nocase"
		_, err := b.Alter(existing)
		if _, refused := errors.AsType[*typemap.SchemaError](err); refused != c.refused || !refused && err != nil {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
