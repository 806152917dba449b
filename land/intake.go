package land

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

const progressEvery = 8192

// sink is where an intake's rows go.
type sink interface {
	write(row typemap.Row) error
	// writeReject takes a bad row that is within the budget, and the key that it had.
	writeReject(bad *typemap.RowError, key typemap.Value) error
	progress()
}

// intake takes a load's rows: it shapes, writes and counts each, and follows the cursor.
type intake struct {
	*target
	sink   sink
	stager *merge.Stager
	cursor int // the column's position, or -1
	shaped typemap.Row
	// checkpoints is nil if the load commits only at its end.
	checkpoints *checkpoints

	read, rejected int64
	firstRejects   []*typemap.RowError
	// highest comes from the cursor column. Reported comes from the source itself,
	// and is preferred.
	highest, reported watermark.Mark
}

func (t *target) newIntake(sink sink) *intake {
	return &intake{target: t, sink: sink, stager: t.sql.NewStager(), cursor: t.opts.Schema.Index(t.opts.Cursor.Column)}
}

func feed[T any](in *intake, encoder *rowEncoder[T], rows iter.Seq2[T, error]) error {
	if rows == nil {
		return errors.New("the iterator is nil")
	}
	for row, err := range rows {
		if err == nil {
			err = in.add(encoder.encode(row))
		} else {
			err = in.signal(err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// signal handles what a source yields in place of a row.
func (in *intake) signal(err error) error {
	// Only a bare Reached is a signal: a wrapped one may be joined with a failure.
	if reached, ok := err.(watermark.Reached); ok { //nolint:errorlint
		return in.reach(reached.Mark)
	}
	if badRow(err) != nil {
		return in.add(nil, err)
	}
	return err
}

// badRow looks through wrappers, but not into joined errors, of which another may be fatal.
func badRow(err error) *typemap.RowError {
	for ; err != nil; err = errors.Unwrap(err) {
		if bad, ok := err.(*typemap.RowError); ok { //nolint:errorlint
			return bad
		}
	}
	return nil
}

func (in *intake) reach(mark watermark.Mark) error {
	if in.checkpoints != nil && mark.Before(in.reported) {
		return fmt.Errorf("%w: it reached %s after %s", ErrUnordered, mark, in.reported)
	}
	in.reported = in.reported.Advance(mark)
	if in.cursor < 0 && (in.checkpoints.due(in.read) || in.splits() && in.stager.Fullness() >= 0.5) {
		return in.checkpoints.commit(in.read)
	}
	return nil
}

func (in *intake) splits() bool { return in.checkpoints != nil && in.checkpoints.byPartitions }

// add takes the next row, or the error that stands for it.
func (in *intake) add(row typemap.Row, err error) error {
	// Near the limit a part ends at any row, if reading the rows again would change nothing.
	if in.splits() && in.stager.Fullness() >= 0.875 && in.layout.Idempotent && !in.layout.Hashed {
		if err := in.checkpoints.commit(in.read); err != nil {
			return err
		}
	}
	in.read++
	if err == nil {
		err = in.accept(row)
	}
	if err != nil {
		if bad := badRow(err); bad != nil {
			return in.reject(*bad, row)
		}
		return err
	}
	if in.read%progressEvery == 0 {
		in.sink.progress()
	}
	return nil
}

func (in *intake) accept(row typemap.Row) (err error) {
	if in.shaped, err = in.stager.Shape(append(in.shaped[:0], row...), in.read); err != nil {
		return err
	}
	if in.cursor < 0 {
		return in.write()
	}
	mark := watermark.Of(in.shaped[in.cursor])
	if in.checkpoints != nil && !mark.IsZero() {
		if err := in.pass(mark); err != nil {
			return err
		}
	}
	if err = in.write(); err == nil {
		in.highest = in.highest.Advance(mark)
	}
	return err
}

func (in *intake) write() error {
	if err := in.sink.write(in.shaped); err != nil {
		return err
	}
	return in.stager.Count(in.shaped)
}

// pass commits a checkpoint before the shaped row, if one is due. It never parts
// good rows that tie at the cursor, as an append counts identical rows by batch.
func (in *intake) pass(mark watermark.Mark) error {
	if mark.Before(in.highest) {
		return fmt.Errorf("%w: row %d is at %s, after one at %s", ErrUnordered, in.read, mark, in.highest)
	}
	if mark == in.highest || in.highest.IsZero() || !in.checkpoints.due(in.read-1) {
		return nil
	}
	if err := in.checkShaped(in.shaped); err != nil {
		return err
	}
	return in.checkpoints.commit(in.read - 1)
}

// checkShaped refuses the rows that a writer would.
func (t *target) checkShaped(row typemap.Row) error {
	for i := range t.stagingSchema {
		if _, err := t.stagingSchema[i].Fit(row[i], t.warehouse.Dialect()); err != nil {
			return err
		}
	}
	return nil
}

// close ends a batch, and returns what its loader must know. The intake can go on with another.
func (in *intake) close() (notes, error) {
	summary, err := in.stager.Summary()
	in.stager = in.sql.NewStager()
	return notes{Watermark: cmp.Or(in.reported, in.highest), Summary: summary, PerLoad: in.spec.PerLoad}, cmp.Or(in.checkRejectedShare(), err)
}
