package pipeline

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/data/nested"
	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/engine/intake"
	"github.com/landfall/landfall/internal/engine/load"
	"github.com/landfall/landfall/internal/engine/loadctx"
	"github.com/landfall/landfall/internal/engine/rowfeed"
	"github.com/landfall/landfall/internal/engine/target"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Input is where one table's rows go into a load. An error ends the load, and waits in [Load.Err].
type Input[T any] struct {
	load  *Load
	table int
	// reader is nil if the load has never taken rows.
	reader rowfeed.Reader[T]
	// started is true once a row or a signal has come.
	started bool
}

// InputOf returns the input of one of a load's tables. For any other table the load fails. The encoder is nil if no column is declared.
func InputOf[T any](l *Load, table *Table, encoder *typemap.Encoder[T]) *Input[T] {
	in := &Input[T]{load: l, table: l.all.Index(table)}
	if in.table < 0 {
		in.table = 0
		l.Fail(fmt.Errorf("the table %s was not given to Begin, or had another feed or scope there", table.Name()))
	}
	if !l.TakesRows() {
		return in
	}
	defer l.lock()()
	if t := l.stager.tables[in.table]; t.columns != nil {
		surveyor := rowfeed.Surveyor[T]{Batch: t.currentSurvey, Sharing: l.sharing(in.table), Blank: t.countBlank}
		surveyor.Format2 = tabledef.HasFormat2Rows(t.job.Head.Hashes)
		if l.stager.cutsBetweenRows() && t.followsColumn() {
			surveyor.BeforeRecord = func(next *record.Record) error { return l.beforeRecord(t, next) }
		}
		in.reader = surveyor
		return in
	}
	config := l.feedConfig(in.table)
	config.Sharing = l.sharing(in.table)
	feeder := rowfeed.NewFeeder(config, encoder)
	in.reader = feeder
	l.stager.tables[in.table].replaceFlush(feeder.Flush)
	return in
}

// replaceFlush warns of the columns that the rows pushed to the table's last input have lacked. The next may be nil.
func (t *tableStager) replaceFlush(next func()) {
	if t.flush != nil {
		t.flush()
	}
	t.flush = next
}

// flush ends the sources of the rows that were pushed.
func (s *stager) flush() {
	for _, t := range s.tables {
		t.replaceFlush(nil)
	}
}

// Read takes all that a source gives from where the job starts.
func (in *Input[T]) Read(source Source[T]) {
	l := in.load
	if !l.TakesRows() {
		return
	}
	// A source that queries a warehouse tags its statements with the load, and adds their cost to its record.
	d := l.all[in.table]
	in.AddAll(source(loadctx.With(l.sourceContext(), d.Conn.Tag, d.Conn.Log, d.Table.Columns.Rules), in.askForJob()))
}

func (in *Input[T]) askForJob() Job {
	defer in.load.lock()()
	t := in.load.stager.tables[in.table]
	t.askedSince = true
	return t.job
}

// Since returns where the source should start.
func (in *Input[T]) Since() watermark.Mark {
	if in.load.stager == nil {
		return in.load.all[in.table].startOfRead()
	}
	return in.askForJob().Since
}

// Add takes one row.
func (in *Input[T]) Add(row T) {
	if in.open() {
		in.check(in.reader.Add(row))
	}
}

// AddAll takes all that an iterator gives. If the load takes no rows, it reads none.
func (in *Input[T]) AddAll(rows iter.Seq2[T, error]) {
	if in.open() {
		in.check(in.reader.ReadAll(in.load.sourceContext(), rows))
	}
}

// Signal takes a [watermark.Reached] or a [watermark.Moved].
func (in *Input[T]) Signal(signal error) {
	if in.open() {
		in.check(in.reader.Signal(signal))
	}
}

func (in *Input[T]) open() bool {
	if !in.started && in.load.TakesRows() {
		in.started = true
		in.check(in.checkStart())
	}
	return in.load.TakesRows()
}

// checkStart refuses rows whose source has not asked where to start, if an earlier try makes that matter.
func (in *Input[T]) checkStart() error {
	defer in.load.lock()()
	s := in.load.stager
	if t := s.tables[in.table]; !t.askedSince && !t.job.Opts.Columnless {
		if err := t.job.checkRestart(); err != nil {
			return err
		}
	}
	return s.checkOwnStart(in.table)
}

