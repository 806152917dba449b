package infer

import (
	"slices"

	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// candidate is a type, and what a value must fit to be kept by it.
type candidate struct {
	t    typemap.Type
	fits fit
}

// candidates are in order of preference.
func candidates() []candidate {
	of := func(kind typemap.Kind, fits fit) candidate { return candidate{typemap.Type{Kind: kind}, fits} }
	return []candidate{
		of(typemap.Bool, asBool), of(typemap.Int64, asInt64), {wideInteger(), asWideInteger}, {wideDecimal(), asWideDecimal}, of(typemap.Float64, asFloat),
		of(typemap.Date, asDate), of(typemap.Time, asTime), of(typemap.DateTime, asDateTime), of(typemap.Timestamp, asTimestamp),
		of(typemap.Bytes, asBytes), of(typemap.String, asText), of(typemap.JSON, asJSON),
	}
}

// best returns the first of the candidates that keep the most values, or the zero Type if none keeps any.
func (f *Field) best(among []candidate) (t typemap.Type) {
	var most int64
	for _, c := range among {
		if kept := f.fitting(c.fits); kept > most {
			t, most = c.t, kept
		}
	}
	return t
}

// place is where a value lands, which decides what its type can be and become.
type place int

const (
	inColumn place = iota // of a table or of a child table
	inValue               // inside an array or a struct
)

// newType returns the type for a field that has none yet, or the zero Type if its values do not show one.
func (t Table) newType(f *Field, at place) typemap.Type {
	switch values := f.values(); {
	case values == 0 && f.blank:
		return typemap.Type{Kind: typemap.String}
	case t.Lists != 0 && f.element != nil && f.fitting(asList) == values:
		if at == inColumn && t.Lists == typemap.Table {
			return t.newList(f.element, typemap.TableOf, inColumn)
		}
		return t.newList(f.element, typemap.ArrayOf, inValue)
	}
	chosen := f.best(candidates())
	// Where an int64 could never take a fraction, that room is left from the start.
	if chosen.Kind == typemap.Int64 && at == inColumn && t.Contract.Widen && !t.canAlter(chosen, wideDecimal()) {
		return wideDecimal()
	}
	return chosen
}

// newList falls back on JSON for the lists that some warehouse could not hold typed.
func (t Table) newList(element *Field, listOf func(typemap.Type) typemap.Type, at place) typemap.Type {
	asText, of := typemap.Type{Kind: typemap.JSON}, t.newType(element, inValue)
	if element.members != nil && element.fitting(asObject) == element.values() {
		fields, ok := t.fieldsOf(nil, element.members, at)
		if of = typemap.StructOf(fields...); !ok || fields == nil {
			return asText
		}
	} else if at == inColumn && !of.Kind.Nested() && element.element == nil {
		of = t.newType(element, at)
	}
	switch list := listOf(of); {
	case element.null && (at == inValue || of.Kind == typemap.Struct || of.Kind == 0):
		return asText
	case of.Kind == 0 && element.values() > 0: // its elements are empty lists, which show no type, and must not be left out
		return asText
	case of.Kind == 0:
		return of
	case t.Dialect.Check(typemap.Schema{{Name: "list", Type: list}}) != nil:
		return asText
	default:
		return list
	}
}

// fieldsOf returns the fields of a struct once it has taken in those of a survey, and whether they can be a struct's.
func (t Table) fieldsOf(stored typemap.Schema, members *Survey, at place) (fields typemap.Schema, ok bool) {
	var noRules *rules.Set
	seen, _ := members.byColumn(noRules) // without rules no names collide
	fields = slices.Clone(stored)
	for _, f := range seen {
		if i := fields.Index(f.Name); i >= 0 {
			fields[i].Type = t.grownType(fields[i].Type, f, at)
			continue
		}
		field := typemap.Column{Name: f.Name, Type: t.newType(f, at)}
		switch valid := typemap.TableOf(typemap.StructOf(field)).Validate() == nil; {
		case field.Type.Kind == 0:
		case stored == nil && !valid:
			return nil, false
		case stored == nil || valid && t.Contract.AddColumns:
			fields = append(fields, field)
		}
	}
	return fields, members.excess == nil
}

// grownType returns a stored type, or the wider one that the contract allows and that keeps the most of a field's values.
func (t Table) grownType(stored typemap.Type, f *Field, at place) typemap.Type {
	switch {
	case stored.Kind == typemap.Array && f.element != nil:
		return typemap.ArrayOf(t.grownType(stored.Elem(), f.element, inValue))
	case stored.Kind == typemap.Table && f.element != nil:
		return typemap.TableOf(t.grownType(stored.Elem(), f.element, inColumn))
	case stored.Kind == typemap.Struct && f.members != nil:
		fields, _ := t.fieldsOf(stored.Fields(), f.members, at)
		return typemap.StructOf(fields...)
	case at == inValue:
		return stored
	}
	among := []candidate{{stored, takenBy(stored)}}
	switch {
	case stored.Kind == typemap.Int64:
		among = append(among, candidate{wideInteger(), asWideInteger}, candidate{wideDecimal(), asWideDecimal})
	case stored.Kind == typemap.String && stored.Length > 0 && int(f.length) > stored.Length:
		among = []candidate{{typemap.Type{Kind: typemap.String}, asText}, among[0]}
	case stored.Kind == typemap.Decimal && (int(f.whole) > stored.Precision-stored.Scale || int(f.scale) > stored.Scale):
		longer := candidate{typemap.Type{Kind: typemap.Decimal, Precision: wideDigits, Scale: stored.Scale}, asNumber}
		if among = []candidate{longer, among[0]}; int(f.scale) > stored.Scale {
			among = append([]candidate{{wideDecimal(), asNumber}}, among...)
		}
	}
	if grown := f.best(slices.DeleteFunc(among, func(c candidate) bool { return !t.canAlter(stored, c.t) })); grown.Kind != 0 {
		return grown
	}
	return stored
}

// canAlter reports whether the contract and the warehouse let a column of one type become one of another.
func (t Table) canAlter(from, to typemap.Type) bool {
	change, err := t.Dialect.Compare(typemap.Schema{{Name: "c", Type: to}}, []typemap.StoredColumn{{Name: "c", Type: from}}, t.Contract)
	fromSQL, _ := t.Dialect.SQLType(from)
	toSQL, _ := t.Dialect.SQLType(to)
	return from == to || t.Contract.Widen && err == nil && (change.Widen != nil && change.Widen[0].Type == to || fromSQL == toSQL)
}
