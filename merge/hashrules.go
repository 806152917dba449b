package merge

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/data/shape"
	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

func (b *Builder) configureHashes() error {
	rules := b.state.Hashes
	if !b.traits.hashed || len(rules) == 0 {
		return nil
	}
	all := setOf(nested.SchemaPaths(b.declared))
	for i, rule := range rules {
		paths := setOf(rule.Columns)
		if at := slices.IndexFunc(rule.Columns, func(path string) bool { return !all[path] }); at >= 0 {
			return fmt.Errorf("row hash: the schema has no column %q", rule.Columns[at])
		}
		columns := filtered(b.declared, func(c typemap.Column) bool { return paths[strings.ToLower(c.Name)] })
		form := shape.HashForm{Salt: rule.Salt, Format2: rule.Format2}
		if i == len(rules)-1 {
			if len(paths) < len(all) {
				return errors.New("row hash: the newest rule must cover every column")
			}
			b.hashForm = form
			break
		}
		older := shape.OlderHash{Staged: column(sqltext.OlderHashPrefix+strconv.Itoa(i), typemap.String), Columns: columns, Paths: paths, HashForm: form}
		older.EmptyAsNull = nested.EmptyLists{Paths: rule.EmptyAsNull, Nested: rule.Format2}
		if rule.Until != "" && has(columns, b.cursor[0]) {
			var err error
			if older.Until, err = b.cursor[0].Type.Parse(rule.Until); err != nil {
				return fmt.Errorf("row hash: the last cursor of an earlier rule: %w", err)
			}
		}
		b.olderHashes = append(b.olderHashes, older)
	}
	return nil
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// olderHashesOf returns the rules by which some row of a batch is hashed, oldest first.
func (b *Builder) olderHashesOf(s *summary.Summary) []shape.OlderHash {
	return slices.DeleteFunc(slices.Clone(b.olderHashes), func(h shape.OlderHash) bool {
		return s != nil && !slices.Contains(s.OlderHashes, h.Staged.Name)
	})
}

// addedSinceHashed reports whether a batch's rows may be stored from before the table
// had one of the columns. They are then NULL in it, whatever the batch says.
func (b *Builder) addedSinceHashed(s *summary.Summary, columns typemap.Schema) bool {
	return slices.ContainsFunc(b.olderHashesOf(s), func(h shape.OlderHash) bool { return len(without(columns, h.Columns)) > 0 })
}

// hashRoles tells these rules from any others. It is empty for the one unsalted rule.
func (b *Builder) hashRoles() string {
	older := sqltext.Each(b.olderHashes, func(h shape.OlderHash) string {
		return fmt.Sprintf("%d columns, salt %d, until %s", len(h.Paths), h.Salt, h.Until)
	})
	salt := b.hashForm.Salt
	return sqltext.When(salt != 0 || len(older) > 0, fmt.Sprintf(" salt=%d older hashes=%q", salt, older))
}

// pairedByHash selects the staged rows with _lf_match: the hash of the stored row that
// each repeats, or NULL. A stored row pairs with one staged row at most. The newest rule
// goes first, as it tells the most rows apart.
func (a appender) pairedByHash(s scope, columns typemap.Schema, older []shape.OlderHash) string {
	hashes := slices.Clone(a.key)
	for _, h := range slices.Backward(older) {
		hashes = append(hashes, h.Staged)
	}
	carried := a.refs(staged, union(columns, a.addedAfter(older[0]), hashes, typemap.Schema{column(positionColumn, typemap.Int64)}))
	newest, from := a.ref(staged, hashes[0]), a.fromStaging(s)
	for i, c := range hashes {
		hash := a.ref(staged, c)
		match := pairWithStored(hash, hash, a.position())
		if i > 0 {
			// Two unsalted rules agree on a row that is NULL in the added columns, so the rows that
			// this hash has paired already are counted first. COALESCE spreads the rows without it.
			alike := fmt.Sprintf("COALESCE(%[1]s, %[2]s), (_s._lf_match IS NULL OR _s._lf_match = %[1]s)", hash, newest)
			order := sqltext.List("_s._lf_match IS NULL", a.hasAddedValue(older[len(older)-i]), a.position())
			match = "COALESCE(_s._lf_match, " + pairWithStored(hash, alike, order) + ")"
		}
		from = "FROM " + sqltext.Subquery(sqltext.Lines(
			"SELECT "+carried+",",
			"  "+match+" AS _lf_match",
			from,
			"LEFT JOIN "+sqltext.Subquery(a.storedCounts(s), stored)+" ON "+a.ref(stored, a.key[0])+" = "+hash), staged)
	}
	return from
}

// addedAfter returns the staged columns that a rule does not cover.
func (b *Builder) addedAfter(h shape.OlderHash) typemap.Schema {
	return without(b.spec.Schema, nested.Flatten(h.Columns))
}

// hasAddedValue sorts first the rows that are just as a rule stored them. Beside such a row, one with more values is a new one.
func (b *Builder) hasAddedValue(h shape.OlderHash) string {
	present := sqltext.Each(b.addedAfter(h), func(c typemap.Column) string { return b.ref(staged, c) + " IS NOT NULL" })
	return sqltext.When(len(present) > 0, "("+strings.Join(present, " OR ")+")")
}

// pairWithStored gives the hash for as many rows of a group as the target has with it.
func pairWithStored(hash, group, order string) string {
	return fmt.Sprintf("CASE WHEN ROW_NUMBER() OVER (PARTITION BY %s ORDER BY %s) <= _t._lf_found THEN %s END", group, order, hash)
}
