// Package cli is an operator's command line, for a team to mount in its own program
// over its own tables:
//
//	os.Exit(cli.Run(ctx, os.Args[1:], cli.Options{Name: "shop", Tables: []cli.Entry{
//		cli.Table[Order]{Table: orders, Extract: api.Orders},
//	}}))
//
// Run it with "help" for the commands. One that destroys something shows what it would
// do, and does it only with -yes. With -json, each prints one JSON document.
package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/message/termtext"
	"github.com/landfall/landfall/internal/message/wayout"
	"github.com/landfall/landfall/land/runner"
)

// The exit codes of [Run].
const (
	ExitOK     = 0
	ExitFailed = 1
	ExitUsage  = 2
	// ExitAttention means that status or preflight found a problem.
	ExitAttention = 3
	// ExitUnconfirmed means that nothing was done, for want of -yes.
	ExitUnconfirmed = 4
)

// Options describes the program. Name and Tables are required.
type Options struct {
	// Name is the program's, and starts the load IDs of its runs.
	Name   string
	Tables []Entry
	// Steps run with the tables when "run" names none, under the Runner options.
	Steps  []runner.Step
	Runner runner.Options
	// Stdout and Stderr default to the process's own.
	Stdout, Stderr io.Writer
}

// command is one line of the help. Its function declares its flags, and then calls parse.
type command struct {
	name, arguments, summary string
	run                      func(*call) error
}

func commands() []command {
	return []command{
		{"run", "[TABLE...]", "sync tables, or backfill, repair or snapshot one", (*call).run},
		{"shard split", "TABLE", "plan one load in shards, for many workers", (*call).split},
		{"shard stage", "TABLE", "read one shard into the store", (*call).stageShard},
		{"shard commit", "TABLE", "land all the shards, in one transaction", (*call).commitShards},
		{"plan", "TABLE", "extract, and show the counts, cost and SQL of the load", (*call).plan},
		{"preflight", "[TABLE...]", "look for what would trouble loads", (*call).preflight},
		{"adopt", "TABLE", "take over an existing or restored table", (*call).adopt},
		{"redefine", "TABLE", "accept a changed cursor, key, version or place of bookkeeping", (*call).redefine},
		{"status", "[TABLE...]", "show the last load, failure and watermark of each table and feed", (*call).status},
		{"history", "TABLE", "list the ledger's last entries", (*call).history},
		{"watermark get", "TABLE", "print the watermark", (*call).getWatermark},
		{"watermark set", "TABLE MARK", "move it: to a time, a date, an integer, token:TEXT or none", (*call).setWatermark},
		{"marks", "TABLE", "list the named marks, such as a consumer's offsets", (*call).listMarks},
		{"rejects export", "TABLE", "print the bad rows that are not yet corrected, as CSV", (*call).exportRejects},
		{"rejects land", "TABLE FILE", "land the rows of an export that you have corrected, each once", (*call).landRejects},
		{"undo", "TABLE LOAD_ID", "remove the rows of an append or raw load", (*call).undo},
		{"reset", "TABLE", "forget load IDs, watermark and tombstones", (*call).reset},
		{"erase", "TABLE KEY...", "remove one key, with its history and rejects; or with -by, any column's values", (*call).erase},
		{"rename-column", "TABLE FROM TO", "rename a column, as its source has", (*call).renameColumn},
		{"gc", "[TABLE...]", "remove old bookkeeping and orphaned files", (*call).gc},
	}
}

// call is one use of a command.
type call struct {
	Options
	ctx    context.Context
	tables []table
	flags  *flag.FlagSet
	args   []string
	json   bool
	// anyFeed is true if the command can work on a feed that the program does not mount.
	anyFeed bool
}

// exit is an error with a code of its own.
type exit struct {
	code int
	error
}

func usage(format string, args ...any) error { return exit{ExitUsage, fmt.Errorf(format, args...)} }

// Run runs a command, given without the program's name, and returns its exit code.
func Run(ctx context.Context, args []string, opts Options) int {
	c := &call{Options: opts, ctx: ctx}
	c.Stdout, c.Stderr = cmp.Or[io.Writer](c.Stdout, os.Stdout), cmp.Or[io.Writer](c.Stderr, os.Stderr)
	err := c.mount()
	if err == nil {
		err = c.dispatch(args)
	}
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return ExitOK
	}
	for line := range strings.Lines(wayout.ForOperators(err.Error())) {
		fmt.Fprintf(c.Stderr, "%s: %s\n", c.Name, termtext.Clean(strings.TrimSuffix(line, "\n")))
	}
	if e, ok := errors.AsType[exit](err); ok {
		return e.code
	}
	return ExitFailed
}

func (c *call) dispatch(args []string) error {
	var help [][]string
	for _, cmd := range commands() {
		words := strings.Fields(cmd.name)
		if !slices.Equal(args[:min(len(args), len(words))], words) {
			help = append(help, []string{"  " + cmd.name + " " + cmd.arguments, cmd.summary})
			continue
		}
		c.flags, c.args = flag.NewFlagSet(c.Name+" "+cmd.name+" "+cmd.arguments, flag.ContinueOnError), args[len(words):]
		c.anyFeed = slices.Contains([]string{"status", "history", "watermark get", "watermark set", "marks", "rejects export", "undo", "reset"}, cmd.name)
		c.flags.SetOutput(c.Stderr)
		c.flags.BoolVar(&c.json, "json", false, "print JSON")
		return cmd.run(c)
	}
	text := fmt.Sprintf("Usage: %s COMMAND [flags]\n\n%s\nTables: %s\nA feed is TABLE@FEED. Add -h to a command for its flags.\n", c.Name, termtext.Table(help...), c.tableNames())
	if len(args) > 0 && slices.Contains([]string{"help", "-h", "-help", "--help"}, args[0]) {
		_, err := io.WriteString(c.Stdout, text)
		return err
	}
	fmt.Fprint(c.Stderr, text)
	return usage("give one of these commands")
}

// parse reads flags wherever they stand, up to any "--", and leaves the other arguments.
func (c *call) parse(least, most int) error {
	rest, literal := c.args, []string(nil)
	if i := slices.Index(rest, "--"); i >= 0 {
		rest, literal = rest[:i], rest[i+1:]
	}
	for c.args = nil; len(rest) > 0; {
		if err := c.flags.Parse(rest); err != nil {
			return exit{ExitUsage, err}
		}
		if rest = c.flags.Args(); len(rest) > 0 {
			c.args, rest = append(c.args, rest[0]), rest[1:]
		}
	}
	if c.args = append(c.args, literal...); len(c.args) < least || len(c.args) > most {
		return usage("usage: %s", c.flags.Name())
	}
	return nil
}

func (e exit) Unwrap() error { return e.error }

// show prints a result as JSON or as text.
func show[T any](c *call, result T, text string) error {
	if c.json {
		return json.NewEncoder(c.Stdout).Encode(result)
	}
	_, err := io.WriteString(c.Stdout, text)
	return err
}
