package cli_test

import (
	"testing"

	"github.com/landfall/landfall/land/cli"
)

func TestStatusShowsTheLastFailure(t *testing.T) {
	p := start(t, "down")
	p.do("run events -id one", cli.ExitFailed, "repeat it with -id one")
	p.do("status", cli.ExitAttention, `events +failed +never`, `users +unknown`, "events: load shop/events/one failed: .*the source is down")
	p.do("status -json", cli.ExitAttention, `"failed":true`)
	p.ids = []string{"1"}
	p.do("run events -id one", cli.ExitOK)
	p.do("status events", cli.ExitOK, "LAST FAILURE", `events +ok`)
	p.ids = []string{"down"}
	p.do("run users -snapshot -yes", cli.ExitFailed)
	p.do("run events", cli.ExitFailed)
	p.do("status", cli.ExitAttention, `events +failed +20`, `users +failed`)
}

func TestAdviceIsInTheWordsOfTheCommands(t *testing.T) {
	p := start(t, "1", "2")
	p.do("run users", cli.ExitOK)
	p.ids = []string{"1"}
	p.do("run users -snapshot -yes", cli.ExitFailed, "raise -max-share")
	p.do("status users", cli.ExitAttention, "raise -max-share")
	p.do("watermark set users 2026-01-01 -yes", cli.ExitFailed, `does not suit the cursor column "id", which is int64`)
	must(p.wh.DB().Exec("ALTER TABLE users ADD extra INT"))
	p.do("run users", cli.ExitFailed, `Contract.OtherColumns to leave it alone\)\n$`)
}
