package admin

import (
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/erased"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/typemap"
)

// subject is an erased key or value that a reject may have, with the columns that date it.
type subject struct {
	kind    erased.Kind
	columns []string
	values  typemap.Row
	version typemap.Schema
}

// traceVersions remembers how new an erased reject is. It may be newer than all that has landed, and fit one day.
func (f *rejectFinder) traceVersions(r storedReject, m *memory) {
	readings := erased.ReadingsOf(r.text("source_row"))
	fields := slices.Concat(readings...)
	for _, s := range f.subjectsOf(r, fields) {
		if len(s.version) == 0 {
			continue
		}
		if version := f.namedVersion(fields, s.version); version != nil {
			m.add(s.kind, s.columns, s.values, erased.Version{Columns: s.version.Names(), Values: version})
			continue
		}
		// A line of CSV does not show which field is the version. A wrong guess must bar no more than that one version.
		columns := append(slices.Clone(s.columns), s.version[0].Name)
		for _, reading := range readings {
			others, _ := without(reading, s.values)
			for _, field := range others {
				if v, fits := f.asLanded(s.version[0], field.Text); fits && field.Path == nil {
					m.add(erased.RejectedVersion, columns, append(slices.Clone(s.values), v), erased.Version{})
				}
			}
		}
	}
}

func (f *rejectFinder) subjectsOf(r storedReject, fields []erased.Field) (subjects []subject) {
	rowKey := f.sql.WithoutPresentPrefix(r.text("row_key"))
	if key := f.rowKeys[rowKey]; key != nil {
		subjects = append(subjects, subject{erased.Key, f.identity.Names(), key, f.version()})
	}
	if len(f.sql.Key()) > 0 && !upkeep.IsPresentKey(rowKey) {
		for _, key := range f.keys.list {
			if _, has := without(fields, key.values); has {
				subjects = append(subjects, subject{erased.Key, f.identity.Names(), key.values, f.version()})
			}
		}
	}
	for _, c := range f.search.columns() {
		for _, v := range c.Values {
			if _, has := without(fields, typemap.Row{v}); has { // only a cursor orders the rows of different keys
				subjects = append(subjects, subject{erased.Value, []string{c.Name}, typemap.Row{v}, f.cursor()})
			}
		}
	}
	return subjects
}

// without returns some fields less one for each of the values, or false if they lack one.
func without(fields []erased.Field, values typemap.Row) ([]erased.Field, bool) {
	for _, v := range values {
		text := v.String()
		i := slices.IndexFunc(fields, func(field erased.Field) bool { return strings.TrimSpace(field.Text) == text })
		if i < 0 {
			return nil, false
		}
		fields = slices.Concat(fields[:i], fields[i+1:])
	}
	return fields, true
}

// namedVersion returns nil unless each of the columns has a field of its name, which fits.
func (f *rejectFinder) namedVersion(fields []erased.Field, columns typemap.Schema) (version typemap.Row) {
	for _, c := range columns {
		i := f.indexOf(fields, c.Name)
		if i < 0 {
			return nil
		}
		v, fits := f.asLanded(c, fields[i].Text)
		if !fits {
			return nil
		}
		version = append(version, v)
	}
	return version
}

// asLanded takes a text that is as the source had it, or as the rules left it.
func (f *rejectFinder) asLanded(c typemap.Column, text string) (typemap.Value, bool) {
	values, err := f.heldAs(c, typemap.StringValue(text))
	if err != nil || len(values) == 0 {
		values, err = f.heldPlainly(c, typemap.StringValue(text))
	}
	if err != nil {
		return typemap.Value{}, false
	}
	return values[0], !values[0].IsNull()
}
