package life

import (
	"github.com/landfall/landfall/merge"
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

// family names the target and its child tables.
func (l *life) family() []merge.Name {
	names := []merge.Name{l.name}
	for _, suffix := range l.kind.childSuffixes() {
		names = append(names, l.beside(suffix))
	}
	return names
}

// removeTables drops the target and its bookkeeping, and deletes its staged files.
func (l *life) removeTables() {
	l.removeNeighbours()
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
	l.removeFiles()
}
