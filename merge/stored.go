package merge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

func (p planner) Given(stored tabledef.Stored) (*Builder, error) {
	b := p.Builder
	if b.isDefault(stored) && b.isDefault(b.state) {
		return b, nil
	}
	spec := b.spec
	spec.Schema = b.declared
	return newBuilder(spec, stored)
}

// isDefault reports whether a stored state leaves all SQL and staged rows as they are without it.
func (b *Builder) isDefault(state tabledef.Stored) bool {
	plainHash := !b.traits.hashed || len(state.Hashes) == 0 ||
		len(state.Hashes) == 1 && state.Hashes[0].Salt == 0 && !state.Hashes[0].Format2 && len(state.Hashes[0].Columns) == len(nested.SchemaPaths(b.declared))
	return plainHash && state.TombstoneSuffix == "" && len(state.MissingColumns) == 0 && len(state.Types) == 0 && !state.HasLastRepeat
}

func (b *Builder) configureStored() (err error) {
	if b.missing, err = lookUp(b.TargetSchema(), "missing columns", b.state.MissingColumns); err != nil {
		return err
	}
	return b.configureHashes()
}

// fromTarget is the FROM clause of the target's rows, of which the caller filters
// at least the given partitions. Nil stands for all.
func (b *Builder) fromTarget(s scope, partitions *summary.Partitions) string {
	if s.beforeAlter && b.missing != nil {
		return "FROM " + b.targetWithMissingColumns(partitions) + " AS " + stored
	}
	return "FROM " + b.target() + " AS " + stored
}

// targetWithMissingColumns selects the target as it will be once it is altered. It names
// each column, as with * one that another load has just added would appear twice.
func (b *Builder) targetWithMissingColumns(partitions *summary.Partitions) string {
	columns := sqltext.Each(b.TargetSchema(), func(c typemap.Column) string {
		if has(b.missing, c) {
			return b.sql.Cast("NULL", c.Type) + " AS " + b.ident(c)
		}
		return b.ref(stored, c)
	})
	// The filter is repeated here, so that pruning does not depend on its being pushed down.
	filter := sqltext.When(len(without(b.partition, b.missing)) > 0, b.partitionFilter(partitions))
	return sqltext.Nested(sqltext.Lines("SELECT "+sqltext.List(columns...), "FROM "+b.target()+" AS "+stored, sqltext.Clause("WHERE", filter)))
}

// targetOfCheck is what {target} stands for in a custom check. It is the table itself
// wherever that will do, as only the table has the columns that are not declared.
func (b *Builder) targetOfCheck(query string) string {
	mentioned := func(c typemap.Column) bool {
		word := fmt.Sprintf(`(?i)(^|[^\pL\pN_])%s($|[^\pL\pN_])`, regexp.QuoteMeta(c.Name))
		found, _ := regexp.MatchString(word, query) // the name is quoted, so the pattern is valid
		return found || strings.Contains(query, b.ident(c))
	}
	if slices.ContainsFunc(b.missing, mentioned) {
		return b.targetWithMissingColumns(nil)
	}
	return b.target()
}
