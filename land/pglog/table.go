package pglog

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pglogrepl"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// The columns that a mirror adds.
const (
	deletedColumn = "_source_deleted" // staged, and never stored
	// A history's version is the position of the commit, and after the point the change's number in it.
	versionColumn   = "_source_version"
	committedColumn = "_source_committed_at"
	// A table that is identified by its whole row gets a key, and a hash by which a delete finds it.
	idColumn   = "_source_id"
	hashColumn = "_source_hash"
)

// table is a source's table, and how it lands.
type table struct {
	catalogTable
	identity identity
	history  bool
	// columns are those that the log has, and key has the places of the key's.
	columns []column
	key     []int
	// byPlace is true if a column's place in the log's rows says which it is, even after a renaming.
	byPlace bool
}

func newTable(c catalogTable, opts Options, dialect typemap.Dialect) *table {
	t := &table{catalogTable: c, identity: c.identity()}
	t.history = t.identity == byKey && matches(opts.History, c.Name)
	for _, from := range c.Columns {
		if !from.Generated {
			derived := landingType(from, t.identity == byKey && slices.Contains(c.Key, from.Name))
			if dialect.Check(typemap.Schema{{Name: "c", Type: derived}}) != nil { // a decimal that is too wide for it
				derived = typemap.Type{Kind: typemap.String}
			}
			t.columns = append(t.columns, column{from, cmp.Or(opts.Types[c.Name+"."+from.Name], opts.Types[from.TypeName], derived)})
		}
	}
	if t.identity == byKey {
		for _, name := range c.Key {
			t.key = append(t.key, t.place(name))
		}
	}
	return t
}

func (t *table) place(name string) int {
	return slices.IndexFunc(t.columns, func(c column) bool { return c.Name == name })
}

func (t *table) schemaOf(places []int) (schema typemap.Schema) {
	for _, i := range places {
		schema = append(schema, typemap.Column{Name: t.columns[i].Name, Type: t.columns[i].lands})
	}
	return schema
}

// limits says what of the table is left out.
func (t *table) limits(opts Options) (limits []string) {
	for _, c := range t.Columns {
		if c.Generated {
			limits = append(limits, fmt.Sprintf("its generated column %q is not in the log, and is left out", c.Name))
		}
	}
	if t.identity == unidentified {
		limits = append(limits, "it has no replica identity, so only its inserts and truncations are followed, and after an update or a delete "+
			"it is copied again: give it a primary key, or REPLICA IDENTITY FULL")
	}
	if !t.history && matches(opts.History, t.Name) {
		limits = append(limits, "it has no key, so it keeps no history")
	}
	return limits
}

// form is what sets one batch's options apart.
type form struct {
	// replaces is true if the batch holds all the table's rows, each once.
	replaces bool
	// partial has the places of the columns that some row leaves unchanged.
	partial []int
}

func added(name string, kind typemap.Kind) typemap.Column {
	return typemap.Column{Name: name, Type: typemap.Type{Kind: kind}}
}

// options lands the table's own columns, and then those that its kind adds.
func (t *table) options(opts land.Options, dialect typemap.Dialect, f form) land.Options {
	for i, c := range t.columns {
		opts.Schema = append(opts.Schema, typemap.Column{Name: c.Name, Type: c.lands, Partial: slices.Contains(f.partial, i)})
	}
	key := t.schemaOf(t.key).Names()
	if t.identity == byWholeRow {
		key, opts.Schema = []string{idColumn}, append(opts.Schema, added(idColumn, typemap.String), added(hashColumn, typemap.String))
	}
	opts.Contract = typemap.Contract{AddColumns: true, Widen: true, OtherColumns: true}
	switch {
	case t.history:
		version := typemap.Column{Name: versionColumn, Type: typemap.Type{Kind: typemap.Decimal, Precision: 29, Scale: 9}}
		opts.Schema = append(opts.Schema, version, added(committedColumn, typemap.Timestamp), added(deletedColumn, typemap.Bool))
		opts.Mode = merge.History{Key: key, Version: versionColumn, Deleted: deletedColumn}
	case f.replaces:
		opts.Mode, opts.StampLoadID = merge.Replace{AllowEmpty: true}, t.identity == unidentified
		// The copy creates the table, which should be clustered as an upsert's would be.
		if dialect == typemap.BigQuery && len(key) > 0 && !slices.Contains([]typemap.Kind{typemap.Bytes, typemap.Time}, opts.Schema[opts.Schema.Index(key[0])].Type.Kind) {
			opts.Cluster = key[:1]
		}
	case t.identity == unidentified:
		opts.Mode = merge.Append{}
	default:
		opts.Mode, opts.Schema = merge.Upsert{Key: key, HardDelete: deletedColumn}, append(opts.Schema, added(deletedColumn, typemap.Bool))
	}
	return opts
}

