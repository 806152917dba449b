package life

import (
	"fmt"
	"strconv"
	"time"

	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// definition is the options that the ledger records. The key is "id" or "code", which both
// identify a row. The version and the cursor are "v", "seq" or "at", which all follow its tick.
// So the library must tell them apart, while the model's rows stay the same.
type definition struct {
	mode                              mode
	key, version, cursor, bookkeeping string
}

// columns says which changes of schema have been made.
type columns struct {
	// added is true with the column "extra", and widened with more digits in "amount".
	added, widened bool
}

func (c columns) with(other columns) columns {
	return columns{added: c.added || other.added, widened: c.widened || other.widened}
}

// options are those of one process.
type options struct {
	definition
	columns
	partitioned bool
	// lookback is in ticks.
	lookback    int64
	budget      land.RejectBudget
	checkpoints bool
	// failingCheck adds a check that no batch passes.
	failingCheck bool
}

func (o options) String() string {
	return fmt.Sprintf("%v %+v partitioned:%t budget:%v checkpoints:%t", o.definition, o.columns, o.partitioned, o.budget, o.checkpoints)
}

func (l *life) firstOptions() options {
	k := l.kind
	o := options{definition: definition{mode: k.mode}}
	o.partitioned = k.mode == overwriteMode || k.mode != rawMode && l.oneIn(2)
	o.budget = pick(l.random, land.RejectBudget{Rows: 2}, land.RejectBudget{Rows: 4}, land.RejectBudget{Fraction: 0.27})
	if k.keyed {
		o.key = "id"
	}
	if k.versioned {
		o.version = pick(l.random, "v", "at")
	}
	if k.cursor {
		o.cursor = pick(l.random, "v", "seq", "at")
	}
	if k.hasIdentity() {
		o.lookback = maxLateness
	}
	if l.oneIn(5) {
		o.bookkeeping = l.OtherSchema
	}
	return o
}

// replacing returns the options of a Replace into the same table.
func (o options) replacing() options {
	o.definition, o.lookback = definition{mode: replaceMode, bookkeeping: o.bookkeeping}, 0
	return o
}

func (k kind) landOptions(o options) land.Options {
	opts := land.Options{
		Schema: k.schema(o), Mode: k.landMode(o), Bookkeeping: o.bookkeeping, Rejects: o.budget,
		Cursor:   watermark.Cursor{Column: o.cursor},
		Contract: typemap.Contract{AddColumns: true, Widen: true},
		Retry:    land.Retry{Tries: 30, FirstWait: time.Microsecond, MaxWait: time.Millisecond},
	}
	if o.cursor == "at" {
		opts.Cursor.Lookback = time.Duration(o.lookback) * time.Minute
	} else {
		opts.Cursor.LookbackInt = o.lookback
	}
	if o.partitioned {
		opts.Partition = merge.ByDay("day")
	}
	switch {
	case o.checkpoints && k.feeds: // a feed has fewer turns, and so more rows in each
		opts.Checkpoint.Rows = 5
	case o.checkpoints:
		opts.Checkpoint.Rows = 3
	}
	if o.failingCheck {
		opts.Checks = []merge.Check{merge.MinRows(1000)}
	}
	return opts
}

func (k kind) landMode(o options) merge.Mode {
	var hard, soft string
	switch k.deletes {
	case hardDeletes:
		hard = "gone"
	case softDeletes:
		soft = "gone"
	}
	switch o.mode {
	case appendMode:
		return merge.Append{Key: k.keyColumns(o.key)}
	case rawMode:
		return merge.Raw{}
	case upsertMode:
		return merge.Upsert{Key: k.keyColumns(o.key), Version: listOf(o.version), HardDelete: hard, SoftDelete: soft}
	case historyMode:
		return merge.History{Key: k.keyColumns(o.key), Version: o.version, Deleted: hard}
	case replaceMode:
		return merge.Replace{AllowEmpty: true}
	}
	return merge.Overwrite{}
}

// keyColumns adds the column of the feeds' scopes, which must be in the key.
func (k kind) keyColumns(key string) []string {
	if k.feeds && key != "" {
		return []string{"region", key}
	}
	return listOf(key)
}

func listOf(name string) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}

const narrowDigits, wideDigits = 9, 12

func (k kind) schema(o options) typemap.Schema {
	column := func(name string, of typemap.Kind) typemap.Column {
		return typemap.Column{Name: name, Type: typemap.Type{Kind: of}}
	}
	note, amount := column("note", typemap.String), column("amount", typemap.Decimal)
	amount.Type.Precision, amount.Type.Scale = narrowDigits, 2
	if o.widened {
		amount.Type.Precision = wideDigits
	}
	note.Partial = k.partial && o.mode == upsertMode
	amount.Partial = note.Partial
	schema := typemap.Schema{
		column("id", typemap.Int64), column("code", typemap.Int64), column("v", typemap.Int64), column("seq", typemap.Int64),
		column("at", typemap.Timestamp), column("day", typemap.Date), note, amount,
	}
	if k.feeds {
		schema = append(schema, column("region", typemap.String))
	}
	for _, c := range k.nestedColumns() {
		c.Partial = note.Partial
		schema = append(schema, c)
	}
	if k.deletes == softDeletes || k.deletes == hardDeletes && o.mode != replaceMode {
		schema = append(schema, column("gone", typemap.Bool))
	}
	if o.added {
		schema = append(schema, column("extra", typemap.Int64))
	}
	return schema
}

// mark returns the watermark for a tick. Tick 0 is the zero mark.
func (d definition) mark(tick int64) watermark.Mark {
	switch {
	case tick == 0:
		return watermark.Mark{}
	case d.cursor != "":
		return watermark.Of(row{tick: tick}.value(d.cursor))
	case d.mode == rawMode:
		return watermark.Token(strconv.FormatInt(tick, 10))
	}
	return watermark.Int(tick)
}

// tick is the inverse of mark. It gives -1 for a mark that no tick has under this cursor.
func (d definition) tick(mark watermark.Mark) int64 {
	for tick := range int64(maxTick) {
		if d.mark(tick) == mark {
			return tick
		}
	}
	return -1
}
