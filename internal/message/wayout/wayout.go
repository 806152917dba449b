// Package wayout has the advice that differs between the Go API and the command line.
package wayout

import (
	"strings"
)

// The advice that errors give to a programmer.
const (
	Redefine         = "accept the change with Admin.Redefine"
	RaiseShare       = "raise Snapshot.MaxShare"
	FinishSeed       = "call Table.Seed again, or Admin.Reset"
	FinishRename     = "call Admin.RenameColumn again"
	AdoptOrReset     = "call Admin.Adopt if it holds the loaded rows, or else Admin.Reset"
	Restore          = "restore it and call Admin.Adopt, or else Admin.Reset"
	AdoptToReadAgain = "call Admin.Adopt, after which syncs read what is missing, or else Admin.Reset"
	SendRepair       = "load the right rows with PerLoad.Repair"
	UndoAppend       = "undo the wrong load with Admin.Undo, and then load the right rows"
	LoadAgain        = "load the right rows as usual, under a new load ID, and they take the place of the wrong ones"
	ThroughFeed      = "use Table.Feed"
	UseBackfill      = "load them with PerLoad.Backfill"
	UndoErasure      = "call Admin.Undo with"
	GiveHashKey      = "give its key in Erasure.EarlierHashKeys"
	ForgetDeletes    = "set RedefineOptions.ForgetDeletes"
)

// ForOperators returns an error's text with its advice in the words of package cli. It works on
// text, as the audit tables keep no more of a failure.
func ForOperators(text string) string {
	return strings.NewReplacer(
		Redefine, "accept the change with the command redefine",
		RaiseShare, "raise -max-share",
		FinishSeed, "repeat run -seed, or use the command reset",
		FinishRename, "repeat rename-column",
		AdoptOrReset, "use the command adopt if it holds the loaded rows, or else reset",
		Restore, "restore it and use the command adopt, or else reset",
		AdoptToReadAgain, "use the command adopt, after which syncs read what is missing, or else reset",
		SendRepair, "load the right rows with run -repair",
		UndoAppend, "use the command undo on the wrong load, and then load the right rows",
		LoadAgain, "use the command run once the source is right, and its rows take the place of the wrong ones",
		ThroughFeed, "name the table as TABLE@FEED",
		UndoErasure, "use the command undo with",
		GiveHashKey, "give its key with -earlier-hash-key",
		ForgetDeletes, "add -forget-deletes",
		UseBackfill, "load just those rows, and not their whole batch",
	).Replace(text)
}
