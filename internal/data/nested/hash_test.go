package nested

import (
	"testing"

	"github.com/landfall/landfall/typemap"
)

func digestOf(t *testing.T, typeText, text string) string {
	t.Helper()
	of, err := typemap.ParseType(typeText)
	if err != nil {
		t.Fatal(err)
	}
	v, err := of.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return Digest(v).String()
}

func TestADigestSurvivesChangesOfTypeThatKeepTheValues(t *testing.T) {
	const list = `[{"a":1,"b":2.5}]`
	want := digestOf(t, "table<struct<a:int64,b:decimal(3,1)>>", list)
	if got := digestOf(t, "table<struct<new:string,B:decimal(9,4),a:decimal(20,0)>>", list); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestListsThatDifferHaveOtherDigests(t *testing.T) {
	seen := map[string]string{}
	for _, list := range []string{
		"null", "[]", "[{}]", "[{},{}]", `[{"a":""}]`, `[{"b":""}]`, `[{"a":"x","b":"y"}]`, `[{"a":"xy"}]`, `[{"a":"x"},{"b":"y"}]`, `[{"b":"y"},{"a":"x"}]`,
		`[{"l":[]}]`, `[{"l":[null]}]`, `[{"l":[""]}]`, `[{"l":["NULL"]}]`, `[{"l":["x","y"]}]`, `[{"l":["xy"]}]`,
	} {
		digest := digestOf(t, "table<struct<a:string,b:string,l:array<string>>>", list)
		if other, taken := seen[digest]; taken {
			t.Errorf("%s and %s have one digest", list, other)
		}
		seen[digest] = list
	}
}
