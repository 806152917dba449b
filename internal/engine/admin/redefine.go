package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/engine/commit"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/ledger"
	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// redefinition accepts the call's options as the table's definition.
type redefinition struct {
	RedefineOptions
	// from is the table under the ledger that is to be retired, if there is one.
	from *target.Table
}

// RedefineOptions converts from land.RedefineOptions.
type RedefineOptions struct {
	Watermark       watermark.Mark
	FromBookkeeping string
	ForgetDeletes   bool
}

// Redefine accepts the call's options as the table's definition.
func Redefine(opts RedefineOptions) Change {
	r := &redefinition{RedefineOptions: opts}
	return Change{Kind: merge.KindRedefine, draft: r.draft, commit: r.commit, FromBookkeeping: opts.FromBookkeeping}
}

func (r *redefinition) commit(ctx context.Context, p *participant) error {
	t, participants := p.table, []commit.Participant{p}
	if r.from != nil {
		participants = append(participants, t.Retire(r.from.Ledger))
	}
	err := p.createLedger(ctx)
	if err == nil {
		err = commit.Run(ctx, t.Conn, participants...)
	}
	if err != nil {
		return err
	}
	// A comment would make a DuckDB table that was created anew pass for the old one.
	nameErr := t.Conn.Retry(ctx, func() error {
		if err := t.Describe(ctx); err != nil || t.CheckTargetBound() != nil {
			return err
		}
		return t.NameLedger(ctx)
	})
	if nameErr != nil {
		p.last.Notes = append(p.last.Notes, fmt.Sprintf("The table's comment could not be made to name its ledger, which the next load tries again: %v", nameErr))
	}
	return nil
}

func (r *redefinition) draft(ctx context.Context, d *draft) (err error) {
	if d.Opts.Columnless {
		return r.forgetMasks(ctx, d)
	}
	if d.trial {
		if r.from, err = d.OtherLedger(ctx, r.FromBookkeeping); err != nil {
			return err
		}
	}
	source, err := r.move(ctx, d)
	if err != nil {
		return err
	}
	if err := cmp.Or(d.redefineNested(), d.redefineRules(ctx), d.CheckHashedLists()); err != nil {
		return err
	}
	children, err := d.OwnedChildren(ctx)
	if err != nil {
		return err
	}
	d.keepFormerChildren(children)
	if err := r.carryErasures(ctx, d, source); err != nil {
		return err
	}
	before := d.head
	d.bar()
	if err := redefineRows(ctx, d); err != nil {
		return err
	}
	if err := r.carryTombstones(ctx, d, source, before); err != nil {
		return err
	}
	if err := cmp.Or(r.redefineScope(d), r.redefineCursor(d)); err != nil {
		return err
	}
	if d.Notes == nil {
		d.note("The options already agree with the ledger.")
	}
	return nil
}

// forgetMasks is all that there is to redefine of a table that infers its columns and does not exist.
func (r *redefinition) forgetMasks(ctx context.Context, d *draft) error {
	if !r.Watermark.IsZero() || r.FromBookkeeping != "" {
		return fmt.Errorf("%w: the table has no columns until a load infers them, so redefine it with no options", ErrPreflight)
	}
	d.note("The masks of %s are forgotten, and the next load's take their place.", strings.Join(d.head.Masked(), ", "))
	d.head.AcceptRules(ledger.Shape{Columns: d.head.Masked()}, nil)
	d.head = d.head.AcceptMasks(nil)
	return d.CheckPlace(ctx)
}

