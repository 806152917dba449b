package feedid

import (
	"strings"
	"testing"
)

func TestAStoredIDNamesItsFeed(t *testing.T) {
	for _, test := range []struct{ feed, id, want string }{
		{"", "a/b", "a/b"},
		{"eu", "a/b", "landfall.feed/eu/a/b"},
		{"eu", "landfall.feed/eu/a", "landfall.feed/eu/a"},
		{"", "landfall.feed/eu", "landfall.feed/eu"},
	} {
		got, err := Qualify(test.feed, test.id)
		if err != nil || got != test.want || Of(got) != test.feed {
			t.Errorf("%+v: got %q, of the feed %q: %v", test, got, Of(got), err)
		}
	}
}

func TestAnotherFeedsIDIsRefused(t *testing.T) {
	for _, feed := range []string{"", "e", "europe"} {
		if _, err := Qualify(feed, "landfall.feed/eu/a"); err == nil || !strings.Contains(err.Error(), `Table.Feed("eu")`) {
			t.Errorf("feed %q: got %v", feed, err)
		}
	}
}

func TestSeeds(t *testing.T) {
	for id, want := range map[string]bool{"landfall.seed": true, "landfall.feed/eu/landfall.seed": true, "eu/landfall.seed": false} {
		if IsSeed(id) != want {
			t.Errorf("IsSeed(%q) is not %v", id, want)
		}
	}
}

func TestNames(t *testing.T) {
	longest := strings.Repeat("x", 100)
	for name, valid := range map[string]bool{"Zürich 1": true, longest: true, longest + "x": false, "": false, "a/b": false, "a\n": false, "\xff": false} {
		if err := CheckName(name); (err == nil) != valid {
			t.Errorf("%q: got %v", name, err)
		}
	}
}
