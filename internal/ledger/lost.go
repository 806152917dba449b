package ledger

import (
	"slices"

	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/merge"
)

// An adoption gives these kinds, and merge.KindLost, to entries that a backup does not bear out.
// They keep what the entry was, as a later backup may hold its rows after all.
const (
	kindLostCheckpoint merge.EntryKind = "lost_checkpoint"
	kindLostUndo       merge.EntryKind = "lost_undo"
)

// IsLostPart reports whether the entry was a load, or a part of one, until an adoption gave it up.
func (e Entry) IsLostPart() bool { return e.Kind == merge.KindLost || e.Kind == kindLostCheckpoint }

// OtherKind returns the kind that an entry takes when it is lost, or if it is lost, when it is found.
func (e Entry) OtherKind() merge.EntryKind {
	return map[merge.EntryKind]merge.EntryKind{
		merge.KindLoad: merge.KindLost, merge.KindCheckpoint: kindLostCheckpoint, merge.KindUndo: kindLostUndo,
		merge.KindLost: merge.KindLoad, kindLostCheckpoint: merge.KindCheckpoint,
	}[e.Kind]
}

// PartsWithLost is [View.Parts] with those that an adoption gave up.
func (v View) PartsWithLost() (parts []Entry) {
	from := max(v.Head.Floor, v.Head.RestoredAt, v.UndoneAt())
	for _, e := range v.Entries {
		if (e.IsPart() || e.IsLostPart()) && e.Seq >= from {
			parts = append(parts, e)
		}
	}
	return parts
}

// HasExpiredLoads reports whether retention may have removed the entries of loads since the last reset. It takes all that are left.
func (h Head) HasExpiredLoads(entries []Entry) bool {
	var parts int64
	for _, e := range entries {
		if (e.IsPart() || e.IsLostPart()) && !e.Rebuilt {
			parts++
		}
	}
	return parts < h.Loads && OnlyLastingUpTo(h.Floor, entries)
}

// OnlyLastingUpTo reports whether all the entries up to a Seq are of the kinds that retention passes over: a seed's and a correction's.
// It removes the others oldest first.
func OnlyLastingUpTo(seq int64, entries []Entry) bool {
	return !slices.ContainsFunc(entries, func(e Entry) bool { return e.Seq <= seq && !feedid.IsSeed(e.LoadID) && !IsCorrection(e.LoadID) })
}
