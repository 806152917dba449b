// Package feedid spells the load IDs of feeds. A stored ID holds its feed's name, and so does
// every row, reject, entry and path that has the ID. The table's own feed has no name.
package feedid

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// Prefix starts the stored ID of each load of a named feed. The feed's name and a slash follow.
	Prefix = "landfall.feed/"
	// Seed is the ID of a feed's first load in ranges, before [Qualify].
	Seed = "landfall.seed"

	maxNameBytes = 100
)

// CheckName reports whether a text can name a feed.
func CheckName(name string) error {
	if name == "" || len(name) > maxNameBytes || !utf8.ValidString(name) || strings.Contains(name, "/") || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("feed %.60q: use 1 to %d bytes of UTF-8, without a slash or control characters", name, maxNameBytes)
	}
	return nil
}

// PrefixOf returns what starts the stored IDs of a feed. For the table's own it is empty.
func PrefixOf(feed string) string {
	if feed == "" {
		return ""
	}
	return Prefix + feed + "/"
}

// Qualify returns the stored form of a feed's load ID, which may be in that form already.
func Qualify(feed, id string) (string, error) {
	switch owner := Of(id); {
	case owner == "":
		return PrefixOf(feed) + id, nil
	case owner != feed:
		return PrefixOf(feed) + id, fmt.Errorf("the load ID %q belongs to the feed %q: use it through Table.Feed(%[2]q)", id, owner)
	}
	return id, nil
}

// Of returns the feed of a stored ID, which is empty for the table's own.
func Of(id string) string {
	rest, named := strings.CutPrefix(id, Prefix)
	if feed, _, whole := strings.Cut(rest, "/"); named && whole {
		return feed
	}
	return ""
}

// SeedOf returns the stored ID of a feed's seed.
func SeedOf(feed string) string { return PrefixOf(feed) + Seed }

// IsSeed reports whether a stored ID is that of some feed's seed.
func IsSeed(id string) bool { return id == SeedOf(Of(id)) }
