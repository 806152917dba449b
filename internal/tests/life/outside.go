package life

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// backup is a copy of the target and its children, and the model of each feed at that time.
type backup struct {
	tables map[merge.Name]table
	models map[*life]*model
}

// outside makes a step of another tool. It takes no part in the commit protocol, so it overlaps nothing.
func outside(name string, do func()) step {
	return step{name: name, method: outsideMethod, alone: true, outside: do}
}

func (l *life) wait() (step, bool) {
	return outside("ten days pass", func() { l.clock.advance(2 * kept) }), l.model.defined()
}

func (l *life) backUp() (step, bool) {
	return outside("back up", func() {
		l.backup = &backup{tables: map[merge.Name]table{}, models: map[*life]*model{}}
		for _, each := range l.feeds {
			l.backup.models[each] = each.model.clone()
		}
		for _, name := range l.family() {
			l.backup.tables[name] = l.readTable(name)
		}
	}), l.healthy() && len(l.model.rows.rows) > 0
}

func (l *life) restore() (step, bool) {
	return outside("restore", func() {
		for _, name := range l.family() {
			l.recreate(name, l.backup.tables[name])
		}
		l.changeAll(func(each *life) event { return each.model.restore(l.backup.models[each]) })
	}), l.backup != nil && l.model.defined() && l.model.bound && l.model.target != restored
}

func (l *life) dropTarget() (step, bool) {
	return outside("drop the target", func() {
		l.drop(l.name)
		l.changeAll(func(each *life) event { return each.model.drop() })
	}), l.healthy() && l.model.bound
}

func (l *life) dropRejects() (step, bool) {
	return outside("drop the rejects", func() {
		l.drop(l.bookkeepingTable(l.deployed.bookkeeping, "__rejects"))
		l.changeAll(func(each *life) event {
			each.model.rejects = nil
			return event{}
		})
	}), len(l.model.rejects) > 0
}

// bookkeepingTable names one as docs/architecture.md does.
func (l *life) bookkeepingTable(schema, suffix string) merge.Name {
	name := l.name
	if name.Table += suffix; schema != "" {
		name.Schema, name.Table = schema, name.Schema+"__"+name.Table
	}
	return name
}

func (l *life) syntax() sqltext.Syntax { return sqltext.Syntax{Dialect: l.Warehouse.Dialect()} }

func (l *life) path(name merge.Name) string {
	return l.syntax().Path(name.Catalog, name.Schema, name.Table)
}

func (l *life) exec(sql string) error {
	return l.directly(func(ctx context.Context, s driver.Session) error {
		return s.Exec(ctx, merge.Statement{Step: "landtest", SQL: sql})
	})
}

func (l *life) drop(name merge.Name) {
	if err := l.exec("DROP TABLE IF EXISTS " + l.path(name)); !errors.Is(err, land.ErrNotFound) {
		l.check(err)
	}
}

// family names the target and its child tables.
func (l *life) family() []merge.Name {
	names := []merge.Name{l.name}
	for _, suffix := range l.kind.childSuffixes() {
		names = append(names, l.beside(suffix))
	}
	return names
}

// recreate makes a table anew, with no comment and a new time of creation.
func (l *life) recreate(name merge.Name, t table) {
	var declared, rows []string
	for _, c := range t.schema {
		declared = append(declared, l.syntax().Ident(c.Name)+" "+l.syntax().Type(c.Type))
	}
	for _, values := range t.rows {
		rows = append(rows, "SELECT "+sqltext.List(sqltext.Each(t.schema, func(c typemap.Column) string { return l.literal(c.Type, t.cell(values, c.Name)) })...))
	}
	l.drop(name)
	l.check(l.exec(fmt.Sprintf("CREATE TABLE %s (%s)", l.path(name), sqltext.List(declared...))))
	if rows != nil {
		columns := sqltext.List(sqltext.Each(t.schema.Names(), l.syntax().Ident)...)
		l.check(l.exec(fmt.Sprintf("INSERT INTO %s (%s) %s", l.path(name), columns, strings.Join(rows, " UNION ALL "))))
	}
}

func (l *life) literal(t typemap.Type, v typemap.Value) string {
	if sql := l.syntax(); t.Kind.Nested() {
		return sql.ParseNested(sql.Cast(sql.Literal(sql.NestedText()(v)), typemap.Type{Kind: typemap.String}), t)
	}
	return l.syntax().Literal(v)
}

// removeTables drops the target and its bookkeeping, and deletes its staged files.
func (l *life) removeTables() {
	for _, name := range l.family() {
		l.drop(name)
	}
	if l.kind.paired {
		l.drop(l.beside(l.journalSuffix()))
		l.drop(l.beside(l.journalSuffix() + "__ledger"))
	}
	for _, schema := range append(listOf(l.OtherSchema), "") {
		for _, suffix := range []string{"__ledger", "__tombstones", "__rejects"} {
			l.drop(l.bookkeepingTable(schema, suffix))
		}
	}
	l.check(l.directly(func(ctx context.Context, s driver.Session) error {
		objects, err := s.Store().List(ctx, "")
		var names []string
		for _, object := range objects {
			if strings.Contains(strings.ToLower(object.Name), strings.ToLower(l.name.Table)) {
				names = append(names, object.Name)
			}
		}
		if err != nil || names == nil {
			return err
		}
		return s.Store().Delete(ctx, names)
	}))
}
