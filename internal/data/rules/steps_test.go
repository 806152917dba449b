package rules

import (
	"testing"

	"github.com/landfall/landfall/typemap"
)

// Tables and ledgers hold these, so they never change. The expected values are from Python's hmac module.
func TestStoredFormsOfAHash(t *testing.T) {
	step := Hash("x", []byte("key")).Step
	if want := "a hash under the key with the check 05f921899c86ca58"; step.meaning != want {
		t.Errorf("got %q, want %q", step.meaning, want)
	}
	for typeName, c := range map[string][2]string{
		"decimal(5,2)": {"019.90", "f6362adac9241642"},
		"timestamp":    {"2026-03-04 16:04:05.1234569+01:00", "dd7702e8602b6839"},
	} {
		of, _ := typemap.ParseType(typeName)
		if got, err := step.apply(of, typemap.StringValue(c[0])); err != nil || got.Text()[:16] != c[1] {
			t.Errorf("%s %s gave %v and %v, want %s", typeName, c[0], got, err, c[1])
		}
	}
}
