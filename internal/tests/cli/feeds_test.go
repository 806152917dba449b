package cli_test

import (
	"context"
	"errors"
	"iter"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/cli"
	"github.com/landfall/landfall/land/landtest"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

type visit struct {
	ID     int64  `land:"id"`
	Region string `land:"region"`
}

// regionRows has one visit, one bad row, and a move of the mark p0 to the visit's ID.
func regionRows(v visit) land.Extract[visit] {
	return func(context.Context, watermark.Mark) iter.Seq2[visit, error] {
		return func(yield func(visit, error) bool) {
			_ = yield(v, nil) &&
				yield(visit{}, &typemap.RowError{Source: "bad-" + v.Region, Err: errors.New("no visit")}) &&
				yield(visit{}, watermark.Moved{To: map[string]watermark.Mark{"p0": watermark.Int(v.ID)}})
		}
	}
}

// startWithFeeds has landed the load "a" in visits and in its feeds eu and us. The program does not mount us.
func startWithFeeds(t *testing.T) *program {
	p := start(t)
	table := must(land.NewTable[visit](p.wh, "visits", land.Options{
		Mode: merge.Append{}, Cursor: watermark.Cursor{Column: "id"}, Rejects: land.RejectBudget{Rows: 5},
	}))
	eu, us := table.Feed("eu").Where("region", "eu"), table.Feed("us").Where("region", "us")
	p.opts.Tables = []cli.Entry{cli.Table[visit]{Table: table}, cli.Table[visit]{Table: eu}}
	for i, feed := range []*land.Table[visit]{table, eu, us} {
		must(feed.AuditFailures().Sync(t.Context(), regionRows(visit{int64(i + 1), []string{"own", "eu", "us"}[i]}), &land.LoadOptions{LoadID: "a"}))
	}
	return p
}

func TestStatusListsEachFeedOnce(t *testing.T) {
	p := startWithFeeds(t)
	own, eu, us := `visits +ok .* int:1\n`, `visits@eu +ok .* int:2\n`, `visits@us +ok .* int:3\n`
	p.do("status", cli.ExitOK, `^TABLE.*\n`+own+us+eu+`$`)
	p.do("status visits", cli.ExitOK, `^TABLE.*\n`+own+eu+us+`$`)
	p.do("status visits@eu", cli.ExitOK, `^TABLE.*\n`+eu+`$`)
	p.do("status visits@us", cli.ExitOK, `^TABLE.*\n`+us+`$`)
	p.do("status visits@us visits", cli.ExitOK, `^TABLE.*\n`+us+own+eu+`$`)
	p.do("status -json", cli.ExitOK, `"feed":"eu"`, `"feed":"us"`)
}

func TestInspectAFeed(t *testing.T) {
	p := startWithFeeds(t)
	for feed, mark := range map[string]string{"eu": "int:2", "us": "int:3"} {
		name := "visits@" + feed
		p.do("history "+name, cli.ExitOK, `^COMMITTED.*\n.* landfall.feed/`+feed+`/a .* `+mark+` *\n$`)
		p.do("watermark get "+name, cli.ExitOK, `^`+mark+`\n$`)
		p.do("marks "+name, cli.ExitOK, `^MARK +AT\np0 +`+mark+`\n$`)
		p.do("marks -json "+name, cli.ExitOK, `^\{"p0":"`+mark+`"\}\n$`)
		for _, flags := range []string{"", " -load a", " -load landfall.feed/" + feed + "/a"} {
			p.do("rejects export "+name+flags, cli.ExitOK, `^rejected_at.*\n.*,bad-`+feed+`\n$`)
		}
	}
	p.do("history visits", cli.ExitOK, `(?s)feed/us/a.*feed/eu/a.* a `)
	p.do("rejects export visits", cli.ExitOK, "bad-own", "bad-eu", "bad-us")
	p.do("rejects export visits -load a", cli.ExitOK, `^rejected_at.*\n.*,bad-own\n$`)
	p.do("rejects export visits -load landfall.feed/us/a", cli.ExitOK, `^rejected_at.*\n.*,bad-us\n$`)
	p.do("marks visits@new -json", cli.ExitOK, `^\{\}\n$`)
}

func TestMoveAFeedsWatermarkAndMarks(t *testing.T) {
	p := startWithFeeds(t)
	p.do("watermark set visits@us 9", cli.ExitUnconfirmed, "would move the watermark from int:3 to int:9")
	p.do("watermark set visits@us 9 -yes", cli.ExitOK, "moved the watermark from int:3 to int:9")
	p.do("watermark set visits@us 7 -mark p0", cli.ExitUnconfirmed, `p0.* from int:3 to int:7`)
	p.do("marks visits@us", cli.ExitOK, `p0 +int:3\n$`)
	p.do("watermark set visits@us 7 -mark p0 -yes", cli.ExitOK, `p0.* from int:3 to int:7`)
	p.do("watermark set visits@us token:x -mark p1 -yes", cli.ExitOK)
	p.do("marks visits@us", cli.ExitOK, `\np0 +int:7\np1 +token:"x"\n$`)
	p.do("watermark set visits@us none -mark p0 -yes", cli.ExitOK)
	p.do("marks visits@us", cli.ExitOK, `AT\np1 `)
	p.do("watermark set visits@us 4 -mark= -yes", cli.ExitUsage, "-mark")

	p.do("status", cli.ExitOK, `visits +ok .* int:1\n`, `visits@eu +ok .* int:2\n`, `visits@us +ok .* int:9\n`)
	p.do("marks visits@eu", cli.ExitOK, `AT\np0 +int:2\n$`)
	p.do("marks visits", cli.ExitOK, `AT\np0 +int:1\n$`)
}

func TestUndoStaysInItsFeed(t *testing.T) {
	for command, left := range map[string][]visit{
		"undo visits a":                     {{2, "eu"}, {3, "us"}},
		"undo visits@eu a":                  {{1, "own"}, {3, "us"}},
		"undo visits@us a":                  {{1, "own"}, {2, "eu"}},
		"undo visits landfall.feed/us/a":    {{1, "own"}, {2, "eu"}},
		"undo visits@us landfall.feed/us/a": {{1, "own"}, {2, "eu"}},
	} {
		t.Run(command, func(t *testing.T) {
			p := startWithFeeds(t)
			p.do(command, cli.ExitUnconfirmed, "would remove 1 row from memory.main.visits\n")
			p.do(command+" -yes", cli.ExitOK, "removed 1 row from memory.main.visits\n", "to none")
			landtest.WantRows(t, p.wh, "visits", left...)
		})
	}
}

func TestResetAFeed(t *testing.T) {
	p := startWithFeeds(t)
	p.do("reset visits@us", cli.ExitUnconfirmed, "would move the watermark from int:3 to none")
	p.do("reset visits@us -yes", cli.ExitOK, "moved the watermark from int:3 to none")
	p.do("watermark get visits@us", cli.ExitOK, `^none\n$`)
	p.do("marks visits@us", cli.ExitOK, `AT\n$`)
	p.do("status", cli.ExitOK, `visits +ok .* int:1\n`, `visits@eu +ok .* int:2\n`)
	landtest.WantRows(t, p.wh, "visits", visit{1, "own"}, visit{2, "eu"}, visit{3, "us"})
}

func TestMistakesWithFeeds(t *testing.T) {
	p := startWithFeeds(t)
	p.do("history visits@", cli.ExitUsage, "no table")
	p.do("history other@eu", cli.ExitUsage, "no table")
	p.do("history visits@a/b", cli.ExitFailed, "without a slash")
	p.do("run visits@us", cli.ExitUsage, "no table") // only the program knows its source and scope
	p.do("undo visits@eu landfall.feed/us/a -yes", cli.ExitFailed, `belongs to the feed "us"`)
	landtest.WantRows(t, p.wh, "visits", visit{1, "own"}, visit{2, "eu"}, visit{3, "us"})
}
