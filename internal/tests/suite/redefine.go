package suite

import (
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/watermark"
)

func redefineTests() topic {
	return topic{
		"a new cursor is refused, and then reads from the start":  newCursorStartsAgain,
		"a new key is refused, and then drops the tombstones":     newKeyDropsTombstones,
		"a key that repeats or is NULL cannot be accepted":        newKeyMustIdentify,
		"a new version is refused, and then drops the tombstones": newVersionDropsTombstones,
		"a wider version keeps the tombstones":                    widerVersionKeepsTombstones,
		"only an empty table can take to hashed rows":             hashesNeedEmptyTable,
		"a load that began before it does not commit":             redefineBarsSlowLoads,
	}
}

func (x target) redefine() (land.Change, error) { return x.admin().Redefine(x.ctx, nil) }

func hardDeleting(version string, key ...string) merge.Upsert {
	return merge.Upsert{Key: key, Version: []string{version}, HardDelete: "gone"}
}

func newCursorStartsAgain(e env) {
	old := e.versionedTable().following("v")
	old.as("first").seed("1|1000|a")
	x := old.following("id")
	old.expectUnchangedBy(func() { x.expectRefusedFor("Cursor") })

	change := e.did(x.redefine())
	expect(e, "watermarks", []watermark.Mark{change.Before, change.After}, []watermark.Mark{watermark.Int(1000), {}})
	x.sync(e.readFrom(watermark.Mark{}, sourceOf("1|1000|a", "2|5|b"))).committed(counts{Inserted: 1, Duplicate: 1})
	x.as("first").sync(e.unread()).replayed(counts{Inserted: 1})
	x.expectWatermark(watermark.Int(2))
	x.expectHistory("load", "redefine", "load")
	x.expectFormat("3")
	old.expectRefusedFor("Cursor")
}

func newKeyDropsTombstones(e env) {
	const schema = "id:int64,shop:string,v:int64,gone:bool"
	old := e.table(schema, hardDeleting("v", "id"))
	e.Cleanup(old.dropRenamedTombstones)
	old.load("1|a|1|false", "2|a|5|true").committed(counts{Inserted: 1, Deleted: 1})
	x := old.reshaped(schema, hardDeleting("v", "id", "shop"))
	old.expectUnchangedBy(func() { x.expectRefusedFor("Key") })

	x.forgetOneDelete()
	x.load("1|b|1|false", "2|b|1|false", "3|a|5|true").committed(counts{Inserted: 2, Deleted: 1})
	x.load("3|a|4|false", "3|b|4|false").committed(counts{Inserted: 1, Stale: 1})
	x.expectRows("1|a|1", "1|b|1", "2|b|1", "3|b|4")
}

// forgetOneDelete redefines a table that has one tombstone, which takes leave.
func (x target) forgetOneDelete() {
	x.Helper()
	x.expectUnchangedBy(func() { x.refusal(land.ErrPreflight)(x.redefine()) })
	change := x.did(x.admin().Redefine(x.ctx, &land.RedefineOptions{ForgetDeletes: true}))
	expect(x.env, "removed", change.Removed, map[string]int64{x.builder().Layout().Tombstones.String(): 1})
}

func newKeyMustIdentify(e env) {
	const schema = "id:int64,repeated:int64,missing:int64"
	x := e.table(schema, merge.Upsert{Key: []string{"id"}})
	x.seed("1|7|1", "2|7|NULL")
	x.expectUnchangedBy(func() {
		for _, key := range []string{"repeated", "missing"} {
			e.refusal(land.ErrPreflight)(x.reshaped(schema, merge.Upsert{Key: []string{key}}).redefine())
		}
	})
}

func newVersionDropsTombstones(e env) {
	const schema = "id:int64,v:int64,seq:int64,gone:bool"
	old := e.table(schema, hardDeleting("v", "id"))
	e.Cleanup(old.dropRenamedTombstones)
	old.load("1|900|1|false", "2|900|2|true").committed(counts{Inserted: 1, Deleted: 1})
	x := old.reshaped(schema, hardDeleting("seq", "id"))
	old.expectUnchangedBy(func() { x.expectRefusedFor("Version") })

	x.forgetOneDelete()
	x.load("1|1|5|true", "2|1|3|false").committed(counts{Inserted: 1, Deleted: 1})
	x.load("1|999|4|false").committed(counts{Stale: 1})
	x.expectRows("2|1|3")
}

func widerVersionKeepsTombstones(e env) {
	narrow := e.table("id:int64,v:decimal(3,0),gone:bool", hardDeleting("v", "id"))
	e.Cleanup(narrow.dropRenamedTombstones)
	narrow.load("1|5|true").committed(counts{Deleted: 1})
	x := narrow.reshaped("id:int64,v:decimal(9,0),gone:bool", hardDeleting("v", "id"))
	// No contract widens a version, so its owner does.
	e.must(e.exec("ALTER TABLE " + e.quote(x.name) + " ALTER COLUMN " + e.syntax().Ident("v") + " SET DATA TYPE " + e.syntax().Type(x.opts.Schema[1].Type)))
	expect(e, "removed", e.did(x.redefine()).Removed, nil)
	x.load("1|4|false", "2|500000|true").committed(counts{Deleted: 1, Stale: 1})
	x.load("1|4|false", "2|499999|false").committed(counts{Stale: 2})
	x.expectRows()
}

func hashesNeedEmptyTable(e env) {
	plain := e.plainTable()
	plain.as("first").seed("1")
	x := plain.following("id")
	plain.expectUnchangedBy(func() { e.refusal(land.ErrPreflight)(x.redefine()) })

	e.did(plain.admin().Undo(x.ctx, "first"))
	e.did(x.redefine())
	x.seed("1")
	x.load("1", "2").committed(counts{Inserted: 1, Duplicate: 1})
	x.expectRows("1", "2")
}

func redefineBarsSlowLoads(e env) {
	x := e.versionedTable().following("v")
	x.seed("1|1000|a")
	x.sync(slowly(sourceOf("2|2000|b"), func(watermark.Mark) { e.did(x.following("id").redefine()) })).failed(land.ErrConflict)
	x.expectRows("1|1000|a")
	x.following("id").expectWatermark(watermark.Mark{})
}
