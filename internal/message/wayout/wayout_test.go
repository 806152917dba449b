package wayout

import (
	"regexp"
	"strings"
	"testing"
)

func TestAdviceForOperatorsNamesNoGo(t *testing.T) {
	goName := regexp.MustCompile(`[A-Z]\w+\.[A-Z]`)
	for _, advice := range []string{Redefine, RaiseShare, FinishSeed, FinishRename, AdoptOrReset, Restore, SendRepair, ThroughFeed, UseBackfill} {
		got := ForOperators("the cause: " + advice)
		if goName.MatchString(got) || !strings.HasPrefix(got, "the cause: ") {
			t.Errorf("%q became %q", advice, got)
		}
	}
}
