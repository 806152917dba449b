package main

import (
	"strings"
	"testing"
)

func TestStory(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"monday committed: read 3, inserted 2, updated 0, duplicate 1, stale 0",
		"monday replayed: read 3, inserted 2,",
		"tuesday committed: read 3, inserted 1, updated 1, duplicate 0, stale 1",
		"1         paid       19.99",
		"MERGE INTO",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, &out)
		}
	}
}
