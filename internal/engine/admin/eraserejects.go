package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/typemap"
)

// storedReject is a row of the reject table.
type storedReject struct {
	schema typemap.Schema
	row    typemap.Row
}

func (r storedReject) values(columns ...string) (values typemap.Row) {
	for _, name := range columns {
		values = append(values, r.row[r.schema.Index(name)])
	}
	return values
}

func (r storedReject) text(column string) string { return r.values(column)[0].Text() }

// place is what [upkeep.Target.RejectsAt] takes.
func (r storedReject) place() typemap.Row { return r.values("rejected_at", "load_id", "position") }

func (r storedReject) content() typemap.Row { return r.values(erased.RejectColumns()...) }

// eachReject reads them all, in order. It reads none if the table of that name is not ours.
func (d *draft) eachReject(ctx context.Context, visit func(storedReject)) error {
	if info, err := d.OwnedRejects(ctx); info == nil {
		return err
	}
	schema := d.Opts.Upkeep.Rejects().Schema
	for row, err := range d.Conn.Session.Query(ctx, d.Opts.Upkeep.SelectRejects("")) {
		if err != nil {
			return err
		}
		visit(storedReject{schema, row})
	}
	return nil
}

// eraseRejects removes those of an erased key, and those that have one of the values. It names any that may be such.
func (e *erasure) eraseRejects(ctx context.Context, selections []upkeep.Rows, m *memory) error {
	if e.head.Rejects && !e.trial {
		if err := e.CreateRejects(ctx); err != nil {
			return err
		}
	}
	keys, err := e.rejectKeys(ctx, selections)
	if err != nil {
		return err
	}
	var found []typemap.Row
	var unsure []string
	finder := e.newRejectFinder(keys)
	err = e.eachReject(ctx, func(r storedReject) {
		switch finder.judge(r) {
		case hasErased:
			found = append(found, r.place())
			if r.text("source_row") != "" { // or it would stand for every bad row with that message
				m.add(erased.Reject, nil, r.content(), erased.Version{})
				finder.traceVersions(r, m)
			}
		case mayHaveErased:
			unsure = append(unsure, fmt.Sprintf("%s at %s", r.text("load_id"), r.values("position")[0]))
		}
	})
	if err != nil {
		return err
	}
	if unsure != nil {
		e.cannotSearch("Some rejects have one of the values, and nothing shows in which column, so they stay. "+
			"Look at them, by load and position, and delete any from %s by hand: %s.", e.Opts.Layout.Rejects, listLoads(unsure))
	}
	return e.edit(ctx, e.sql.RejectsAt(found)...)
}

// rejectKeys spells the erased keys as rejects have them: by today's key, and by each that the table had before.
func (e *erasure) rejectKeys(ctx context.Context, selections []upkeep.Rows) (map[string]typemap.Row, error) {
	spelled := map[string]typemap.Row{}
	if len(e.sql.Key()) > 0 {
		for _, key := range e.keys.rows() {
			spelled[e.sql.SpellKey(key)] = key
		}
	}
	for _, former := range e.head.FormerKeys {
		names := slices.Clone(former)
		for i, name := range names {
			if !target.HasColumn(e.Info, name) {
				names[i] = e.head.PresentName(name)
			}
		}
		if slices.ContainsFunc(names, func(name string) bool { return !target.HasColumn(e.Info, name) }) {
			continue
		}
		var keys []typemap.Row
		if slices.EqualFunc(names, e.identity.Names(), strings.EqualFold) { // the table has gone back to that key
			keys = e.keys.rows()
		}
		for _, rows := range selections {
			found, err := e.Conn.Query(ctx, rows.Select(e.columnsIn(e.Info, names)))
			if err != nil {
				return nil, err
			}
			keys = append(keys, found...)
		}
		for _, key := range keys {
			spelled[upkeep.FormerKeyPrefix(former)+upkeep.SpellValues(key)] = nil
		}
	}
	return spelled, nil
}
