package stage

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestIDsSortByTimeAndDiffer(t *testing.T) {
	now := time.Date(2026, 3, 2, 9, 0, 0, 0, time.FixedZone("", 5*3600))
	first, twin, later := NewID(now), NewID(now), NewID(now.Add(time.Millisecond))
	if first == twin || first >= later || twin >= later {
		t.Errorf("IDs %s and %s, then %s", first, twin, later)
	}
	if !regexp.MustCompile(`^20260302t040000000_[a-z2-7]{12}$`).MatchString(first) {
		t.Errorf("ID %s", first)
	}
}

func TestSegmentsAreSafeAndDistinct(t *testing.T) {
	long := strings.Repeat("é", 100)
	safe := regexp.MustCompile(`^[A-Za-z0-9_.~-]{1,160}$`)
	seen := map[string]string{}
	for _, text := range []string{".", "..", "a..b", "../a", "a/b", "a~2fb", "a b", "a*", "it's", "a.b", long + "1", long + "2"} {
		got := segment(text)
		if !safe.MatchString(got) || !fs.ValidPath(got) || strings.Contains(got, "..") || seen[got] != "" {
			t.Errorf("segment(%q) = %q; also given by %q", text, got, seen[got])
		}
		seen[got] = text
	}
}

func TestCheckLoadID(t *testing.T) {
	for id, ok := range map[string]bool{
		"scheduled__2026-03-02T00:00:00+00:00": true, "Ünï/cødé 'x'": true,
		"": false, "a\nb": false, "\xff": false, strings.Repeat("x", 257): false,
	} {
		if err := CheckLoadID(id); (err == nil) != ok {
			t.Errorf("CheckLoadID(%q) = %v", id, err)
		}
	}
}