func (in *Input[T]) check(err error) {
	if err != nil {
		in.load.stopReading(in.load.all[in.table].Conn.Blame(err))
	}
}

// Err returns the load's error so far, or after its end [ErrEnded].
func (in *Input[T]) Err() error {
	if in.load.Ended() {
		return in.Refusal(ErrEnded)
	}
	return in.load.Err()
}

// Refusal returns an error as the table's. The load goes on.
func (in *Input[T]) Refusal(err error) error {
	d := in.load.all[in.table]
	if in.load.streaming() { // a commit may be changing the phase
		return d.Table.NewError(Failure{Table: d.Conn.Tag.Table, LoadID: d.Conn.Tag.LoadID, Phase: call.PhaseStage, Err: err})
	}
	return d.Wrap(err)
}

// sharing returns what stands between a table's source and its stager: a stream's lock, and the checkpoints of a set.
func (l *Load) sharing(table int) (sharing rowfeed.Sharing) {
	between := func(take func() error) error { return l.passBetweenCuts(table, take) }
	switch {
	case l.stream != nil && l.stager.cutsBetweenRows():
		sharing.Guard = func(take func() error) error { return l.passToStream(func() error { return between(take) }) }
	case l.stream != nil:
		sharing.Guard = l.passToStream
	case l.stager.cutsBetweenRows():
		sharing.Guard = between
	}
	if l.stream != nil {
		sharing.Stream = true
		sharing.SourceFailed = func() { l.stream.sourceFailed = true }
	}
	return sharing
}

// feedConfig says how rows reach a table's intake.
func (l *Load) feedConfig(table int) rowfeed.Config {
	t := l.stager.tables[table]
	config := rowfeed.Config{Context: l.ctx, Intake: t.intake, Taker: taker{l, t, table}, Lacks: t.warnOfLacking}
	if len(l.all[table].Table.Columns.Rules.Secrets()) > 0 {
		config.LastRow = &t.lastRow
	}
	config.Blank = t.countBlank
	if l.pairing != nil {
		config.CheckRow = func(plan *rules.Plan, row typemap.Row) error { return l.pairing.take(t.job, plan, row) }
	}
	return config
}

func (t *tableStager) countBlank(lines int64) { t.blankLines.Add(lines) }

// taker passes single rows and signals to an intake, and makes a checkpoint wherever that ends a part.
type taker struct {
	load *Load
	*tableStager
	table int
}

func (t taker) alone() bool { return len(t.load.all) == 1 }

func (t taker) Add(row typemap.Row, rowErr error) error {
	var err error
	switch {
	case !t.intake.EndsBefore(row, rowErr):
	case t.alone():
		err = t.load.checkpoint()
	default:
		err = t.load.cursorGrows(t.tableStager)
	}
	if err != nil {
		return err
	}
	return t.intake.Add(row, rowErr)
}

func (t taker) Reached(mark watermark.Mark) error { return t.afterSignal(t.reach(mark)) }

func (t taker) Moved(moved watermark.Moved) error { return t.afterSignal(t.move(moved)) }

func (t taker) afterSignal(err error) error {
	if err != nil || !t.alone() || !t.intake.EndsAtMark() {
		return err
	}
	return t.load.checkpoint()
}

func (t taker) Progress() { t.load.reportProgress(t.table, call.PhaseStage) }

// knownRejects reads the bad rows that a table has stored.
func (l *Load) knownRejects(table int) (*intake.KnownRejects, error) {
	if err := l.awaitCommit(); err != nil {
		return nil, err
	}
	return load.KnownRejects(l.ctx, l.all[table].Target)
}

// warnOfLacking is told of the incoming columns that a source has no field for. An upsert then clears what they held.
func (t *tableStager) warnOfLacking(positions []int) {
	opts := t.job.Opts
	for _, i := range positions {
		if i >= len(opts.Rules.In) || opts.Shape.Mode != "upsert" {
			return
		}
		name := opts.Rules.Name(opts.Rules.In[i].Name)
		lower, stored := strings.ToLower(name), opts.Spec.Schema.Index(name)
		if stored < 0 || lower == opts.Shape.SoftDelete || opts.Shape.Update != nil && !slices.Contains(opts.Shape.Update, lower) {
			continue
		}
		if target.HasColumn(t.described, nested.Flatten(opts.Spec.Schema[stored : stored+1])[0].Name) {
			t.warn(fmt.Sprintf("the source lacks the column %q, so it is NULL in each row that this load updates", name))
		}
	}
}
