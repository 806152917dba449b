package snowflaketest

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/snowflake"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// mirror is a tracked table, and a copy that follows its changes.
type mirror struct {
	*fixture
	origin, copy string
	sync         func() (land.Result, error)
}

func newMirror(f *fixture) mirror {
	m := mirror{fixture: f, origin: f.scratch(), copy: f.scratch()}
	f.exec("CREATE TABLE " + m.origin + " (id NUMBER, note VARCHAR) CHANGE_TRACKING = TRUE")
	wh, schema := open(f.T, f.opts), must(typemap.ParseSchema("id:int64,note:string,gone:bool,seen:timestamp"))
	table := must(land.NewTable[typemap.Row](wh, m.copy, land.Options{
		Schema: schema, Mode: merge.Upsert{Key: []string{"id"}, Version: []string{"seen"}, HardDelete: "gone"},
	}))
	changes := wh.Changes(snowflake.Changes{Table: m.origin, Schema: schema, Key: []string{"id"}, Deleted: "gone", Version: "seen"})
	m.sync = func() (land.Result, error) {
		time.Sleep(5 * time.Millisecond) // a read ends before the present millisecond
		return table.Sync(f.Context(), changes, nil)
	}
	return m
}

func (m mirror) step(want merge.Counts, statements ...string) land.Result {
	m.Helper()
	for _, sql := range statements {
		m.exec(strings.ReplaceAll(sql, "origin", m.origin))
	}
	res, err := m.sync()
	if err != nil || res.Counts != want {
		m.Fatalf("got %+v, %v; want %+v", res.Counts, err, want)
	}
	return res
}

func TestChanges(t *testing.T) { checkChanges(start(t)) }

func checkChanges(f *fixture) {
	m := newMirror(f)
	first := m.step(merge.Counts{Read: 4, Inserted: 4}, "INSERT INTO origin VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd')")
	second := m.step(merge.Counts{Read: 5, Inserted: 2, Updated: 1, Deleted: 2},
		"UPDATE origin SET note = 'A' WHERE id = 1", "DELETE FROM origin WHERE id = 2", "UPDATE origin SET id = 30 WHERE id = 3",
		"INSERT INTO origin VALUES (5, 'e'), (6, 'brief')", "DELETE FROM origin WHERE id = 6")
	third := m.step(merge.Counts{})
	f.want("SELECT id::VARCHAR || note FROM "+m.copy+" ORDER BY id", "1A", "4d", "5e", "30c")
	if !first.Watermark.Before(second.Watermark) || !second.Watermark.Before(third.Watermark) {
		f.Errorf("the watermarks were %s, %s and %s", first.Watermark, second.Watermark, third.Watermark)
	}
}

func TestChangesBeyondRetention(t *testing.T) {
	m := newMirror(start(t))
	first := m.step(merge.Counts{Read: 1, Inserted: 1}, "INSERT INTO origin VALUES (1, 'a')")
	m.double.Skip(48 * time.Hour)
	_, err := m.sync()
	if late, ok := errors.AsType[*snowflake.RetentionError](err); !ok || !late.Since.Equal(first.Watermark.Time()) || !strings.Contains(err.Error(), "reload") {
		t.Errorf("got %v, want a RetentionError with the way out", err)
	}
}
