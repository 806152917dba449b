package handover

import (
	"errors"
	"slices"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/record"
)

// Origin is what a load needs of a record's origin.
type Origin interface {
	// Decoder returns what reads its records into a table's columns, or why they cannot go there.
	Decoder(Table) (Decoder, error)
	// File is comparable. It is the same for a file's records and for those to which a loop has added a field.
	File() any
}

// Decoder reads the records of one origin.
type Decoder interface {
	// Decode returns a block with the record's row, good or bad, which lasts until the next call. An error is fatal.
	Decode(*record.Record) (*block.Block, error)
	// Lacking returns the columns that no record had a field for.
	Lacking() []int
}

// Decoders reads records of any origin into one table's columns.
type Decoders struct {
	Table    Table
	byOrigin map[Origin]Decoder
	// These are made when first needed. The second reads records that have fields for which the table has no column.
	ofBadRows, ofWiderBadRows *Decoders
}

// Decode is as in [Decoder].
func (d *Decoders) Decode(r *record.Record) (*block.Block, error) {
	decoder, err := d.decoderOf(r)
	if err != nil {
		return nil, err
	}
	if r, err = d.Table.Respelled(r); err != nil {
		return nil, err
	}
	b, err := decoder.Decode(r)
	if err == nil {
		d.Table.noteUnplaced(b)
	}
	return b, err
}

func (d *Decoders) decoderOf(r *record.Record) (Decoder, error) {
	origin, ok := r.Origin.(Origin)
	if !ok {
		return nil, errors.New("this record cannot be read into a table")
	}
	if decoder, ok := d.byOrigin[origin]; ok {
		return decoder, nil
	}
	decoder, err := origin.Decoder(d.Table)
	if err != nil {
		return nil, err
	}
	const mostOrigins = 64 // a stream may read files without end
	if len(d.byOrigin) == mostOrigins {
		d.Flush()
	}
	if d.byOrigin == nil {
		d.byOrigin = map[Origin]Decoder{}
	}
	d.byOrigin[origin] = decoder
	return decoder, nil
}

// Flush reports the columns that each file so far has lacked in all its records, and its blank lines, and forgets those files.
func (d *Decoders) Flush() {
	byFile := map[any][]int{}
	for origin, decoder := range d.byOrigin {
		if csv, ok := origin.(interface{ TakeBlank() int64 }); ok && d.Table.Blank != nil {
			d.Table.ReportBlank(csv.TakeBlank())
		}
		lacking := decoder.Lacking()
		if others, ok := byFile[origin.File()]; ok {
			lacking = slices.DeleteFunc(lacking, func(i int) bool { return !slices.Contains(others, i) })
		}
		byFile[origin.File()] = lacking
	}
	for _, lacking := range byFile {
		d.Table.ReportLacking(d.Table.Schema, lacking)
	}
	clear(d.byOrigin)
}
