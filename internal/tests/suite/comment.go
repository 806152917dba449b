package suite

import (
	"context"

	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

// commentIsDescribed also backs a table up and restores it, which makes it anew with no comment.
func commentIsDescribed(e env) {
	const first, second = "1|a|2026-03-01T10:00:00Z|2026-03-01|true", "2|b|NULL|NULL|NULL"
	x := e.table("id:int64,note:string,seen:timestamp,day:date,paid:bool", merge.Append{})
	x.seed(first)
	describe := func(name merge.Name) (info driver.TableInfo) {
		e.must(e.directly(func(ctx context.Context, s driver.Session) (err error) {
			info, err = s.Describe(ctx, name)
			return err
		}))
		return info
	}
	// The backup's name starts with the table's, so a search by prefix finds both.
	backup := x.name
	backup.Table += "_backup"
	e.Cleanup(func() { e.drop(backup) })
	e.must(e.exec("CREATE OR REPLACE TABLE " + e.quote(backup) + " AS SELECT * FROM " + e.quote(x.name)))

	before := describe(x.name)
	for _, comment := range []string{"Null", "", "It's \"Ours\"; `é` -- $1 ->> /* C:\\new\\x41\\\r\n\tLandfall ledger: Books.T"} {
		e.must(e.exec(e.syntax().SetComment(e.quote(x.name), comment)))
		after := describe(x.name)
		expect(e, "comment", after.Comment, comment)
		expect(e, "identity", after.Identity, before.Identity)
		expect(e, "columns", after.Columns, before.Columns)
	}
	expect(e, "the backup's comment", describe(backup).Comment, "")
	x.seed(second)

	e.must(e.exec("CREATE OR REPLACE TABLE " + e.quote(x.name) + " AS SELECT * FROM " + e.quote(backup)))
	restored := describe(x.name)
	expect(e, "comment after a restore", restored.Comment, "")
	expect(e, "a restore changes the identity", restored.Identity != before.Identity, true)
	expect(e, "columns after a restore", restored.Columns, before.Columns)
	x.expectRows(first)
}
