package merge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/shape"
	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// maxScopeValues keeps a scope a short condition.
const maxScopeValues = 1000

func (b *Builder) configureScope() error {
	names := slices.Sorted(maps.Keys(b.spec.Scope))
	columns, err := b.columns("scope", names, typemap.String, typemap.Int64, typemap.Date)
	for i, c := range columns {
		texts := b.spec.Scope[names[i]]
		switch {
		case len(b.traits.key) > 0 && !has(b.traits.key, c):
			return fmt.Errorf("scope: column %q is not in the key, so a row could move from one feed to another: add it to Key", c.Name)
		case len(texts) == 0 || len(texts) > maxScopeValues:
			return fmt.Errorf("scope: give column %q from 1 to %d values", c.Name, maxScopeValues)
		}
		var values []typemap.Value
		for _, text := range texts {
			v, err := c.Fit(typemap.StringValue(text), b.spec.Dialect)
			if err != nil || v.IsNull() {
				return fmt.Errorf("scope: %q is no value of column %q, which is %s", text, c.Name, c.Type)
			}
			values = append(values, v)
		}
		b.owned = append(b.owned, shape.NewScopeColumn(c, b.spec.Schema.Index(c.Name), values))
	}
	return err
}

func (b *Builder) recordedScope() tabledef.Scope {
	if b.owned == nil {
		return nil
	}
	recorded := tabledef.Scope{}
	for _, c := range b.owned {
		recorded[strings.ToLower(c.Name)] = sqltext.Each(c.Values, typemap.Value.String)
	}
	return recorded
}

// inScope is true for the stored rows that the feed owns. It is empty if it owns all.
func (b *Builder) inScope() string {
	return sqltext.And(sqltext.Each(b.owned, func(c shape.ScopeColumn) string {
		return b.ref(stored, c.Column) + " IN (" + sqltext.List(sqltext.Each(c.Values, b.sql.Literal)...) + ")"
	})...)
}

// notOfOtherFeeds keeps a hashed row from passing for a like one of another source. A feed with no scope
// is a source of its own. Where there is a scope, the hash covers it, and so says whose row it is.
func (b *Builder) notOfOtherFeeds(s scope) string {
	if !b.traits.hashed {
		return ""
	}
	id := "COALESCE(" + stored + "." + b.sql.Ident(loadIDColumn) + ", '')"
	if feed := feedid.Of(s.LoadID); feed != "" && b.owned == nil {
		return b.sql.InFeed(id, feed)
	}
	return sqltext.And(sqltext.Each(s.UnscopedFeeds, func(feed string) string { return "NOT " + b.sql.InFeed(id, feed) })...)
}
