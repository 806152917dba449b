package call

import (
	"errors"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
)

// A set is the tables that one call commits together. Each records the set's names as seen from its own
// schema, so that they stay true when a database is renamed or a schema is cloned.

// InSet returns the options of a table in a set, which has it too.
func (o *Options) InSet(tables []merge.Name) *Options {
	if len(tables) < 2 {
		return o
	}
	other, own, sql := *o, o.Spec.Target, sqltext.Syntax{Dialect: o.Spec.Dialect}
	other.Set = sqltext.Each(tables, func(name merge.Name) string {
		if sql.SameName(name.Catalog, own.Catalog) {
			if name.Catalog = ""; sql.SameName(name.Schema, own.Schema) {
				name.Schema = ""
			}
		}
		return name.String()
	})
	slices.SortFunc(other.Set, CompareNames)
	return &other
}

// CompareNames orders names in the same way however a process spells their case.
func CompareNames(a, b string) int {
	if order := strings.Compare(strings.ToUpper(a), strings.ToUpper(b)); order != 0 {
		return order
	}
	return strings.Compare(a, b)
}

// CheckSet returns how a recorded set differs from the call's, or nil.
func (o *Options) CheckSet(recorded []string) error {
	if slices.EqualFunc(recorded, o.Set, sqltext.Syntax{Dialect: o.Spec.Dialect}.SameName) {
		return nil
	}
	return &tabledef.TableSetError{Recorded: o.FullNames(recorded), Given: o.FullNames(o.Set)}
}

// FullNames returns the tables of a recorded set, or for none the call's own.
func (o *Options) FullNames(set []string) []string {
	own := o.Spec.Target
	if set == nil {
		return []string{own.String()}
	}
	return sqltext.Each(set, func(name string) string {
		switch strings.Count(name, ".") {
		case 0:
			return sqltext.Join([]string{own.Catalog, own.Schema, name}, ".")
		case 1:
			return sqltext.Join([]string{own.Catalog, name}, ".")
		}
		return name
	})
}

// Share makes the connections of a set use the session of the first, which opens and closes it, and whose log has all statements.
func Share(conns []*Conn) {
	for _, c := range conns[1:] {
		c.lender, c.inSet, conns[0].inSet = conns[0], true, true
	}
}

// Borrow takes the session that [Share] has provided for, and reports whether there is one.
func (c *Conn) Borrow() bool {
	if c.lender != nil {
		c.Session = c.lender.Session
	}
	return c.lender != nil
}

// blamed is an error that came from one table of a set.
type blamed struct {
	conn *Conn
	error
}

func (b blamed) Unwrap() error { return b.error }

// Blame marks an error as that of the connection's own table.
func (c *Conn) Blame(err error) error {
	if _, marked := errors.AsType[blamed](err); err == nil || marked || !c.inSet {
		return err
	}
	return blamed{c, err}
}

// Blamed returns the connection of the table that an error came from, which by default is this one.
func (c *Conn) Blamed(err error) *Conn {
	if b, marked := errors.AsType[blamed](err); marked {
		return b.conn
	}
	return c
}

// Unblamed returns the error that [Conn.Blame] was given, unless something has wrapped it since.
func Unblamed(err error) error {
	if b, marked := err.(blamed); marked { //nolint:errorlint // A wrapper's text must stay.
		return b.error
	}
	return err
}

// TablesChanged returns the most tables that one commit can change under the options.
func (o *Options) TablesChanged() int {
	tables := 2 + len(o.Children) // with the target and its ledger
	if o.SQL.WritesTombstones(nil) || o.Shape.SoftDelete != "" && o.Shape.Version != nil {
		tables++
	}
	if o.Rejects != (RejectBudget{}) {
		tables++
	}
	return tables
}
