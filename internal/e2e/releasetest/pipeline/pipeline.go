package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/land/cli"
	"github.com/landfall/landfall/land/duckdb"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Serve holds the database open, and answers requests until its input ends.
func Serve(ctx context.Context, path string, in io.Reader, out io.Writer) (err error) {
	wh, err := duckdb.Open(ctx, path, nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, wh.Close()) }()
	for requests := json.NewDecoder(in); requests.More(); {
		var r Request
		if err := requests.Decode(&r); err != nil {
			return err
		}
		reply := Reply{Outcome: "done"}
		if err := r.answer(ctx, wh, &reply); err != nil {
			reply.Outcome, reply.Error = "failed", err.Error()
		}
		if err := json.NewEncoder(out).Encode(reply); err != nil {
			return err
		}
	}
	return nil
}

func (r Request) answer(ctx context.Context, wh *duckdb.Warehouse, reply *Reply) (err error) {
	switch r.Call {
	case SQL:
		reply.Output, err = query(ctx, wh.DB(), strings.Join(r.Args, " "))
		return err
	case Dump:
		reply.Output, err = dump(ctx, wh.DB())
		return err
	}
	table, err := r.Table.open(clocked{wh, r.Now})
	if err != nil {
		return err
	}
	if r.Call == Command {
		reply.Output, err = command(ctx, table, r.Args)
		return err
	}
	result, err := r.load(ctx, table, r.source(&reply.Since))
	reply.Outcome, reply.Counts, reply.Watermark = string(result.Outcome), result.Counts, result.Watermark.String()
	return errors.Join(err, result.Cleanup)
}

func (r Request) load(ctx context.Context, table *land.Table[typemap.Row], source land.Extract[typemap.Row]) (land.Result, error) {
	opts := &land.LoadOptions{LoadID: r.LoadID}
	switch r.Call {
	case Sync:
		return table.Sync(ctx, source, opts)
	case Stage:
		return table.Stage(ctx, source, opts)
	case LoadStaged:
		return table.LoadStaged(ctx, r.LoadID)
	case Seed:
		// The mark shows which call asked for it.
		handOver := func(context.Context) (watermark.Mark, error) { return watermark.Int(int64(len(r.Rows))), nil }
		return table.Seed(ctx, land.SeedSource[typemap.Row]{Ranges: source, HandOver: handOver})
	default:
		return land.Result{}, fmt.Errorf("there is no call %q", r.Call)
	}
}

func command(ctx context.Context, table *land.Table[typemap.Row], args []string) ([]string, error) {
	var stdout, stderr strings.Builder
	code := cli.Run(ctx, args, cli.Options{Name: "pipeline", Tables: []cli.Entry{cli.Table[typemap.Row]{Table: table}}, Stdout: &stdout, Stderr: &stderr})
	if code != cli.ExitOK {
		return nil, fmt.Errorf("exit code %d: %s%s", code, &stdout, &stderr)
	}
	return strings.Split(strings.TrimSpace(stdout.String()), "\n"), nil
}

func (t Table) open(wh land.Warehouse) (*land.Table[typemap.Row], error) {
	schema, err := typemap.ParseSchema(t.Schema)
	if err != nil {
		return nil, err
	}
	opts := land.Options{
		Schema: schema, Cursor: watermark.Cursor{Column: t.Cursor}, Bookkeeping: t.Bookkeeping, Checkpoint: land.Checkpoint{Rows: t.CheckpointRows},
		Contract: typemap.Contract{AddColumns: true}, Rejects: land.RejectBudget{Rows: 5},
		Freshness: 100_000 * time.Hour, // without one, status cannot vouch for these loads
		Mode: map[string]merge.Mode{
			"append":    merge.Append{Key: t.Key},
			"raw":       merge.Raw{},
			"upsert":    merge.Upsert{Key: t.Key, Version: t.Version, HardDelete: t.HardDelete, SoftDelete: t.SoftDelete},
			"history":   merge.History{Key: t.Key, Version: strings.Join(t.Version, ","), Deleted: t.HardDelete},
			"replace":   merge.Replace{},
			"overwrite": merge.Overwrite{},
		}[t.Mode],
	}
	if t.Mode != "raw" {
		opts.Partition = merge.ByDay("day")
	}
	return land.NewTable[typemap.Row](wh, "t", opts)
}

// Incremental reports whether loads keep the rows that they do not bring.
func (t Table) Incremental() bool { return t.Mode != "replace" && t.Mode != "overwrite" }

// clocked takes its time from the request, so that two runs store the same times and IDs.
type clocked struct {
	*duckdb.Warehouse
	now time.Time
}

func (c clocked) Now() time.Time { return c.now }

func (c clocked) NewLoadID() string { return c.now.Format("20060102T150405") }
