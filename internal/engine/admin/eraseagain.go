package admin

import (
	"cmp"
	"context"
	"slices"

	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/typemap"
)

// eraseAgain removes the erased rows and rejects that a backup has brought back. It takes the table of traces
// as it finds it, as the ledger may be older than that, or new.
func (d *draft) eraseAgain(ctx context.Context, children []target.Child) error {
	has, err := d.HasTraces(ctx)
	if err != nil {
		return err
	}
	if d.head.Erased && !has {
		d.note("The table of erased keys is gone or empty, so a load can bring their rows back: erase them again.")
	}
	d.head.Erased = has
	m, err := d.recall(ctx)
	if err != nil || len(m.all()) == 0 {
		return err
	}
	return cmp.Or(d.remember(ctx, m), d.eraseRowsAgain(ctx, m.all(), children), d.eraseRejectsAgain(ctx, m.all()))
}

// eraseRowsAgain reads every row's key and version, as only this process can digest them.
func (d *draft) eraseRowsAgain(ctx context.Context, traces []erased.Trace, children []target.Child) error {
	sql, err := d.sql()
	if err != nil || d.Info == nil {
		return err
	}
	identity := d.identity(d.Opts.Layout.Unique)
	if len(identity) == 0 {
		identity = d.identity(sql.Key())
	}
	if slices.ContainsFunc(identity, func(c typemap.Column) bool { return !target.HasColumn(d.Info, c.Name) }) {
		identity = nil
	}
	children = slices.DeleteFunc(slices.Clone(children), func(child target.Child) bool {
		return child.Info == nil || child.NoParents
	})
	inChildren, err := d.findInChildren(ctx, traces, children)
	if err != nil {
		return err
	}
	read := slices.Clone(identity)
	for _, name := range append(erased.ColumnsOf(traces), inChildren.parentKeys()...) {
		if !target.HasColumn(d.Info, name) {
			name = d.head.PresentName(name)
		}
		if target.HasColumn(d.Info, name) && read.Index(name) < 0 {
			read = append(read, d.ColumnIn(d.Info, name))
		}
	}
	if len(read) == 0 {
		return nil
	}

	all := sql.AllRows(d.Name())
	sieve := erased.NewSieve(traces, slices.Concat(read, inChildren.columns()), d.head.PresentName)
	var keys keySet
	var undecided int64
	for row, err := range d.Conn.Session.Query(ctx, all.Select(read)) {
		if err != nil {
			return err
		}
		key := row[:len(identity)]
		switch verdict := inChildren.judge(sieve, read, row); {
		case verdict == erased.Old && len(key) > 0 && !slices.ContainsFunc(key, typemap.Value.IsNull):
			keys.add(slices.Clone(key))
		case verdict == erased.Old, verdict == erased.Undated:
			undecided++
		}
	}
	if undecided > 0 {
		d.cannotSearch("%d rows have an erased key or value, and nothing tells whether they came after the erasure: if not, erase again.", undecided)
	}
	staged, err := d.stageKeys(ctx, identity, keys.rows())
	if staged == nil {
		return err
	}
	d.note("The table holds rows that had been erased, so they are erased again.")
	return d.removeRows(ctx, children, staged, []upkeep.Rows{all.Among(*staged)})
}

func (d *draft) eraseRejectsAgain(ctx context.Context, traces []erased.Trace) error {
	if !slices.ContainsFunc(traces, func(trace erased.Trace) bool { return trace.Kind == erased.Reject }) {
		return nil
	}
	sieve := erased.NewSieve(traces, nil, d.head.PresentName)
	var found []typemap.Row
	err := d.eachReject(ctx, func(r storedReject) {
		if sieve.HasReject(r.content()) {
			found = append(found, r.place())
		}
	})
	if err != nil {
		return err
	}
	if found != nil && d.Removed[d.Opts.Layout.Rejects.String()] > 0 { // a row must not be counted for two statements
		d.cannotSearch("The rejects hold some that had been erased: adopt once more, which removes them.")
		return nil
	}
	return d.edit(ctx, d.Opts.Upkeep.RejectsAt(found)...)
}