// redefineNested forgets the child tables that the options no longer have, and takes their word for what arrays and structs hold.
func (d *draft) redefineNested() error {
	shape := d.Opts.Shape
	for _, child := range d.head.Children {
		if list, _, _ := strings.Cut(child.Name, "__"); d.Opts.Infers && tabledef.FindChild(shape.Children, child.Name) < 0 && !d.Opts.Rules.Drops(list) {
			return fmt.Errorf("%w: inference does not know the type of the list %s: declare it in Options.Schema, or drop it by a rule", ErrPreflight, list)
		}
		if tabledef.FindChild(shape.Children, child.Name) >= 0 && !child.Maintained(shape.Children) {
			return fmt.Errorf("%w: the rows of %s__%s are found by %s, and cannot follow another key or partition column: land in a new table", ErrPreflight, d.Name().Table, child.Name, child.Carried)
		}
	}
	d.head.Children = slices.DeleteFunc(slices.Clone(d.head.Children), func(child tabledef.Child) bool {
		if !child.Maintained(shape.Children) {
			d.note("The child table %s__%s is no longer kept in step with its parent. It keeps its rows, and an erasure still reaches them.", d.Name().Table, child.Name)
		}
		return !child.Maintained(shape.Children)
	})
	for _, column := range slices.Sorted(maps.Keys(shape.Members)) {
		if was, recorded := d.head.Members[column]; recorded && was != shape.Members[column] {
			d.note("%s was %s, and is now %s. Stored values stay as they are.", column, was, shape.Members[column])
		}
	}
	if d.head.Members = nil; len(shape.Members) > 0 {
		d.head.Members = shape.Members
	}
	if len(d.head.Children) == 0 {
		d.head.Children = nil
	}
	return nil
}

// redefineRules takes the options' word for each column's rule, and frees the old names of renamed columns.
func (d *draft) redefineRules(ctx context.Context) error {
	masks := d.GivenMasks()
	respelled := d.ChangedHashTexts(ledger.HashTextsOf(masks))
	for _, column := range slices.Concat(d.head.ChangedRules(d.Opts.Shape), respelled) {
		if d.Info != nil && d.Opts.InIdentity(column) {
			if n, err := d.Conn.Value(ctx, d.Opts.Upkeep.All(d.Name()).Count()); err != nil || n.Int64() > 0 {
				return cmp.Or(err, fmt.Errorf("%w: column %q is part of a row's identity, so under another rule each row would be doubled: land in a new table", ErrPreflight, column))
			}
		}
		d.note("Column %s has a new rule: %s. Stored values stay as they are, until a repair replaces them.", column, cmp.Or(d.Opts.Shape.Rules[column], "none"))
	}
	if waived := d.WaivedMasks(); len(waived) > 0 {
		d.note("Loads need no longer mask these fields, under any name: %s.", strings.Join(waived, ", "))
	}
	d.head.AcceptRules(d.Opts.Shape, respelled)
	d.head = d.head.AcceptMasks(masks)
	if d.head.Renamed != nil {
		d.note("The old names of renamed columns can be used again: %s.", strings.Join(slices.Sorted(maps.Keys(d.head.Renamed)), ", "))
		d.head.FreeRenamed()
	}
	return nil
}

// redefineRows records the new mode, key and version, if the stored rows can be told apart by them.
func redefineRows(ctx context.Context, d *draft) error {
	shape := d.Opts.Shape
	admitted, refusal := d.head.AdmitRows(shape)
	if was := d.head.Definition; refusal == nil {
		if d.head.Definition = admitted.Definition; d.Info != nil && (was == nil || len(was.Identity) == 0) {
			return checkFirstKey(ctx, d)
		}
		return nil
	}
	if err := checkStoredRows(ctx, d); err != nil {
		return err
	}
	if changed, ok := errors.AsType[*tabledef.DefinitionError](refusal); ok {
		d.note("%s was %s, and is now %s.", changed.Option, changed.Recorded, changed.Given)
	}
	if was := d.head.Definition; was != nil && was.Key != nil && !tabledef.SameNames(was.Key, shape.Key) && d.head.Rejects {
		if err := d.markFormerKey(ctx, tabledef.Names(was.Key)); err != nil {
			return err
		}
	}
	keepsHashes := shape.Hashed && canExtendHashes(d.head, shape)
	d.head.Definition, d.head.Verified = new(tabledef.Definition{}.After(shape.Definition)), d.head.Verified && keepsHashes
	if d.head.Hashes = tabledef.WithoutBounds(d.head.Hashes); !keepsHashes {
		d.head.Hashes = nil
	}
	return nil
}

// checkFirstKey is for a ledger that records no key, as after a reset, so that any would pass for unchanged.
func checkFirstKey(ctx context.Context, d *draft) error {
	if slices.ContainsFunc(d.Opts.Layout.Unique, func(c typemap.Column) bool { return !target.HasColumn(d.Info, c.Name) }) {
		return nil
	}
	_, repeated, err := countBadKeys(ctx, d.Table)
	return cmp.Or(err, refuseRepeatedKeys(repeated))
}

