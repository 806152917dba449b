package bqlabel

import (
	"strconv"
	"strings"
	"testing"
)

func TestKeysAndValues(t *testing.T) {
	longest := strings.Repeat("x", 63)
	for label, valid := range map[[2]string]bool{
		{"team", "data_eng-2"}: true, {"équipe", "日本"}: true, {"k", ""}: true, {longest, longest}: true,
		{"", "v"}: false, {"1st", "v"}: false, {"Team", "v"}: false, {"k", "a.b"}: false, {"k", longest + "x"}: false,
	} {
		if err := Check(map[string]string{label[0]: label[1]}); (err == nil) != valid {
			t.Errorf("%q: got %v", label, err)
		}
	}
}

func TestAtMost64Labels(t *testing.T) {
	labels := map[string]string{}
	for n := 1; n <= 65; n++ {
		labels["k"+strconv.Itoa(n)] = "v"
		if err := Check(labels); (err == nil) != (n <= 64) {
			t.Errorf("%d labels: got %v", n, err)
		}
	}
}
