package rules

import (
	"slices"
	"testing"

	"github.com/landfall/landfall/typemap"
)

func TestEveryStoredHashOfAValueIsListed(t *testing.T) {
	set, _ := Compile([]Rule{Hash("x", []byte("key"))}, false)
	for _, c := range []struct {
		kind  typemap.Kind
		given string
		texts []string
	}{
		{typemap.Float64, "1234567.0", []string{"1234567", "1.234567e+06"}},
		{typemap.Float64, "19.90", []string{"19.9"}},
		{typemap.Int64, "01234567", []string{"1234567"}},
		{typemap.String, "1234567", []string{"1234567", "1.234567e+06"}},
		{typemap.String, "007", []string{"007"}},
	} {
		var want []typemap.Value
		for _, text := range c.texts {
			hash, _ := set.hashOf("x").apply(typemap.Type{Kind: typemap.String}, typemap.StringValue(text))
			want = append(want, hash)
		}
		plan, _ := set.Plan(typemap.Schema{{Name: "x", Type: typemap.Type{Kind: c.kind}}})
		if got, err := plan.Values("x", typemap.StringValue(c.given)); err != nil || !slices.Equal(got, want) {
			t.Errorf("the %s %s gave %v and %v, want the hashes of %q", c.kind, c.given, got, err, c.texts)
		}
	}
}
