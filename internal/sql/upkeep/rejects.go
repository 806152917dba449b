package upkeep

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/landfall/landfall/internal/data/rowset"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

const (
	// RejectFormat is the version of the reject table.
	RejectFormat = 2
	// FingerprintColumn recognises a bad row that is read again. A table from
	// beside a ledger of format 1 may lack it until it next takes a row, and its earlier rows have NULL.
	FingerprintColumn = "fingerprint"
	// MaxFingerprints bounds how many bad rows a load remembers.
	MaxFingerprints = 200_000
	// maxUnfingerprinted is lower, as those rows are read with their text.
	maxUnfingerprinted = 200
)

// Rejects returns the target's table of bad rows, with the columns that every such table
// has. Its row_key is [Target.KeyText].
func (t Target) Rejects() Journal {
	schema, _ := typemap.ParseSchema("rejected_at:timestamp,format:int64,pipeline:string,load_id:string,position:int64," +
		"file:string,line:int64,column_name:string,code:string,message:string,source_row:string,row_key:string")
	return Journal{Dialect: t.spec.Dialect, Name: t.layout.Rejects, Schema: schema, Options: sqltext.TableOptions(t.spec.Table)}
}

// FingerprintedRejects is [Target.Rejects] with all of today's columns.
func (t Target) FingerprintedRejects() Journal {
	j := t.Rejects()
	j.Schema = append(j.Schema, typemap.Column{Name: FingerprintColumn, Type: typemap.Type{Kind: typemap.String}})
	return j
}

// AddFingerprint returns the statements that give the reject table that column.
func (t Target) AddFingerprint() []merge.Statement {
	columns := t.FingerprintedRejects().Schema
	return statements(merge.StepCreate, t.sql.AddColumns(path(t.sql, t.layout.Rejects), columns[len(columns)-1:])...)
}

// Fingerprints returns the query for those of a feed's newest rejects. One is NULL if some row has none.
func (t Target) Fingerprints(feed string) merge.Query {
	fingerprint := t.ref(FingerprintColumn)
	return merge.Query{Step: merge.StepRejects, Columns: []typemap.Type{{Kind: typemap.String}}, SQL: sqltext.Lines(
		"SELECT "+fingerprint, t.from(t.layout.Rejects, t.sql.InFeed(t.ref("load_id"), feed)), "GROUP BY "+fingerprint,
		fmt.Sprintf("ORDER BY MAX(%s) DESC LIMIT %d", t.ref("rejected_at"), MaxFingerprints))}
}

// Unfingerprinted returns the query for the newest rejects that have no fingerprint, with the columns of [Target.Rejects].
func (t Target) Unfingerprinted(hasColumn bool) merge.Query {
	q := selectFrom(t.spec.Dialect, t.layout.Rejects, t.Rejects().Schema)
	q.Step, q.SQL = merge.StepRejects, sqltext.Lines(q.SQL, sqltext.When(hasColumn, "WHERE "+t.ref(FingerprintColumn)+" IS NULL"),
		fmt.Sprintf("ORDER BY %s DESC LIMIT %d", t.ref("rejected_at"), maxUnfingerprinted))
	return q
}

// StagedRejects returns a staging table of bad rows, as a FROM clause names it.
func (t Target) StagedRejects(staging merge.Name) string { return path(t.sql, staging) }

// ShardsRejects is [Target.StagedRejects] for a load in shards. Each shard has numbered its identical bad rows from 1,
// so they are numbered again, as one read of all the shards would have.
func (t Target) ShardsRejects(staging merge.Name) string {
	const beforeNumber = 33 // a digest in hex, and a dot
	fingerprint := t.sql.Ident(FingerprintColumn)
	content := fmt.Sprintf("SUBSTR(%s, 1, %d)", t.ref(FingerprintColumn), beforeNumber)
	number := t.sql.Cast("ROW_NUMBER() OVER (PARTITION BY "+content+" ORDER BY "+t.ref("position")+")", typemap.Type{Kind: typemap.String})
	columns := append(sqltext.Each(t.Rejects().Schema.Names(), t.ref), content+" || "+number+" AS "+fingerprint)
	return sqltext.Nested(sqltext.Lines("SELECT "+sqltext.List(columns...), "FROM "+path(t.sql, staging)+" AS "+alias))
}

