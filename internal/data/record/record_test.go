package record

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"cloud.google.com/go/civil"

	"github.com/landfall/landfall/typemap"
)

func TestValueHasTheLayoutOfTypemaps(t *testing.T) {
	ours, theirs := reflect.TypeFor[value](), reflect.TypeFor[typemap.Value]()
	if ours.NumField() != theirs.NumField() {
		t.Fatalf("%d fields for %d", ours.NumField(), theirs.NumField())
	}
	for i := range ours.NumField() {
		if a, b := ours.Field(i), theirs.Field(i); a.Name != b.Name || a.Type != b.Type || a.Offset != b.Offset {
			t.Errorf("%v is not %v", a, b)
		}
	}
}

func TestOnlyARecordsOwnRowLeadsToIt(t *testing.T) {
	r := &Record{Text: "a,b"}
	if Of(r.Row()) != r || Of(slices.Clone(r.Row())) != r {
		t.Error("the row lost its record")
	}
	others := []typemap.Row{nil, {{}}, {typemap.StringValue(label)}, {typemap.DateValue(civil.Date{})}, append(r.Row(), typemap.Value{})}
	for _, copied := range typemap.ArrayValue(r.Row()[0]).Members() {
		others = append(others, typemap.Row{copied})
	}
	for _, row := range others {
		if Of(row) != nil {
			t.Errorf("%v passed for a record", row)
		}
	}
	if _, err := (typemap.Type{Kind: typemap.String}).Fit(r.Row()[0]); err == nil {
		t.Error("a column took a record")
	}
}

func TestARecordComesBackFromItsSpelling(t *testing.T) {
	given := Record{Text: "\xff\n", Line: 300, Number: 7, Values: typemap.Row{
		{}, typemap.Int64Value(-1), typemap.TimestampValue(time.Unix(1, 999)), typemap.ArrayValue(typemap.StringValue("a")), typemap.DateValue(civil.Date{}),
	}}
	var back Record
	back.Restore(string(given.AppendTo(nil)))
	if !reflect.DeepEqual(back, given) {
		t.Errorf("got %+v", back)
	}
}

func TestAbsentIsNull(t *testing.T) {
	if v := Absent(); !v.IsNull() || !v.Equal(typemap.Value{}) || v != (typemap.Value{}) || !IsAbsent(v) || IsAbsent(typemap.Value{}) {
		t.Errorf("got %#v", v)
	}
}
