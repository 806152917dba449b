package merge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// Latest describes a typed view of a [Raw] table that shows each key's latest payload.
//
// Its values pass through the warehouse's own casts. A last column, _unreadable, lists those of the
// row that did not cast, and so are NULL, or that were rounded or cut. The columns of Key, Version and
// Deleted choose the row, so one such value in them fails a query of the view.
type Latest struct {
	Dialect typemap.Dialect
	// Payload names the column that holds the documents. The default is "payload".
	Payload string
	// Text is that of the [Raw] mode.
	Text bool
	// Schema lists the view's columns.
	Schema typemap.Schema
	// Paths gives a column's place in a document, such as "total.net" or "items[0].sku". It may start with "$.".
	// In "items.0.sku" the number is an object's member or an array's index, whichever the document
	// has; a path may have three of those. By default a column is the member with its whole name.
	Paths map[string]string
	// Key names the columns that identify a row, and Version those that order a key's
	// rows. Of two with one version, the one ingested later wins.
	Key, Version []string
	// Deleted names a bool column that is true to hide the key.
	Deleted string
	// Unreadable gives _unreadable another name. The column holds text such as "amount, due", or NULL if nothing was lost.
	Unreadable string
}

// CreateView returns the statements that create or replace the view.
func (l Latest) CreateView(view, raw Name) ([]Statement, error) {
	sql := sqltext.Syntax{Dialect: l.Dialect}
	query, err := l.Select(quoteName(sql, raw))
	if err := errors.Join(err, view.validate(l.Dialect), raw.validate(l.Dialect)); err != nil {
		return nil, err
	}
	return append(createSchema(sql, view), Statement{Step: StepCreate, SQL: sql.ReplaceView(quoteName(sql, view), query)}), nil
}

// Select returns the view's query. The argument is SQL that names the raw table.
func (l Latest) Select(raw string) (string, error) {
	l.Unreadable = cmp.Or(l.Unreadable, sqltext.UnreadableColumn)
	b := overColumns(Spec{Dialect: l.Dialect, Schema: l.Schema})
	key, keyErr := b.columns("key", l.Key, comparableKinds()...)
	version, versionErr := b.columns("version", l.Version, comparableKinds()...)
	deleted, deletedErr := b.optionalColumn("deleted", l.Deleted, typemap.Bool)
	members, pathErr := l.members(b)
	if err := errors.Join(l.validate(), pathErr, keyErr, versionErr, deletedErr); err != nil {
		return "", fmt.Errorf("latest: %w", err)
	}
	arrival := typemap.Schema{{Name: ingestedColumn}, {Name: loadIDColumn}, {Name: rawPositionColumn}}
	fields := l.fields(b, members, key, union(key, version, deleted))
	// Without the alias, on BigQuery a column named as the table would be its whole row.
	from := "FROM " + b.sql.JSONRows(raw, l.document(b)) + " AS _lf_raw"
	typed := sqltext.Lines("SELECT", sqltext.Indent(sqltext.Join(append(fields, b.idents(arrival)), ",\n")), from)

	newestFirst := func(columns typemap.Schema) string {
		return sqltext.List(sqltext.Each(columns, func(c typemap.Column) string { return b.ref(staged, c) + " DESC NULLS LAST" })...)
	}
	overKey := func(order string) string {
		return " OVER (PARTITION BY " + b.refs(staged, key) + " ORDER BY " + order + ")"
	}
	order := sqltext.List(newestFirst(version), sqltext.When(version != nil && deleted != nil, b.isSet(staged, deleted)+" DESC"), newestFirst(arrival))
	lost := []string{staged + "." + b.sql.Ident(l.Unreadable)}
	mayBeLive := []string{sqltext.Clause("NOT", b.isSet(staged, deleted))}
	for _, c := range version { // the payload that came last may be the newest, and lack it
		lastLacksIt := b.ref(staged, c) + " IS NOT NULL AND FIRST_VALUE(" + b.ref(staged, c) + ")" + overKey(newestFirst(arrival)) + " IS NULL"
		lost, mayBeLive = append(lost, listedIf(b, lastLacksIt, c)), append(mayBeLive, lastLacksIt)
	}
	shown := []string{sqltext.And("ROW_NUMBER()"+overKey(order)+" = 1", sqltext.When(deleted != nil, "("+sqltext.Join(mayBeLive, " OR ")+")"))}
	for _, c := range key { // nothing says that two such rows are one
		shown = append(shown, b.ref(staged, c)+" IS NULL")
	}
	unreadable := "NULLIF(SUBSTR(CONCAT(" + sqltext.List(lost...) + "), 3), '') AS " + b.sql.Ident(l.Unreadable)
	return sqltext.Lines(
		"SELECT "+sqltext.List(b.idents(without(l.Schema, deleted)), unreadable),
		"FROM "+sqltext.Subquery(typed, staged),
		"QUALIFY "+sqltext.Join(shown, " OR ")), nil
}

func (l Latest) document(b *Builder) string { return b.sql.Ident(cmp.Or(l.Payload, "payload")) }

func listedIf(b *Builder, condition string, c typemap.Column) string {
	return "CASE WHEN " + condition + " THEN " + b.sql.String(", "+c.Name) + " ELSE '' END"
}

func (l Latest) validate() error {
	if len(l.Key) == 0 {
		return errors.New("name a key")
	}
	for name := range l.Paths {
		if !slices.Contains(l.Schema.Names(), name) {
			return fmt.Errorf("paths: the schema has no column %q", name)
		}
	}
	for _, c := range l.Schema {
		if c.Type.Kind == typemap.Bytes || c.Type.Kind.Nested() {
			return fmt.Errorf("column %q: it cannot be bytes or nested", c.Name)
		}
	}
	if strings.EqualFold(l.Unreadable, ingestedColumn) || strings.EqualFold(l.Unreadable, rawPositionColumn) {
		return fmt.Errorf("unreadable: the name %q is reserved", l.Unreadable)
	}
	return errors.Join(l.Dialect.Check(l.columns()), checkReserved(l.columns()))
}

func (l Latest) columns() typemap.Schema {
	return append(slices.Clone(l.Schema), column(l.Unreadable, typemap.String))
}

// members gives the place of each column of the schema.
func (l Latest) members(b *Builder) ([]sqltext.JSONMember, error) {
	members := make([]sqltext.JSONMember, len(l.Schema))
	for i, c := range l.Schema {
		path, err := sqltext.MemberPath(c.Name)
		if text, given := l.Paths[c.Name]; given {
			path, err = sqltext.ParseJSONPath(text)
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
		members[i] = sqltext.JSONMember{Document: l.document(b), InText: l.Text, Path: path}
	}
	return members, nil
}

// fields types each column, of which only the strict ones can fail. The last field has a comma before each name that it lists.
func (l Latest) fields(b *Builder, members []sqltext.JSONMember, key, strict typemap.Schema) (fields []string) {
	var names []string
	for i, c := range l.Schema {
		extract := b.sql.TryExtract
		if has(strict, c) {
			extract = b.sql.Extract
		}
		fields = append(fields, extract(members[i], c.Type)+" AS "+b.ident(c))
		// A strict column is listed too, as BigQuery reads an object or an array as NULL before any cast.
		lost := b.sql.Unreadable(members[i], c.Type)
		if has(key, c) {
			lost = b.sql.TryExtract(members[i], c.Type) + " IS NULL"
		}
		if lost != "" {
			names = append(names, listedIf(b, lost, c))
		}
	}
	return append(fields, "CONCAT"+sqltext.Nested(sqltext.Join(names, ",\n"))+" AS "+b.sql.Ident(l.Unreadable))
}
