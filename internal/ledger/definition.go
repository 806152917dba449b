package ledger

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/watermark"
)

// Shape is what a call's options say of a table and its rows.
type Shape struct {
	tabledef.Definition
	// Columns are those of incoming rows, as a hash rule lists them.
	Columns []string
	// The rest are as in [Record].
	Rules    map[string]string
	Inferred []tabledef.Column
	Children []tabledef.Child
	Members  map[string]string
	// Scope is that of the call's feed.
	Scope tabledef.Scope
}

// Target is what was seen of the table that a ledger is for.
type Target struct {
	// New is true if it did not exist when the call began.
	New bool
	// Columns are as a hash rule spells them, and in the table's order.
	Columns []string
}

// Reconciled returns the head with what the target shows, and the record does not: the work
// of a reset, of a person, or of a load of format 1 that recorded no definition.
func (h Head) Reconciled(target Target, load Shape) Head {
	h = h.afterAnyReset()
	if !h.Bound() {
		h.Hashes, h.Members = tabledef.HashesWithin(h.Hashes, slices.Concat(target.Columns, load.Columns)), nil
	}
	h.Rules = h.rulesFor(load, func(column string) bool {
		if h.EnforcesMasks() && h.requiresMask(column) && !isMask(load.Rules[column]) {
			return false
		}
		return !slices.Contains(target.Columns, column) && (h.Rules[column] != Dropped || !h.Bound()) || !h.Bound() && h.Rules[column] == ""
	})
	switch hasHashes := slices.Contains(target.Columns, sqltext.RowHashColumn); {
	case target.New && !h.Bound():
		h.Definition, h.Verified = nil, true
	case !hasHashes && h.Bound() && h.Definition == nil:
		h.Definition = new(tabledef.Definition)
	case hasHashes && load.Hashed && !h.Verified:
		h.Hashes = tabledef.WithoutBounds(h.Hashes) // a backup may hold other rows
		// Each column that was added after the row hash began a rule.
		var hashed []string
		first := slices.Index(target.Columns, sqltext.RowHashColumn)
		for i, name := range target.Columns {
			if slices.Contains(load.Columns, name) {
				hashed = append(hashed, name)
			}
			if i >= first && hashed != nil {
				h.Hashes = tabledef.WithUnrecordedWriter(h.Hashes, tabledef.HashedColumns(hashed))
			}
		}
		if h.IsUndefined() {
			h.Hashes = tabledef.OfFormat2(h.Hashes)
		}
	}
	return h
}

// afterAnyReset returns the head without what a reset has outdated in its record.
func (h Head) afterAnyReset() Head {
	if h.RecordedFloor == h.Floor {
		return h
	}
	own := h.For("")
	own.RecordedFloor = h.Floor
	own.Cursor, own.Leads, own.EmptySyncs = nil, nil, false
	own.Hashes = tabledef.WithoutBounds(h.Hashes)
	if h.Definition != nil {
		own.Definition = new(h.Definition.AfterReset())
	}
	return own.For(h.Feed)
}

// IsUndefined reports whether the table's rows are from loads of format 1, which recorded no definition.
func (h Head) IsUndefined() bool {
	return h.Loads > 0 && h.Bound() && (h.Definition == nil || h.Definition.Mode == "")
}

// AdmitRows returns the head that records a load's definition, or why its rows cannot join the table's.
func (h Head) AdmitRows(load Shape) (_ Head, err error) {
	if err := h.admitAfterEmptySyncs(load); err != nil {
		return h, err
	}
	if h.Definition != nil {
		if err := h.Definition.Admit(load.Definition, h.Tombstones); err != nil {
			return h, err
		}
		// Such a load would leave the flag set on a key that it brings back.
		if flag := h.Definition.SoftDelete; flag != "" && load.Mode == h.Definition.Mode && !slices.Contains(load.Columns, flag) {
			return h, tabledef.Changed("Deletes", "SoftDelete by "+flag, "")
		}
	}
	if err := cmp.Or(tabledef.AdmitChildren(h.Children, load.Children), h.admitRules(load)); err != nil {
		return h, err
	}
	if len(load.Members) > 0 {
		recorded := h.Members
		h.Members = map[string]string{}
		maps.Copy(h.Members, recorded)
		maps.Copy(h.Members, load.Members)
	}
	// A synced append with no identity stays one, so that the next replace or overwrite too must leave a position that doubles no row.
	if staysAnAppend := load.Replaces() && !h.RereadsSafely() && h.IsSynced(); !staysAnAppend {
		h.Definition = new(cmp.Or(h.Definition, new(tabledef.Definition)).After(load.Definition))
	}
	h.EmptySyncs = false
	if !load.Hashed {
		h.Hashes = nil
		return h, nil
	}
	h.Hashes, err = tabledef.HashesFor(h.hashesCoveringWaiting(load), load.Columns)
	return h, err
}

// admitAfterEmptySyncs refuses a replace or an overwrite, which must know the syncs' mode to leave them a right position.
func (h Head) admitAfterEmptySyncs(load Shape) error {
	if h.EmptySyncs && load.Replaces() {
		return errors.New("the table has been synced, and has had no row to infer its columns from: " +
			"before a replace or an overwrite, reset it, or sync a row")
	}
	return nil
}

// AdmitCursor returns why the watermark cannot be read or moved in terms of a cursor, which
// has no name for a source that reports its own position.
func (h Head) AdmitCursor(cursor tabledef.Column) error {
	inUse := !h.Mark.IsZero() || h.Seed.HandOver != ""
	if !inUse || h.Cursor == nil || sameCursor(*h.Cursor, cursor) {
		return nil
	}
	const reported = "the source's own position"
	return tabledef.Changed("Cursor", cmp.Or(h.Cursor.String(), reported), cmp.Or(cursor.String(), reported))
}

// SetCursor records what the watermark is in terms of from now on.
func (h *Head) SetCursor(cursor tabledef.Column) {
	isNew := h.Cursor == nil || !sameCursor(*h.Cursor, cursor)
	if isNew && h.Cursor != nil {
		h.CursorChangedAt, h.BeforeCheckpoints, h.Leads = h.Seq, nil, nil
	}
	if h.Cursor = &cursor; isNew && h.Loads > 0 { // earlier rows did not come in this order
		h.AddLead(watermark.Mark{})
	}
}

// sameCursor lets a string grow, which changes no token. A column that has yet to be inferred has no type.
func sameCursor(a, b tabledef.Column) bool {
	return a.Name == b.Name && (a.BaseType() == b.BaseType() || a.Type == "" || b.Type == "")
}

// Admit is [Head.AdmitRows], with the feed's scope and, for a load with a cursor column, [Head.AdmitCursor].
func (h Head) Admit(load Shape) (Head, error) {
	if load.Cursor.Name != "" {
		if err := h.AdmitCursor(load.Cursor); err != nil {
			return h, err
		}
	}
	h, err := h.AdmitRows(load)
	if err != nil {
		return h, err
	}
	return h.admitScope(load.Scope)
}
