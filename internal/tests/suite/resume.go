package suite

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
)

func resumeTests() topic {
	return topic{
		"staged files are loaded with no extraction":         resumeUsesFiles,
		"files that cannot commit give way to an extraction": resumeExtractsAgain,
	}
}

func (x target) resume(rows source) outcome {
	x.Helper()
	return x.outcome(x.open().Sync(x.ctx, rows, &land.LoadOptions{LoadID: x.loadID, Resume: true}))
}

func resumeUsesFiles(e env) {
	x := e.plainTable().as("a")
	x.stage(sourceOf("1", "2")).staged(2)
	x.resume(e.unread()).committed(counts{Inserted: 2})
	x.resume(e.unread()).replayed(counts{Inserted: 2})
	x.as("b").resume(sourceOf("3")).committed(counts{Inserted: 1})
	x.expectRows("1", "2", "3")
	x.expectNoFiles()
}

func resumeExtractsAgain(e env) {
	x := e.table("id:int64", merge.Replace{}).as("overtaken")
	x.stage(sourceOf("1")).staged(1)
	x.as("rival").seed("2")
	x.resume(sourceOf("3")).committed(counts{Inserted: 1, Removed: 1})
	x.expectNoFiles()

	x = x.as("damaged")
	x.stage(sourceOf("4")).staged(1)
	e.deleteFiles(slices.DeleteFunc(x.files(), func(name string) bool { return !strings.HasSuffix(name, ".parquet") })...)
	x.resume(sourceOf("5")).committed(counts{Inserted: 1, Removed: 1})
	x.expectRows("5")
}
