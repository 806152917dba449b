package land

import (
	"errors"
	"iter"

	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

const progressEvery = 8192

// intake takes a batch's rows: it shapes, writes and counts each, and follows the cursor.
type intake struct {
	stager   *merge.Stager
	write    func(typemap.Row) error
	progress func()
	cursor   int // the column's position, or -1
	shaped   typemap.Row

	read int64
	// highest comes from the cursor column. Reported comes from the source itself,
	// and is preferred.
	highest, reported watermark.Mark
}

func (t *target) newIntake(write func(typemap.Row) error, progress func()) *intake {
	return &intake{stager: t.sql.NewStager(), write: write, progress: progress, cursor: t.opts.Schema.Index(t.opts.Cursor.Column)}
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
		in.reach(reached.Mark)
		return nil
	}
	if _, bad := errors.AsType[*typemap.RowError](err); bad {
		return in.add(nil, err)
	}
	return err
}

func (in *intake) reach(mark watermark.Mark) { in.reported = in.reported.Advance(mark) }

// add takes the next row, or the error that stands for it.
func (in *intake) add(row typemap.Row, err error) error {
	in.read++
	if err == nil {
		err = in.accept(row)
	}
	if err != nil {
		if bad, ok := errors.AsType[*typemap.RowError](err); ok && bad.Row == 0 {
			bad.Row = in.read
		}
		return err
	}
	if in.read%progressEvery == 0 {
		in.progress()
	}
	return nil
}

func (in *intake) accept(row typemap.Row) (err error) {
	if in.shaped, err = in.stager.Shape(append(in.shaped[:0], row...), in.read); err != nil {
		return err
	}
	if err := in.write(in.shaped); err != nil {
		return err
	}
	if in.cursor >= 0 {
		in.highest = in.highest.Advance(watermark.Of(in.shaped[in.cursor]))
	}
	return in.stager.Count(in.shaped)
}
