package typemap

import (
	"strings"
	"testing"
)

func FuzzTag(f *testing.F) {
	f.Add("amount,required,decimal(12, 2)")
	f.Add(",size(200)")
	f.Add(" spaced , required")
	f.Fuzz(func(t *testing.T, tag string) {
		c := Column{Name: "Field", Type: Type{Kind: String}}
		if c.applyTag(tag) == nil && (c.Type.Validate() != nil || c.Name != "Field" && !strings.HasPrefix(strings.TrimSpace(tag), c.Name)) {
			t.Errorf("got %+v", c)
		}
	})
}
