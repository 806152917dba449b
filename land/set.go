package land

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
)

// AnyTable is a [*Table] of any row type.
type AnyTable interface {
	Admin() Admin
	Definition() Definition
	untyped() *table
}

func (t *Table[T]) untyped() *table {
	if t == nil {
		return nil
	}
	return t.table
}

// checkSet refuses tables that cannot be in one transaction.
func checkSet(tables []*table) error {
	if len(tables) == 0 || slices.Contains(tables, nil) {
		return errors.New("land: name the tables, none of them nil")
	}
	first := tables[0].warehouse
	var seen []merge.Name
	sql := sqltext.Syntax{Dialect: first.Dialect()}
	for i, t := range tables {
		if i > 0 && (!reflect.ValueOf(first).Comparable() || t.warehouse != first) {
			return fmt.Errorf("land %s: it was made with another Warehouse value than %s, so they cannot commit together", t.name(), tables[0].name())
		}
		if t.feed != tables[0].feed {
			return fmt.Errorf("land %s: tables that commit together share a load ID, and so a feed, and these have %q and %q", t.name(), tables[0].feed, t.feed)
		}
		for _, o := range append([]*call.Options{t.compiled}, t.compiled.Children...) {
			name := o.Spec.Target
			if slices.ContainsFunc(seen, func(other merge.Name) bool { return sql.SameName(other.String(), name.String()) }) {
				return fmt.Errorf("land %s: the table is named twice, or is also a child table of another", name)
			}
			seen = append(seen, name)
		}
	}
	return nil
}

func (t *table) name() merge.Name { return t.compiled.Spec.Target }

// join makes the runs of one call a set, and returns it in the order of the ledgers' names.
// They share the first one's session.
func join(runs []*run) []*run {
	runs = slices.SortedFunc(slices.Values(runs), func(a, b *run) int {
		return call.CompareNames(a.target.Ledger.Name.String(), b.target.Ledger.Name.String())
	})
	var names []merge.Name
	var conns []*call.Conn
	changed := 0
	for _, r := range runs {
		names, conns, changed = append(names, r.name()), append(conns, r.conn), changed+r.target.Opts.TablesChanged()
	}
	call.Share(conns)
	for _, r := range runs {
		r.target = r.target.With(r.target.Opts.InSet(names))
	}
	first := runs[0]
	if limit := (sqltext.Syntax{Dialect: first.warehouse.Dialect()}).TablesPerTransaction(); limit > 0 && changed > limit {
		first.invalid = cmp.Or(first.invalid, fmt.Errorf(
			"a transaction changes at most %d tables, and these %d come to %d with their ledgers, children, tombstones and rejects: commit fewer together", limit, len(runs), changed))
	}
	return runs
}