// NewRejects adds the staged bad rows whose fingerprint a feed's rejects lack. It takes the result of [Target.StagedRejects].
func (t Target) NewRejects(staged, feed string) Edit {
	j := t.FingerprintedRejects()
	known := "SELECT 1 FROM " + j.table() + " AS " + otherAlias + " WHERE " + sqltext.And(t.matches(j.Schema[len(j.Schema)-1:]), t.sql.InFeed(otherAlias+"."+t.sql.Ident("load_id"), feed))
	return t.insertion(j.Name, j.Schema.Names(), sqltext.Each(j.Schema.Names(), t.ref), sqltext.Lines("FROM "+staged+" AS "+alias, "WHERE NOT EXISTS ("+known+")"))
}

// RowsOfLoadsLike is the target's rows whose load ID has a text, which must have no wildcard of LIKE.
func (t Target) RowsOfLoadsLike(text string) Edit {
	return t.removal(t.spec.Target, t.ref(sqltext.LoadIDColumn)+" LIKE "+t.sql.String("%"+text+"%"))
}

// SelectRejects reads the bad rows of a load, or with no ID of all, in order.
func (t Target) SelectRejects(loadID string) merge.Query {
	q := t.Rejects().SelectSince(time.Time{}, Match{Column: "load_id", Text: loadID})
	q.SQL += "\nORDER BY " + sqltext.List(sqltext.Each([]string{"rejected_at", "load_id", "position"}, t.sql.Ident)...)
	return q
}

// KeyText spells the key of a row of the spec's schema, or gives NULL if the mode
// has no key or the row has no valid one.
func (t Target) KeyText(row typemap.Row) typemap.Value {
	key, err := t.keyOf(row)
	if err != nil {
		return typemap.Value{}
	}
	return t.keyText(key)
}

// KeyInWords is [Target.KeyText] for a message, with the columns' names.
func (t Target) KeyInWords(row typemap.Row) string {
	key, _ := t.keyOf(row) // a row with no valid key gives no words
	var words []string
	for i, v := range key {
		words = append(words, fmt.Sprintf("%s=%.60q", t.layout.Key[i].Name, v))
	}
	return sqltext.Join(words, " ")
}

func (t Target) keyOf(row typemap.Row) (key typemap.Row, _ error) {
	for _, c := range t.layout.Key {
		if i := t.spec.Schema.Index(c.Name); i < len(row) {
			key = append(key, row[i])
		}
	}
	return t.fitKey(key)
}

func (t Target) fitKey(key typemap.Row) (_ typemap.Row, err error) {
	columns := t.layout.Key
	if len(columns) == 0 || len(key) != len(columns) {
		return nil, &typemap.RowError{Code: typemap.CodeMalformed, Err: fmt.Errorf("%d values for %d columns", len(key), len(columns))}
	}
	key = slices.Clone(key)
	for i, c := range columns {
		c.Required = true
		if key[i], err = c.Fit(key[i], ""); err != nil {
			return nil, err
		}
	}
	return key, nil
}

// keyText is stored, so this form is fixed: each value as the target holds it, in Go's
// quotes, with commas between.
func (t Target) keyText(key typemap.Row) typemap.Value {
	order := t.keyOrder
	if order == nil {
		order = t.layout.Key.Names()
	}
	var ordered typemap.Row
	for _, name := range order {
		ordered = append(ordered, key[t.layout.Key.Index(name)])
	}
	return typemap.StringValue(SpellValues(ordered))
}

// SpellValues is [Target.KeyText] for the values of any key, in their stored order.
func SpellValues(key typemap.Row) string {
	return sqltext.List(sqltext.Each(key, func(v typemap.Value) string { return strconv.Quote(rowset.Stored(v).String()) })...)
}

// KeyedAs returns a Target that spells keys in the order of a table's recorded definition,
// which may be nil. So an erasure finds a key's rejects after the key's columns were reordered,
// and those of a replace between keyed loads.
func (t Target) KeyedAs(recorded *tabledef.Definition) Target {
	if recorded == nil {
		return t
	}
	names := tabledef.Names(recorded.Key)
	hasAll := !slices.ContainsFunc(names, func(name string) bool { return t.spec.Schema.Index(name) < 0 })
	switch {
	case tabledef.SameNames(recorded.Key, t.layout.Definition.Key):
		t.keyOrder = t.declared(names...).Names()
	case t.layout.Definition.Replaces() && hasAll:
		t.layout.Key = t.declared(names...)
	}
	return t
}
