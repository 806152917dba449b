package suite

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

// These change a target as a writer other than Landfall would, in SQL that
// every dialect takes.

func (e env) exec(sql string) error {
	e.Helper()
	return e.directly(func(ctx context.Context, s driver.Session) error {
		return s.Exec(ctx, merge.Statement{Step: "landtest", SQL: sql})
	})
}

func (e env) quote(name merge.Name) string {
	return e.syntax().Path(name.Catalog, name.Schema, name.Table)
}

func (x target) insertDirectly(text string) {
	x.Helper()
	var names, values []string
	row := parseRow(text)
	for i, c := range x.storedColumns() {
		v, err := c.Type.Fit(row[i])
		x.must(err)
		names, values = append(names, x.syntax().Ident(c.Name)), append(values, x.syntax().Literal(v))
	}
	x.must(x.exec(fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", x.quote(x.name), strings.Join(names, ", "), strings.Join(values, ", "))))
}

func (e env) drop(name merge.Name) {
	e.Helper()
	if err := e.exec("DROP TABLE IF EXISTS " + e.quote(name)); !errors.Is(err, land.ErrNotFound) {
		e.must(err)
	}
}

func (x target) childName(suffix string) merge.Name {
	name := x.name
	name.Table += "__" + suffix
	return name
}

func (x target) dropChildren() {
	x.Helper()
	for _, child := range nested.ChildrenOf(x.opts.Schema) {
		x.drop(x.childName(child.Suffix))
	}
}

// dropTables drops the target, and its child and bookkeeping tables.
func (x target) dropTables() {
	x.Helper()
	x.dropChildren()
	for _, suffix := range []string{"", "__ledger", "__tombstones", "__rejects"} {
		name := x.name
		name.Table += suffix
		x.drop(name)
	}
}

func (e env) deleteFiles(names ...string) {
	e.Helper()
	if len(names) > 0 {
		e.must(e.directly(func(ctx context.Context, s driver.Session) error { return s.Store().Delete(ctx, names) }))
	}
}
