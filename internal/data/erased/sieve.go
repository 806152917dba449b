package erased

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

// Verdict is what the traces say of a row. A higher one outweighs a lower.
type Verdict int

const (
	// Unrelated has nothing that was erased.
	Unrelated Verdict = iota
	// Undated has an erased key or value, and no version tells whether it is older than the erasure.
	Undated
	// Newer has an erased key or value, and is newer than what was erased.
	Newer
	// Old is no newer than what was erased.
	Old
)

// Sieve judges the rows of one schema. A nil Sieve finds every row unrelated.
type Sieve struct {
	groups []*group
	// rejects has the digests of the erased bad rows, by their salt.
	rejects map[string]map[string]bool
	lacking map[string]bool
	hashes  bool
}

// group is the traces that one digest of a row is compared with.
type group struct {
	kind    Kind
	salt    string
	columns placed
	// bounds has a version for each trace, by its digest.
	bounds map[string][]bound
}

// bound is the newest version that was erased. It has no columns if that is not known.
type bound struct {
	columns placed
	version typemap.Row
}

// placed is some columns of a schema.
type placed []placedColumn

type placedColumn struct {
	index int
	name  string
	typemap.Type
}

// NewSieve returns nil if there are no traces. presentName gives the name that a column has today.
func NewSieve(traces []Trace, schema typemap.Schema, presentName func(string) string) *Sieve {
	if len(traces) == 0 {
		return nil
	}
	s := &Sieve{rejects: map[string]map[string]bool{}, lacking: map[string]bool{}}
	groups := map[string]*group{}
	for _, trace := range traces {
		if trace.Kind == Reject {
			if s.rejects[trace.Salt] == nil {
				s.rejects[trace.Salt] = map[string]bool{}
			}
			s.rejects[trace.Salt][trace.Digest] = true
			continue
		}
		id := fmt.Sprintf("%s %s %q", trace.Kind, trace.Salt, trace.Columns)
		if groups[id] == nil {
			groups[id] = &group{kind: trace.Kind, salt: trace.Salt, bounds: map[string][]bound{}}
			s.add(*groups[id], trace.Columns, schema, presentName)
		}
		newest := bound{columns: place(trace.VersionColumns, schema, presentName)}
		if newest.columns == nil && trace.Kind == Key {
			s.lacks(trace.VersionColumns)
		}
		newest.version = newest.columns.parse(trace.Version)
		groups[id].bounds[trace.Digest] = append(groups[id].bounds[trace.Digest], newest)
	}
	return s
}

// add places a group on the schema. A row can have several hashes, by the rules that the table has had.
func (s *Sieve) add(g group, columns []string, schema typemap.Schema, presentName func(string) string) {
	candidates := [][]string{columns}
	isHash := slices.Equal(columns, []string{sqltext.RowHashColumn})
	if isHash {
		for _, c := range schema {
			if strings.HasPrefix(c.Name, sqltext.OlderHashPrefix) {
				candidates = append(candidates, []string{c.Name})
			}
		}
	}
	for _, names := range candidates {
		g.columns = place(names, schema, presentName)
		if g.columns != nil {
			s.groups = append(s.groups, new(g))
			s.hashes = s.hashes || isHash
		} else if g.kind == Key || g.kind == Row && !isHash { // a hashed row was erased by a value, which a row without that column lacks
			s.lacks(names)
		}
	}
}

func (s *Sieve) lacks(columns []string) {
	if columns != nil {
		s.lacking[strings.Join(columns, ", ")] = true
	}
}

// place returns nil if the schema lacks one of the columns.
func place(names []string, schema typemap.Schema, presentName func(string) string) (columns placed) {
	for _, name := range names {
		i := schema.Index(name)
		if i < 0 {
			i = schema.Index(presentName(name))
		}
		if i < 0 {
			return nil
		}
		columns = append(columns, placedColumn{i, schema[i].Name, schema[i].Type})
	}
	return columns
}

// parse returns nil if a text is no value of its column.
func (p placed) parse(texts []string) (values typemap.Row) {
	for i, c := range p {
		v, err := c.Fit(typemap.StringValue(texts[i]))
		if err != nil {
			return nil
		}
		values = append(values, v)
	}
	return values
}

// Cells gives a row's value in a column of the schema. It need not fit, and is NULL if the row has none.
type Cells func(column int) typemap.Value

// CellsOf takes a row that may be short.
func CellsOf(row typemap.Row) Cells {
	return func(column int) typemap.Value {
		if column >= len(row) {
			return typemap.Value{}
		}
		return row[column]
	}
}

// read returns nil if one of the values is missing, or does not fit.
func (p placed) read(cells Cells) (values typemap.Row) {
	for _, c := range p {
		v, err := c.Fit(cells(c.index))
		if err != nil || v.IsNull() || v.IsUnchanged() {
			return nil
		}
		values = append(values, v)
	}
	return values
}

// Judge goes by a row's key before its other values, as a key's version is the better evidence.
func (s *Sieve) Judge(cells Cells) Verdict {
	if s == nil {
		return Unrelated
	}
	var ofKey, ofValue Verdict
	for _, g := range s.groups {
		if g.kind == Value {
			ofValue = max(ofValue, g.judge(g.columns.read(cells), cells))
		} else {
			ofKey = max(ofKey, g.judge(g.columns.read(cells), cells))
		}
	}
	if ofKey >= Newer {
		return ofKey
	}
	return max(ofKey, ofValue)
}

// judge takes a row's values in the group's columns, or nil, and the cells that have its version.
func (g *group) judge(values typemap.Row, cells Cells) (verdict Verdict) {
	if values == nil {
		return Unrelated
	}
	for _, erased := range g.bounds[digest(g.salt, values)] {
		version := erased.columns.read(cells)
		switch {
		case g.kind == Row, g.kind == RejectedVersion:
			return Old
		case version == nil || erased.version == nil:
			verdict = max(verdict, Undated)
		case summary.CompareRows(version, erased.version) > 0:
			verdict = max(verdict, Newer)
		default:
			return Old
		}
	}
	return verdict
}

// RejectColumns are those of a stored bad row by which it is recognised.
func RejectColumns() []string { return []string{"row_key", "source_row", "message"} }

// HasReject reports whether a bad row was erased, by its values in [RejectColumns].
func (s *Sieve) HasReject(values typemap.Row) bool {
	if s == nil {
		return false
	}
	for salt, digests := range s.rejects {
		if digests[digest(salt, values)] {
			return true
		}
	}
	return false
}

// NeedsHashes reports whether a row cannot be judged until it has been hashed.
func (s *Sieve) NeedsHashes() bool { return s != nil && s.hashes }

// Reads reports whether a verdict can depend on a column from some place on.
func (s *Sieve) Reads(from int) bool {
	return s != nil && slices.ContainsFunc(s.groups, func(g *group) bool { return g.columns[0].index >= from })
}

// Lacking lists the keys and versions that rows were erased by, and that the schema does not have.
func (s *Sieve) Lacking() []string {
	if s == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(s.lacking))
}

// ColumnsOf lists, once each, the columns that a verdict by some traces can depend on.
func ColumnsOf(traces []Trace) []string {
	names := map[string]bool{}
	for _, trace := range traces {
		for _, name := range slices.Concat(trace.Columns, trace.VersionColumns) {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
