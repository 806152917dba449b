package ledger

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func column(name string) tabledef.Column { return tabledef.Column{Name: name, Type: "BIGINT"} }

// sync returns a table at watermark 10, and an upsert that has read from there to 20.
func sync() (View, Load) {
	key := []tabledef.Column{column("id")}
	definition := tabledef.Definition{Mode: "upsert", Key: key, Identity: key, Version: []tabledef.Column{column("v")}, Cursor: column("v")}
	head := Head{Seq: 5, Mark: watermark.Int(10), State: State{Loads: 3, Identity: "t"}, Record: Record{Definition: new(definition), Cursor: new(column("v"))}}
	return View{Head: head}, Load{
		Shape: Shape{Definition: definition}, Kind: merge.KindLoad, From: head.Origin(), Move: Move{Reached: watermark.Int(20)}, Commutes: true, Idempotent: true,
	}
}

// overtake commits another load, which reaches a mark.
func overtake(v *View, mark watermark.Mark) { v.Head.Seq, v.Head.Loads, v.Head.Mark = 6, 4, mark }

func entry(seq int64, kind merge.EntryKind) Entry {
	return Entry{Entry: merge.Entry{Seq: seq, Kind: kind}}
}

func TestFollowRefuses(t *testing.T) {
	for want, change := range map[string]func(*View, *Load){
		"was set back": func(v *View, _ *Load) { v.Head.Mark = watermark.Int(9) },
		"the watermark was set back": func(_ *View, l *Load) {
			l.From.Ledger = time.Unix(1, 0) // that of a ledger that has been dropped
		},
		"read before a replace":  func(v *View, _ *Load) { v.Head.Seq, v.Head.Barrier = 6, 6 },
		"or an admin change":     func(v *View, _ *Load) { v.Head.Seq, v.Entries = 6, []Entry{entry(6, merge.KindUndo)} },
		"seed is unfinished":     func(v *View, _ *Load) { v.Head.Seed.Open = true },
		"another seed":           func(v *View, l *Load) { v.Head.Seed.Position, l.Seed = "int:1", new(SeedState) },
		"overwrite newer ones":   func(v *View, l *Load) { overtake(v, v.Head.Mark); l.Commutes = false },
		"the same watermark":     func(v *View, l *Load) { overtake(v, watermark.Int(15)); l.Idempotent = false },
		"row hashes have change": func(_ *View, l *Load) { l.Hashes = []tabledef.HashRule{{}} },
		"under this ID, in part": func(v *View, l *Load) {
			overtake(v, v.Head.Mark)
			v.Entries, l.Idempotent = []Entry{entry(6, merge.KindCheckpoint)}, false
		},
	} {
		view, load := sync()
		change(&view, &load)
		if _, err := view.Follow(load); !errors.Is(err, ErrConflict) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a conflict that says %q", err, want)
		}
	}
}

func TestFollowNoticesAChangedDefinition(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*View, *Load)
		option string
	}{
		"another cursor":                {func(_ *View, l *Load) { l.Cursor = column("id") }, "Cursor"},
		"the source's own position":     {func(_ *View, l *Load) { l.Cursor = tabledef.Column{} }, "Cursor"},
		"another kind of mark":          {func(v *View, l *Load) { v.Head.Cursor, l.Reached = nil, watermark.Token("a") }, "Cursor"},
		"another key":                   {func(_ *View, l *Load) { l.Key = []tabledef.Column{column("code")} }, "Key"},
		"no cursor, and no mark moved":  {func(_ *View, l *Load) { l.Cursor, l.Reached = tabledef.Column{}, watermark.Mark{} }, ""},
		"a cursor that is not recorded": {func(v *View, l *Load) { v.Head.Record, l.Cursor = Record{}, column("id") }, ""},
		"another cursor, with no mark": {func(v *View, l *Load) {
			v.Head.Mark, l.From.Mark, l.Cursor = watermark.Mark{}, watermark.Mark{}, column("id")
		}, ""},
	} {
		view, load := sync()
		test.change(&view, &load)
		_, err := view.Follow(load)
		if changed, ok := errors.AsType[*tabledef.DefinitionError](err); ok && changed.Option != test.option || !ok && (err != nil || test.option != "") {
			t.Errorf("%s: got %v, want a change of %q", name, err, test.option)
		}
	}
}

func TestFollowGivesTheNextHead(t *testing.T) {
	for name, test := range map[string]struct {
		change  func(*View, *Load)
		mark    watermark.Mark
		barrier int64
	}{
		"a sync":               {func(*View, *Load) {}, watermark.Int(20), 0},
		"a sync that lags":     {func(v *View, _ *Load) { overtake(v, watermark.Int(30)) }, watermark.Int(30), 0},
		"a backfill in a seed": {func(v *View, l *Load) { v.Head.Seed.Open, l.Backfill, l.Reached = true, true, watermark.Mark{} }, watermark.Int(10), 0},
		"a snapshot":           {func(_ *View, l *Load) { l.Removes = true }, watermark.Int(20), 6},
		"the second of two tokens": {func(v *View, l *Load) {
			overtake(v, watermark.Token("first"))
			l.From.Mark, l.Reached = watermark.Token("start"), watermark.Token("second")
		}, watermark.Token("first"), 0},
	} {
		view, load := sync()
		test.change(&view, &load)
		next, err := view.Follow(load)
		if err != nil || next.Seq != view.Head.Seq+1 || next.Loads != view.Head.Loads+1 || next.Mark != test.mark || next.Barrier != test.barrier {
			t.Errorf("%s: got %+v, %v", name, next, err)
		}
	}
}

func TestCheckpointsAreRememberedUntilALoadFinishes(t *testing.T) {
	view, load := sync()
	for _, step := range []struct {
		kind    merge.EntryKind
		reached int64
		want    int64
	}{{merge.KindCheckpoint, 20, 10}, {merge.KindCheckpoint, 30, 10}, {merge.KindLoad, 40, 40}} {
		load.Kind, load.From, load.Reached = step.kind, view.Head.Origin(), watermark.Int(step.reached)
		next, err := view.Follow(load)
		view.Head = next
		if mark, _ := view.BeforeCheckpoints(); err != nil || mark != watermark.Int(step.want) {
			t.Errorf("after the %s to %d a rewind would go to %s: %v", step.kind, step.reached, mark, err)
		}
	}
}
