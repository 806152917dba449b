package jsonform

import (
	"math"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/landfall/landfall/typemap"
)

func TestCanonical(t *testing.T) {
	for text, want := range map[string]string{
		`{ "b": 1.50, "a": [1e2] }`: `{"a":[100],"b":1.5}`,
		`9007199254740993`:          `9007199254740993`,
		`{not JSON`:                 `{not JSON`,
	} {
		if got := Canonical(text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestAppendValue(t *testing.T) {
	list := typemap.ArrayValue(typemap.Int64Value(math.MaxInt64), typemap.Value{})
	value := typemap.StructValue([]string{`a"b`, "list"}, typemap.StringValue("x\n"), list)
	if got := string(AppendValue(nil, value)); got != `{"a\"b":"x\n","list":[9223372036854775807,null]}` {
		t.Error(got)
	}
}

func TestWhatJSONCannotHoldSpoilsTheDocument(t *testing.T) {
	for _, member := range []typemap.Value{typemap.Float64Value(math.NaN()), typemap.StringValue("\xff")} {
		if got := AppendValue(nil, typemap.ArrayValue(member)); jsontext.Value(got).IsValid() {
			t.Errorf("%q passes for JSON", got)
		}
	}
}