func refuseRepeatedKeys(repeated int64) error {
	if repeated == 0 {
		return nil
	}
	return fmt.Errorf("%w: %d of the new keys are in more than one row: remove the extra rows", ErrPreflight, repeated)
}

// markFormerKey lets an erasure tell the rejects that were stored under a key, whose values may be those of other rows under the new one.
func (d *draft) markFormerKey(ctx context.Context, key []string) error {
	if !slices.ContainsFunc(d.head.FormerKeys, func(former []string) bool { return slices.Equal(former, key) }) {
		d.head.FormerKeys = append(slices.Clone(d.head.FormerKeys), key)
	}
	info, err := d.OwnedRejects(ctx)
	if info != nil {
		d.changes = append(d.changes, d.Opts.Upkeep.MarkFormerKey(key))
	}
	return err
}

func canExtendHashes(head ledger.Head, shape ledger.Shape) bool {
	_, err := tabledef.HashesFor(head.Hashes, shape.Columns)
	return err == nil && (head.Definition == nil || head.Definition.Hashed)
}

func checkStoredRows(ctx context.Context, d *draft) error {
	if d.Info == nil {
		return nil
	}
	if rows, why := rowsInTheWay(d); why != "" {
		if n, err := d.Conn.Value(ctx, rows.Count()); err != nil || n.Int64() > 0 {
			return cmp.Or(err, fmt.Errorf("%w: %s", ErrPreflight, why))
		}
	}
	if _, err := d.Alterations(d.head.Unmanaged); err != nil {
		return err
	}
	switch null, repeated, err := countBadKeys(ctx, d.Table); {
	case err != nil:
		return err
	case repeated > 0:
		return refuseRepeatedKeys(repeated)
	case null > 0:
		return fmt.Errorf("%w: %d rows have a NULL in the new key, and would be doubled when they are read again: fill it in", ErrPreflight, null)
	}
	return nil
}

// rowsInTheWay returns the stored rows that the new definition would misread, if it has any, and why.
func rowsInTheWay(d *draft) (_ upkeep.Edit, why string) {
	shape, all := d.Opts.Shape, d.Opts.Upkeep.All(d.Name())
	was := cmp.Or(d.head.Definition, &shape.Definition)
	switch {
	case shape.Hashed && !canExtendHashes(d.head, shape):
		return all, "the stored rows have no hash over these columns, so a sync would double those that it reads again: give the Append a Key, or land in a new table"
	case (was.KeepsVersions() || shape.KeepsVersions()) && !sameRoles(*was, shape.Definition):
		return all, "a history's intervals follow its key and version, and cannot be made anew from the stored rows: land in a new table"
	case was.SoftDelete != "" && was.SoftDelete != shape.SoftDelete && target.HasColumn(d.Info, was.SoftDelete):
		return d.Opts.Upkeep.Flagged(was.SoftDelete), fmt.Sprintf("the rows that %s flags as deleted would pass for live ones: delete them, and then drop the column", was.SoftDelete)
	}
	return all, ""
}

func sameRoles(a, b tabledef.Definition) bool {
	return tabledef.SameNames(a.Key, b.Key) && slices.Equal(tabledef.Names(a.Version), tabledef.Names(b.Version)) && a.KeepsVersions() == b.KeepsVersions()
}

// carryTombstones brings the deletes from the bookkeeping of source into a table that suits the
// new definition, or refuses if they cannot be put in its terms.
func (r *redefinition) carryTombstones(ctx context.Context, d *draft, source *target.Table, before ledger.Head) error {
	old, err := source.Given(before)
	if err != nil || !before.Tombstones {
		return err
	}
	name, shape := old.Layout.Tombstones, d.Opts.Shape
	info, err := d.OwnedTombstones(ctx, name)
	if err != nil {
		return err
	}
	was := before.Definition
	if was == nil || was.Mode == "" { // format 1 recorded none, so only the tombstones' columns show what they are for
		was = &shape.Definition
	}
	_, refusal := before.AdmitRows(shape)
	sameRoles := sameRoles(*was, shape.Definition) && !slices.ContainsFunc(d.respelledColumns(source), d.Opts.InIdentity)
	switch moves := source != d.Table; {
	case info == nil:
		return target.TombstonesLost(name)
	case refusal == nil && len(shape.Version) == 0 && moves:
		return errors.New("the table has tombstones, which these options know nothing of: redefine it with the options of its versioned loads")
	case refusal == nil && len(shape.Version) == 0, sameRoles && !moves && d.CanKeepTombstones(info):
		return nil
	case !sameRoles || !d.TombstonesFit(info, typemap.Contract{Widen: true}):
		return r.forgetDeletes(ctx, d, old.Upkeep.All(name))
	case d.trial:
		return nil
	}
	if d.head, err = d.StartTombstones(ctx, d.head); err != nil {
		return err
	}
	sql, err := d.sql()
	if err != nil {
		return err
	}
	return d.moveRows(ctx, sql.Tombstones(), name, sql.TombstoneColumns())
}

