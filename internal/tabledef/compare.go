package tabledef

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/message/wayout"
)

// DefinitionError is land.DefinitionError, which documents it.
type DefinitionError struct {
	Option, Recorded, Given string
	// Staged is true if the difference is from staged files, and not from the table.
	Staged bool
}

func (e *DefinitionError) Error() string {
	if e.Staged {
		return fmt.Sprintf("%s was %s when the files were staged, and is now %s: load them with the earlier options, or extract again", e.Option, e.Recorded, e.Given)
	}
	return fmt.Sprintf("%s was %s for this table, and is now %s, which could lose or double rows: change it back, or %s",
		e.Option, e.Recorded, e.Given, wayout.Redefine)
}

// Changed returns the error for an option that differs from what a ledger records.
func Changed(option, recorded, given string) error {
	return &DefinitionError{Option: option, Recorded: cmp.Or(recorded, "none"), Given: cmp.Or(given, "none")}
}

// ChangedSinceStaging returns the error for an option that differs from what a manifest
// records, or nil if it does not.
func ChangedSinceStaging(option, recorded, given string) error {
	if recorded == given {
		return nil
	}
	return &DefinitionError{Option: option, Recorded: cmp.Or(recorded, "none"), Given: cmp.Or(given, "none"), Staged: true}
}

// Appends reports whether the mode never changes a stored row.
func (d Definition) Appends() bool { return d.Mode == "append" || d.Mode == "raw" }

// Replaces reports whether the mode removes stored rows whatever their key.
func (d Definition) Replaces() bool { return d.Mode == "replace" || d.Mode == "overwrite" }

// KeepsVersions reports whether the mode is a history.
func (d Definition) KeepsVersions() bool { return d.ValidTo != "" }

// Admit returns why a load cannot go into a table that was loaded under d, or nil if it
// is right to. Tombstones says whether the table has any.
func (d Definition) Admit(load Definition, tombstones bool) error {
	mode := Changed("Mode", d.describeMode(), load.describeMode())
	key := Changed("Key", Spell(d.Key), Spell(load.Key))
	version := Changed("Version", Spell(d.Version), Spell(load.Version))
	cursor := Changed("Cursor", d.Cursor.String(), load.Cursor.String())
	switch followsHashes := d.Hashed && d.Cursor.Name != ""; {
	case load.Hashed && !d.Hashed, followsHashes && !load.Hashed:
		return mode // a row without a hash is not recognised when it is read again
	case followsHashes && d.Cursor.Name != load.Cursor.Name:
		return cursor
	case len(d.Identity) == 0:
		return nil
	case d.KeepsVersions() != load.KeepsVersions():
		return mode
	case load.Replaces():
		return nil
	case len(load.Key) == 0:
		return mode
	case !SameNames(d.Key, load.Key), tombstones && !sameColumns(d.Key, load.Key):
		return key
	case d.Appends() && load.Appends() && !SameNames(d.Identity, load.Identity):
		return cursor
	case !d.KeepsVersions() && !SameNames(d.Identity, load.Identity), load.Appends() && tombstones:
		return mode
	case load.Appends():
		return nil
	case len(d.Version) > 0 && !slices.Equal(Names(d.Version), Names(load.Version)), tombstones && !slices.Equal(d.Version, load.Version):
		return version
	case d.describeDeletes() != "" && load.describeDeletes() != "" && d.describeDeletes() != load.describeDeletes():
		return Changed("Deletes", d.describeDeletes(), load.describeDeletes())
	}
	return nil
}

