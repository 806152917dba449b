package merge_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func latestAt(path string) merge.Latest {
	return merge.Latest{
		Dialect: typemap.DuckDB, Key: []string{"id"}, Paths: map[string]string{"n": path},
		Schema: typemap.Schema{{Name: "id", Type: typemap.Type{Kind: typemap.Int64}}, {Name: "n", Type: typemap.Type{Kind: typemap.Int64}}},
	}
}

func TestLatestRefusesBadPaths(t *testing.T) {
	for want, paths := range map[string][]string{
		"brackets end a name": {"a[", "a]", "a[]", "a[x]", "a[-1]", "a[+1]", "a[01]", "a[*]", "a[0]b", "a[[0]]", "a[0]]", "a[1.5]", "a[2147483648]"},
		"empty name":          {"", "a.", "a..b", "a.[0]", `a"b`, "a'b", "a.*", "a\nb", "\xff"},
		"at most 3":           {"a.0.1.2.3", "0.a.0.b.0.c.0"},
	} {
		for _, path := range paths {
			if _, err := latestAt(path).Select("raw"); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), `column "n"`) {
				t.Errorf("%q: got %v, want %q", path, err, want)
			}
		}
	}
}

func TestLatestReadsOnlyBareNumbersTwice(t *testing.T) {
	for path, want := range map[string]int{"a[0][1][2][3].b": 1, "a.007.99999999999.-1": 1, "a.0[1]": 2, "a.0.1.2": 8} {
		latest := latestAt(path)
		latest.Schema[1].Type.Kind = typemap.String // which is read once, as it loses nothing
		query, err := latest.Select("raw")
		if got := strings.Count(query, `'$."a"`); err != nil || got != want {
			t.Errorf("%q: got %d readings and %v, want %d", path, got, err, want)
		}
	}
}

func TestLatestEndsWithTheUnreadableColumn(t *testing.T) {
	for name, want := range map[string]string{"": ` AS "_unreadable"`, "lost": ` AS "lost"`} {
		latest := latestAt("n")
		latest.Unreadable = name
		query, err := latest.Select("raw")
		if columns, _, _ := strings.Cut(query, "\n"); err != nil || !strings.HasPrefix(columns, `SELECT "id", "n", `) || !strings.HasSuffix(columns, want) {
			t.Errorf("got %s and %v, want %s", query, err, want)
		}
	}
}

func TestLatestRefusesATakenNameForUnreadable(t *testing.T) {
	for _, name := range []string{"N", "_position", "_INGESTED_AT", "_load_id", "_lf_raw"} {
		latest := latestAt("n")
		latest.Unreadable = name
		if _, err := latest.Select("raw"); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

// Snowflake refuses a TRY_CAST of anything but text, and its double does not.
func TestLatestTriesOnlyTextOnSnowflake(t *testing.T) {
	latest := latestAt("at")
	latest.Schema[0].Type.Kind, latest.Schema[1].Type.Kind = typemap.String, typemap.Timestamp
	for _, latest.Dialect = range []typemap.Dialect{typemap.Snowflake, typemap.SnowflakeLTZ, typemap.SnowflakeTZ} {
		query, err := latest.Select("raw")
		ofText := regexp.MustCompile(`TRY_CAST\(CAST\(GET_PATH\([^()]*\) AS VARCHAR\) AS TIMESTAMP_L?TZ`)
		if err != nil || !ofText.MatchString(query) || len(ofText.FindAllString(query, -1)) != strings.Count(query, "TRY_CAST") {
			t.Errorf("%s: got %s and %v", latest.Dialect, query, err)
		}
	}
}