// shapeFormat is the version of a shape. A table whose shape has another is copied again.
const shapeFormat = 1

// shape is what a target's rows were read as. Its ledger keeps it, as a named mark.
type shape struct {
	Format int `json:"format"`
	// Owner names the mirror and its source. Position is the watermark that was committed with it.
	Position int64  `json:"position"`
	Owner    string `json:"owner"`
	OID      uint32 `json:"oid"`
	// Origin changes if the log stops being a whole record of the rows, and Layout with the columns or partitions.
	Origin  string `json:"origin"`
	Layout  string `json:"layout"`
	Columns int    `json:"columns"`
	// Numbered counts dropped and generated columns too.
	Numbered int `json:"numbered"`
	// File and Altered change together when an ALTER rewrites values, which the log does not show.
	File    uint32 `json:"file"`
	Altered string `json:"altered"`
	// Edits is that of the last copy, for a table with no identity.
	Edits string `json:"edits,omitzero"`
}

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// shape describes the table as if it had only its first columns.
func (t *table) shape(columns int) shape {
	var layout, altered strings.Builder
	for _, c := range t.columns[:columns] {
		fmt.Fprintf(&layout, "%d %q %d %s\n", c.Number, c.Name, c.Type, c.lands)
		fmt.Fprintln(&altered, c.Altered)
	}
	return shape{
		Format: shapeFormat, OID: t.OID, Columns: columns, Numbered: t.Numbered, File: t.File, Altered: digest(altered.String()),
		Origin: digest(fmt.Sprintf("%d %d %s %t %q", t.OID, t.Membership, t.identity, t.history, t.schemaOf(t.key).Names())),
		Layout: digest(layout.String() + t.LeafFiles + sqltext.When(t.Identity == "f", fmt.Sprint(t.PrimaryKey))),
	}
}

// continues reports whether the log's changes bring rows of an earlier shape up to date.
func (t *table) continues(was shape) bool {
	if was.Format != shapeFormat || was.Columns < 0 || was.Columns > len(t.columns) {
		return false
	}
	now, gained := t.shape(was.Columns), t.columns[was.Columns:]
	rewritten := now.File != was.File
	if len(gained) > 0 && (rewritten || t.Kind == "p" || !t.keepsPlaces(was) || gained[0].Number <= was.Numbered || slices.ContainsFunc(gained, func(c column) bool { return c.Born })) {
		return false
	}
	return now.Origin == was.Origin && now.Layout == was.Layout && (!rewritten || now.Altered == was.Altered)
}

// keepsPlaces reports whether no column has gone since an earlier shape, so that each has its place in the log's rows.
func (t *table) keepsPlaces(was shape) bool {
	return t.Numbered-was.Numbered == len(t.columns)-was.Columns && len(t.columns) >= was.Columns
}

// identifiedAs reports whether the log has told the table's rows apart as it does now.
func (t *table) identifiedAs(logged *pglogrepl.RelationMessage) bool {
	if logged.ReplicaIdentity == 'f' || t.identity != byKey {
		return logged.ReplicaIdentity == 'f' || t.identity == unidentified
	}
	key := slices.DeleteFunc(slices.Clone(logged.Columns), func(c *pglogrepl.RelationMessageColumn) bool { return c.Flags == 0 })
	return len(key) == len(t.Key) && !slices.ContainsFunc(key, func(c *pglogrepl.RelationMessageColumn) bool { return !slices.Contains(t.Key, c.Name) })
}

// startsWith reports whether the log has described the table's first columns, in order.
func (t *table) startsWith(logged *pglogrepl.RelationMessage) bool {
	return slices.EqualFunc(t.columns[:min(len(t.columns), len(logged.Columns))], logged.Columns, func(own column, c *pglogrepl.RelationMessageColumn) bool { return own.Name == c.Name })
}

// placesIn returns each column's place in the log's rows, or -1.
func (t *table) placesIn(logged *pglogrepl.RelationMessage) (places []int) {
	for i, own := range t.columns {
		place := slices.IndexFunc(logged.Columns, func(c *pglogrepl.RelationMessageColumn) bool { return c.Name == own.Name })
		if t.byPlace && i < len(logged.Columns) {
			place = i
		} else if t.byPlace {
			place = -1
		}
		places = append(places, place)
	}
	return places
}

func (s shape) mark() watermark.Mark {
	text, _ := json.Marshal(s) // these fields cannot fail
	return watermark.Token(string(text))
}

// shapeOf gives the zero shape for a mark that is none.
func shapeOf(mark watermark.Mark) (s shape) {
	if json.Unmarshal([]byte(mark.Token()), &s) != nil {
		return shape{}
	}
	return s
}
