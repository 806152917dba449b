package cli_test

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/cli"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// program has the tables events and users, which both read ids.
type program struct {
	*testing.T
	wh   *duckdb.Warehouse
	opts cli.Options
	ids  []string
}

func start(t *testing.T, ids ...string) *program {
	p := &program{T: t, wh: must(duckdb.Open(t.Context(), "", nil)), ids: ids, opts: cli.Options{Name: "shop"}}
	t.Cleanup(func() { must(0, p.wh.Close()) })
	for name, mode := range map[string]merge.Mode{"events": merge.Append{}, "users": merge.Upsert{Key: []string{"id"}}} {
		table := must(land.NewTable[typemap.Row](p.wh, name, land.Options{
			Schema: must(typemap.ParseSchema("id:int64")), Mode: mode, Cursor: watermark.Cursor{Column: "id"}, Rejects: land.RejectBudget{Rows: 5},
		}))
		p.opts.Tables = append(p.opts.Tables, cli.Table[typemap.Row]{Table: table, Extract: p.extract})
	}
	return p
}

func (p *program) extract(context.Context, watermark.Mark) iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) {
		for _, id := range p.ids {
			var err error
			if id == "down" {
				err = errors.New("the source is down")
			} else if strings.Contains(id, "(") {
				err = &typemap.RowError{Source: id, Err: errors.New("no number")}
			}
			if !yield(typemap.Row{typemap.StringValue(id)}, err) {
				return
			}
		}
	}
}

// do checks a command's exit code, and that its output matches each pattern.
func (p *program) do(command string, code int, patterns ...string) {
	p.Helper()
	var stdout, stderr strings.Builder
	p.opts.Stdout, p.opts.Stderr = &stdout, &stderr
	args := strings.Fields(command)
	got := cli.Run(p.Context(), args, p.opts)
	output := stdout.String() + stderr.String()
	if got != code || slices.ContainsFunc(patterns, func(pattern string) bool { return !regexp.MustCompile(pattern).MatchString(output) }) {
		p.Fatalf("%s: got code %d, want %d and %q:\n%s", command, got, code, patterns, output)
	}
	if slices.Contains(args, "-json") && !json.Valid([]byte(stdout.String())) {
		p.Fatalf("%s printed no JSON document:\n%s", command, &stdout)
	}
}

func TestRunAndInspect(t *testing.T) {
	p := start(t, "1", "down")
	p.do("status", cli.ExitAttention, `users +unknown +never`)
	p.do("run -id a", cli.ExitFailed, "the source is down", "-id a")
	p.ids = []string{"1", "2"}
	p.do("plan users", cli.ExitOK, "CREATE TABLE", "MERGE INTO")
	p.do("run events -id a", cli.ExitOK, `events +done +2 +2 `)
	p.do("run -id a", cli.ExitOK, `events +already done`, `users +done`)
	p.do("plan users -json", cli.ExitOK, `"duplicate":2`)
	p.do("history events", cli.ExitOK, `load +shop/events/a +2 +2 .* int:2`)
	p.do("watermark get users", cli.ExitOK, `^int:2\n$`)
	for _, command := range []string{"run", "status", "history users", "preflight", "watermark get users", "rejects export users", "gc -yes"} {
		p.do(command+" -json", cli.ExitOK)
	}
	must(p.wh.DB().Exec("DROP TABLE users"))
	p.do("status", cli.ExitAttention, `users +lost`, `events +ok`)
	p.do("preflight users", cli.ExitAttention, `error +ledger`)
	p.do("reset users -yes", cli.ExitOK, "moved the watermark from int:2 to none")
	p.do("run users -id a", cli.ExitOK, `users +done +2 +2 `)
}

func TestDestructiveCommandsNeedYes(t *testing.T) {
	p := start(t, "-1", "2", "3")
	p.do("run -id a", cli.ExitOK)
	p.ids = p.ids[:2]
	for command, shown := range map[string]string{
		"undo events shop/events/a":          "would remove 3 rows from memory.main.events",
		"erase users 2":                      "would remove 1 row from memory.main.users",
		"reset users":                        "would move the watermark from int:3 to none",
		"watermark set users 7":              "from int:3 to int:7",
		"adopt users":                        "no row to remove",
		"gc -ledger 30":                      "no row to remove",
		"run users -repair":                  "2 duplicate",
		"run users -snapshot -max-share 0.5": "1 stored rows removed",
	} {
		p.do(command, cli.ExitUnconfirmed, shown, "-yes")
		p.do(command+" -json", cli.ExitUnconfirmed)
	}
	p.do("history users -json", cli.ExitOK, `^\[\{"seq":1,`)
	p.do("run users -snapshot -yes", cli.ExitFailed, "1 of 3 is over the share 0.1")
	p.do("erase -yes users -- -1", cli.ExitOK, "removed 1 row")
	p.do("undo -yes events shop/events/a", cli.ExitOK, "removed 3 rows")
}

func TestMistakes(t *testing.T) {
	p := start(t)
	p.do("help", cli.ExitOK, "rejects export TABLE")
	p.do("undo -h", cli.ExitOK, "-yes")
	p.do("", cli.ExitUsage, "Usage")
	p.do("watermark users", cli.ExitUsage, "Usage")
	p.do("status user", cli.ExitUsage, `no table "user"`)
	p.do("undo events", cli.ExitUsage, "TABLE LOAD_ID")
	p.do("gc -ledger soon", cli.ExitUsage)
	p.do("watermark set users yesterday", cli.ExitUsage, "is no mark")
	p.do("run users -from 5", cli.ExitUsage, "-until")
	p.do("watermark set users 2026-01-01 -yes", cli.ExitFailed, "does not suit")
	p.do("run users -from 1 -until 5", cli.ExitFailed, "no Between")
	p.do("undo events nothing -yes", cli.ExitFailed, `no load "nothing"`)
	p.do("undo users a -yes", cli.ExitFailed, "run -repair")
}

func TestExportedRejectsStayText(t *testing.T) {
	p := start(t, "=cmd()", " @SUM(1)", "plain()", "1")
	p.do("run users", cli.ExitOK)
	p.do("rejects export users", cli.ExitOK, `(?s)^rejected_at,.*,'=cmd\(\)\n.*,' @SUM\(1\)\n.*,plain\(\)\n$`)
	p.do("rejects export users -json", cli.ExitOK, `"source_row":"=cmd\(\)"`)
	p.do("rejects export users -load other", cli.ExitOK, `source_row\n$`)
}
