package upkeep

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Traces returns the table that remembers what was erased from the target.
func (t Target) Traces() Journal {
	return Journal{Dialect: t.spec.Dialect, Name: t.layout.Traces, Schema: erased.Schema(), Options: sqltext.TableOptions(t.spec.Table)}
}

// SelectTraces reads all of that table.
func (t Target) SelectTraces() merge.Query {
	return selectFrom(t.spec.Dialect, t.layout.Traces, erased.Schema())
}

// TracesOf removes those of one erasure.
func (t Target) TracesOf(loadID string) Edit {
	return t.removal(t.layout.Traces, t.is("load_id", typemap.StringValue(loadID)))
}

// A reject that was stored under an earlier key has that key's columns, as a JSON list, at the start of its row_key.

// FormerKeyPrefix returns that start.
func FormerKeyPrefix(columns []string) string {
	prefix, _ := json.Marshal(columns) // strings cannot fail
	return string(prefix)
}

// IsPresentKey reports whether a row_key is by the table's key of today.
func IsPresentKey(rowKey string) bool { return strings.HasPrefix(rowKey, `"`) }

// WithoutPresentPrefix takes that start off a row_key, if the table has gone back to the key that it names.
func (t Target) WithoutPresentPrefix(rowKey string) string {
	names := t.keyOrder
	if names == nil {
		names = t.layout.Key.Names()
	}
	prefix := FormerKeyPrefix(names)
	if len(rowKey) > len(prefix) && strings.EqualFold(rowKey[:len(prefix)], prefix) {
		return rowKey[len(prefix):]
	}
	return rowKey
}

// MarkFormerKey returns the statement that gives that start to each reject whose key has none.
func (t Target) MarkFormerKey(columns []string) merge.Statement {
	key := t.sql.Ident("row_key")
	return merge.Statement{Step: merge.StepRejects, SQL: fmt.Sprintf("UPDATE %s SET %[2]s = %[3]s || %[2]s WHERE %[2]s LIKE %[4]s",
		path(t.sql, t.layout.Rejects), key, t.sql.String(FormerKeyPrefix(columns)), t.sql.String(`"%`))}
}
