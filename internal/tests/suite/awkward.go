package suite

import (
	"strings"

	"github.com/landfall/landfall/watermark"
)

// printableStrings are those that quoting, comments, placeholders or paths could spoil.
func printableStrings() []string {
	return []string{
		"'", "''", `"`, "`", `\`, `\'`, `\N`, `\x41`, "$$", "$1", "?", ":a", "@a", "%s", "--", "/*", "*/", ";",
		"../a", "a*[b]", "null", "a", "A", "a ", " a", "a\u00a0b", "\u00e9", "e\u0301", "😀", "\uffff", "\u2028",
	}
}

func controlStrings() []string { return []string{"", "\x00", "a\x00b", "\n", "a\r\nb", "\t", "\x7f"} }

func awkwardKeys(e env) {
	x := e.table("id:string,v:int64,note:string", byVersion())
	keys := append(append(printableStrings(), controlStrings()...), nullWord)
	rows := func(version string, keys ...string) (lines []string) {
		for _, key := range keys {
			lines = append(lines, line(key, version, key))
		}
		return lines
	}
	x.seed(rows("1", keys...)...)
	x.expectRows(rows("1", keys...)...)
	x.load(rows("2", keys...)...).committed(counts{Updated: int64(len(keys))})

	// A batch's lowest and highest keys become literals. One that is misread would hide its row.
	for _, pair := range [][]string{{"'", `\`}, {"$$", `\N`}, {`\'`, "a\u00a0b"}, {"", "a "}, {"\uffff", "😀"}, {"\x00", "\n"}} {
		x.load(rows("2", pair...)...).committed(counts{Duplicate: 2})
	}
	x.expectRows(rows("2", keys...)...)
}

func awkwardIDsAndTokens(e env) {
	x := e.plainTable()
	printable := strings.Join(printableStrings(), "")
	var want []string
	for id, token := range sorted(map[string]string{
		printable:                printable + strings.Join(controlStrings(), "") + "\xff",
		`ends in \`:              `\`,
		"..":                     "",
		strings.Repeat("é", 128): strings.Repeat("'", 2000),
	}) {
		x.as(id).sync(sourceReaching(watermark.Token(token), "1")).committed(counts{Inserted: 1})
		x.as(id).sync(e.unread()).replayed(counts{Inserted: 1})
		x.expectWatermark(watermark.Token(token))
		want = append(want, line("1", id))
	}
	x.expectStampedRows(want...)
	x.expectNoFiles()
}
