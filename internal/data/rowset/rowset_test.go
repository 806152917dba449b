package rowset

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/landfall/landfall/typemap"
)

func TestAFailedReadGivesNoRows(t *testing.T) {
	rows, err := Collect(func(yield func(typemap.Row, error) bool) {
		if yield(typemap.Row{typemap.Int64Value(1)}, nil) {
			yield(nil, io.ErrUnexpectedEOF)
		}
	})
	if rows != nil || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestAStoredTimeHasNoNanoseconds(t *testing.T) {
	got := Stored(typemap.TimestampValue(time.Unix(1, 2_999)))
	if !got.Time().Equal(time.Unix(1, 2_000)) {
		t.Errorf("got %v", got.Time())
	}
}

func TestAFormRespellsAtEveryDepth(t *testing.T) {
	columnType, err := typemap.ParseType("struct<tags:array<string>,doc:json>")
	if err != nil {
		t.Fatal(err)
	}
	value := typemap.StructValue([]string{"tags", "doc"}, typemap.Value{}, typemap.JSONValue(`"a"`))
	for _, nullIsEmpty := range []bool{false, true} {
		members := map[string]typemap.Value{}
		for name, member := range (Form{NullIsEmpty: nullIsEmpty, JSON: strings.ToUpper}).Of(columnType, value).Members() {
			members[name] = member
		}
		if members["tags"].IsNull() == nullIsEmpty || members["doc"].Text() != `"A"` {
			t.Errorf("with NullIsEmpty %v: got %v", nullIsEmpty, members)
		}
	}
}