// respelledColumns lists those whose values land in another form under the options than under a table's ledger.
func (d *draft) respelledColumns(stored *target.Table) []string {
	return slices.Concat(stored.Ledger.Head.ChangedRules(d.Opts.Shape), stored.ChangedHashTexts(d.Reading().Texts))
}

// forgetDeletes removes tombstones only on request, as each is all that keeps a deleted row from coming back.
func (r *redefinition) forgetDeletes(ctx context.Context, d *draft, tombstones upkeep.Edit) error {
	d.head.Tombstones, d.head.Verified = false, false
	if err := d.edit(ctx, tombstones); err != nil {
		return err
	}
	switch n := d.Removed[tombstones.Table.String()]; {
	case n > 0 && !r.ForgetDeletes:
		return fmt.Errorf("%w: %d tombstones are in terms of the old key and version, and without them an old row would undo its delete: "+
			"land in a new table, or if no such row can come any more, %s", ErrPreflight, n, wayout.ForgetDeletes)
	case n > 0:
		d.note("The tombstones are in terms of the old key and version, so they go: an old row that comes late can undo a delete.")
	}
	return nil
}

// carryErasures makes sure that erased rows are still recognised, under the new options and in the new place.
func (r *redefinition) carryErasures(ctx context.Context, d *draft, source *target.Table) error {
	traces, err := source.Traces(ctx, source.Ledger.Head)
	if err != nil {
		return err
	}
	kept, err := source.TracesOfTombstones(ctx, traces)
	if err == nil && r.from != nil {
		err = d.moveTraces(ctx, r.from)
	}
	return cmp.Or(err, d.checkErasedColumns(slices.Concat(traces, kept)), d.remember(ctx, &memory{added: kept}))
}

// redefineScope starts the feed again, as its watermark says nothing of the rows that it did not own.
func (r *redefinition) redefineScope(d *draft) error {
	scope := d.Opts.Shape.Scope
	if !d.head.ChangesScope(scope) {
		return nil
	}
	if d.head.Seed.Open {
		return fmt.Errorf("%w, before its scope changes", ledger.ErrSeeding)
	}
	d.note("The feed's scope was %s, and is now %s.", cmp.Or(d.head.Own.Scope.String(), "none"), cmp.Or(scope.String(), "none"))
	d.head.RemovedAt, d.head.Own.Scope = d.head.LastRemoval(), scope
	switch {
	case !d.Opts.Layout.Idempotent:
		d.note("The table's rows have no identity, so the watermark stays: backfill the rows that the scope has gained.")
	case r.Watermark.IsZero():
		d.note("Its next sync reads from the start.")
		d.moveTo(d.head.Position().Start())
	}
	return nil
}

func (r *redefinition) redefineCursor(d *draft) error {
	cursor, layout := d.Opts.Shape.Cursor, d.Opts.Layout
	// Options with no cursor may be those of a side load, which has no say in the watermark.
	changed := d.head.AdmitCursor(cursor) != nil && (cursor.Name != "" || layout.Incremental && r.from == nil)
	switch {
	case !changed && r.Watermark.IsZero():
		return nil
	case d.head.Seed.Open:
		return fmt.Errorf("%w, before its cursor changes", ledger.ErrSeeding)
	case r.Watermark.IsZero() && !layout.Idempotent:
		return errors.New("the new mode has no row identity, so reading from the start would double rows: give the watermark to go on from")
	case r.Watermark.IsZero():
		d.note("The cursor has changed, so the next sync reads from the start. If you know how far the table reaches by the new one, set the watermark.")
	default:
		d.note("Syncs go on from the watermark that was given.")
	}
	d.head.SetWatermark(r.Watermark)
	d.head.SetCursor(cursor)
	return d.checkMark(r.Watermark)
}
