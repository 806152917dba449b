package life

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/internal/engine/session"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// bench is what every kind of life has: a table's name, a log, and a way into the warehouse that passes the library by.
type bench struct {
	Config
	t      *testing.T
	random *rand.Rand
	name   merge.Name
	clock  *clock
	// nested are the table's arrays and structs.
	nested     typemap.Schema
	neighbours []*neighbour
	log        []string
	failure    string
}

// newBench takes a number for the kind of life, so that two kinds with one seed make other choices.
func newBench(t *testing.T, config Config, stream uint64) *bench {
	t.Helper()
	name, err := config.Warehouse.Resolve(merge.Name{Table: "lf_" + stage.NewID(time.Now())})
	if err != nil {
		t.Fatal(err)
	}
	return &bench{Config: config, t: t, random: rand.New(rand.NewPCG(uint64(config.Seed), stream)), name: name, clock: newClock()}
}

// report fails the test with the life's seed and steps, if it has departed from its model.
func (b *bench) report(kind fmt.Stringer) {
	b.t.Helper()
	if b.failure != "" {
		b.t.Fatalf("%s\nin the life of LANDFALL_SEED=%d (%s):\n%s", b.failure, b.Seed, kind, strings.Join(b.log, "\n"))
	}
}

// declaredType stands in where the warehouse does not say what an array or a struct holds.
func (b *bench) declaredType(c typemap.StoredColumn) typemap.Type {
	if i := b.nested.Index(c.Name); i >= 0 {
		return b.nested[i].Type
	}
	return c.Type
}

func (b *bench) logf(format string, args ...any) {
	b.log = append(b.log, fmt.Sprintf(format, args...))
}

// failf keeps the first failure. Actors cannot stop the test, as others wait for them.
func (b *bench) failf(format string, args ...any) {
	if b.failure == "" {
		b.failure = fmt.Sprintf(format, args...)
		b.logf("   ^ the failure is here")
	}
}

func (b *bench) check(err error) {
	if err != nil {
		b.failf("%v", err)
	}
}

// oneIn is true once in n times.
func (b *bench) oneIn(n int) bool { return b.random.IntN(n) == 0 }

func (b *bench) beside(suffix string) merge.Name {
	name := b.name
	name.Table += suffix
	return name
}

// expectSame compares lines in any order.
func (b *bench) expectSame(what string, got, want []string) {
	var missing []string
	for _, line := range want {
		if i := slices.Index(got, line); i >= 0 {
			got = slices.Delete(got, i, i+1)
		} else {
			missing = append(missing, line)
		}
	}
	if len(missing)+len(got) > 0 {
		b.failf("%s:\nmissing %q\nextra   %q", what, missing, got)
	}
}

func (b *bench) directly(use func(context.Context, driver.Session) error) error {
	ctx := b.t.Context()
	return session.With(ctx, "landtest", b.Warehouse.Connect, func(s driver.Session) error { return use(ctx, s) })
}

func (b *bench) readTable(name merge.Name) (t table) {
	err := b.directly(func(ctx context.Context, s driver.Session) error {
		info, err := s.Describe(ctx, name)
		if err != nil {
			return err
		}
		for _, c := range info.Columns {
			t.schema = append(t.schema, typemap.Column{Name: strings.ToLower(c.Name), Type: b.declaredType(c)})
		}
		t.rows, err = rowset.Collect(s.Query(ctx, upkeep.SelectAll(b.Warehouse.Dialect(), name, info.Partition, t.schema)))
		return err
	})
	if !errors.Is(err, land.ErrNotFound) {
		b.check(err)
	}
	return t
}

func (b *bench) syntax() sqltext.Syntax { return sqltext.Syntax{Dialect: b.Warehouse.Dialect()} }

func (b *bench) path(name merge.Name) string {
	return b.syntax().Path(name.Catalog, name.Schema, name.Table)
}

func (b *bench) exec(sql string) error {
	return b.directly(func(ctx context.Context, s driver.Session) error {
		return s.Exec(ctx, merge.Statement{Step: "landtest", SQL: sql})
	})
}

func (b *bench) drop(name merge.Name) {
	if err := b.exec("DROP TABLE IF EXISTS " + b.path(name)); !errors.Is(err, land.ErrNotFound) {
		b.check(err)
	}
}

// recreate makes a table anew, with no comment and a new time of creation.
func (b *bench) recreate(name merge.Name, t table) {
	var declared, rows []string
	for _, c := range t.schema {
		declared = append(declared, b.syntax().Ident(c.Name)+" "+b.syntax().Type(c.Type))
	}
	for _, values := range t.rows {
		literals := sqltext.Each(t.schema, func(c typemap.Column) string { return b.literal(c.Type, t.cell(values, c.Name)) })
		rows = append(rows, "SELECT "+sqltext.List(literals...))
	}
	b.drop(name)
	b.check(b.exec(fmt.Sprintf("CREATE TABLE %s (%s)", b.path(name), sqltext.List(declared...))))
	if rows != nil {
		columns := sqltext.List(sqltext.Each(t.schema.Names(), b.syntax().Ident)...)
		b.check(b.exec(fmt.Sprintf("INSERT INTO %s (%s) %s", b.path(name), columns, strings.Join(rows, " UNION ALL "))))
	}
}

func (b *bench) literal(t typemap.Type, v typemap.Value) string {
	if sql := b.syntax(); t.Kind.Nested() {
		return sql.ParseNested(sql.Cast(sql.Literal(sql.NestedText()(v)), typemap.Type{Kind: typemap.String}), t)
	}
	return b.syntax().Literal(v)
}

// stagedFiles names those of the table, and of the tables beside it.
func (b *bench) stagedFiles(ctx context.Context, store stage.Store) (names []string, _ error) {
	objects, err := store.List(ctx, "")
	for _, object := range objects {
		if strings.Contains(strings.ToLower(object.Name), strings.ToLower(b.name.Table)) {
			names = append(names, object.Name)
		}
	}
	return names, err
}

func (b *bench) removeFiles() {
	b.check(b.directly(func(ctx context.Context, s driver.Session) error {
		names, err := b.stagedFiles(ctx, s.Store())
		if err != nil || names == nil {
			return err
		}
		return s.Store().Delete(ctx, names)
	}))
}
