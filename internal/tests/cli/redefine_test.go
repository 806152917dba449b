package cli_test

import (
	"testing"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/cli"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// deploy leaves the program one table, users, with the given options.
func (p *program) deploy(schema string, opts land.Options) {
	opts.Schema, opts.Mode = must(typemap.ParseSchema(schema)), merge.Upsert{Key: []string{"id"}}
	table := must(land.NewTable[typemap.Row](p.wh, "users", opts))
	p.opts.Tables = []cli.Entry{cli.Table[typemap.Row]{Table: table, Extract: p.extract}}
}

func TestRedefineAcceptsANewCursor(t *testing.T) {
	p := start(t, "1", "2")
	p.do("run users", cli.ExitOK)
	p.deploy("id:int64,seq:int64", land.Options{Cursor: watermark.Cursor{Column: "seq"}, Contract: typemap.Contract{AddColumns: true}})
	p.do("status", cli.ExitAttention, `users +changed`)
	p.do("status -json", cli.ExitAttention, `"changed":true`)
	p.do("run users", cli.ExitFailed, "Cursor", "(?i)redefine")

	p.do("redefine users", cli.ExitUnconfirmed, "would move the watermark from int:2 to none", "-yes")
	p.do("redefine users -json", cli.ExitUnconfirmed, `"applied":false`)
	p.do("redefine users -watermark soon -yes", cli.ExitUsage, "is no mark")
	p.do("redefine", cli.ExitUsage, "TABLE")
	p.do("status", cli.ExitAttention, `users +changed`)

	p.do("redefine users -watermark 7 -yes", cli.ExitOK, "moved the watermark from int:2 to int:7")
	p.do("status", cli.ExitAttention, `users +failed .* int:7`) // until a load succeeds
	p.do("history users", cli.ExitOK, `redefine .* int:7`)
	p.do("help", cli.ExitOK, "redefine TABLE")
}

func TestRedefineMovesTheBookkeeping(t *testing.T) {
	p := start(t, "1", "2")
	p.deploy("id:int64", land.Options{Bookkeeping: "books"})
	p.do("run -id a", cli.ExitOK, `users +done +2 +2 `)
	p.deploy("id:int64", land.Options{Bookkeeping: "ledgers"})
	p.do("status", cli.ExitAttention, `users +changed`)
	p.do("run -id a", cli.ExitFailed, "Bookkeeping")
	p.do("redefine users -from-bookkeeping books -yes", cli.ExitOK)
	p.do("run -id a", cli.ExitOK, `users +already done`)
}

func TestStatusShowsAWatermarkInTheFuture(t *testing.T) {
	p := start(t, time.Now().AddDate(1, 0, 0).Format(time.RFC3339))
	p.deploy("id:timestamp", land.Options{Cursor: watermark.Cursor{Column: "id"}})
	p.do("run", cli.ExitOK, "future")
	p.do("status", cli.ExitOK, `users +ok`)
	p.do("watermark set users 2206-01-01 -yes", cli.ExitOK)
	p.do("status", cli.ExitAttention, `users +future`)
	p.do("watermark set users 2020-01-01 -yes", cli.ExitOK)
	p.do("status", cli.ExitOK, `users +ok`)
}