// After returns the table's definition once it has admitted a load. A load that says
// less, such as a replace between upserts, takes nothing away from it.
func (d Definition) After(load Definition) Definition {
	load.Update, load.Track, load.IncomingWinsTies = nil, nil, false
	switch {
	case len(d.Identity) == 0:
		return load
	case load.Replaces(), load.Appends() && !d.Appends():
		return d
	}
	// Rejects spell their keys in the first order that the table had.
	load.Key = slices.SortedFunc(slices.Values(load.Key), func(a, b Column) int {
		return cmp.Compare(slices.Index(Names(d.Key), a.Name), slices.Index(Names(d.Key), b.Name))
	})
	load.HardDelete, load.SoftDelete = cmp.Or(load.HardDelete, d.HardDelete), cmp.Or(load.SoftDelete, d.SoftDelete)
	return load
}

// Maintains reports whether a load keeps all of the bookkeeping of a table with the definition
// in step with its rows. A replace, for one, knows nothing of tombstones.
func (d Definition) Maintains(table Definition) bool {
	return d.Mode == table.Mode && d.SoftDelete == table.SoftDelete
}

// AfterReset returns what still holds of the rows that a reset leaves: whether they have
// hashes, and all that a history's intervals follow.
func (d Definition) AfterReset() Definition {
	if d.KeepsVersions() {
		return d
	}
	return Definition{Mode: d.Mode, Hashed: d.Hashed}
}

// SameAsStaged returns the first difference from the definition that some files were staged under.
func (d Definition) SameAsStaged(staged Definition) error {
	return cmp.Or(
		ChangedSinceStaging("Mode", staged.Mode, d.Mode),
		ChangedSinceStaging("Key", Spell(staged.Key), Spell(d.Key)),
		ChangedSinceStaging("Version", Spell(staged.Version), Spell(d.Version)),
		ChangedSinceStaging("Cursor", staged.Cursor.String(), d.Cursor.String()),
		ChangedSinceStaging("Deletes", staged.describeDeletes(), d.describeDeletes()),
		ChangedSinceStaging("Deletes", staged.HardDelete, d.HardDelete),
		ChangedSinceStaging("Update", spellUpdate(staged.Update), spellUpdate(d.Update)),
		ChangedSinceStaging("Track", strings.Join(staged.Track, ", "), strings.Join(d.Track, ", ")),
		ChangedSinceStaging("IncomingWinsTies", fmt.Sprint(staged.IncomingWinsTies), fmt.Sprint(d.IncomingWinsTies)))
}

func spellUpdate(columns []string) string {
	if columns == nil {
		return "all columns"
	}
	return strings.Join(slices.Sorted(slices.Values(columns)), ", ")
}

func (d Definition) describeMode() string {
	switch {
	case d.Hashed:
		return d.Mode + " by row hash (a Cursor column and no Key)"
	case len(d.Identity) > 0:
		return d.Mode + " by " + strings.Join(Names(d.Identity), ", ")
	case d.Mode == "":
		return "one that stores no row hash"
	}
	return d.Mode + " with no row identity"
}

func (d Definition) describeDeletes() string {
	switch {
	case d.SoftDelete != "":
		return "SoftDelete by " + d.SoftDelete
	case d.HardDelete != "":
		return "HardDelete"
	}
	return ""
}

// String returns the name and the type, or nothing for no column.
func (c Column) String() string { return strings.TrimSpace(c.Name + " " + c.Type) }

// Spell lists columns for a message.
func Spell(columns []Column) string {
	spelled := make([]string, len(columns))
	for i, c := range columns {
		spelled[i] = c.String()
	}
	return strings.Join(spelled, ", ")
}

// Names returns the columns' names.
func Names(columns []Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

// SameNames reports whether two lists name the same columns, in any order.
func SameNames(a, b []Column) bool {
	return len(a) == len(b) && containsAll(Names(a), Names(b))
}

func sameColumns(a, b []Column) bool { return len(a) == len(b) && containsAll(a, b) }

func containsAll[T comparable](all, some []T) bool {
	return !slices.ContainsFunc(some, func(item T) bool { return !slices.Contains(all, item) })
}

// BaseType returns the type without its length or precision.
func (c Column) BaseType() string {
	base, _, _ := strings.Cut(c.Type, "(")
	return base
}
