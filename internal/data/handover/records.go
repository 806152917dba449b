package handover

import (
	"errors"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/record"
)

// Origin is what a load needs of a record's origin.
type Origin interface {
	// Decoder returns what reads its records into a table's columns, or why they cannot go there.
	Decoder(Table) (Decoder, error)
}

// Decoder reads the records of one origin.
type Decoder interface {
	// Decode returns a block with the record's row, good or bad, which lasts until the next call. An error is fatal.
	Decode(*record.Record) (*block.Block, error)
	// ReportLacking tells the table of the columns that no record had a field for.
	ReportLacking()
}

// Decoders reads records of any origin into one table's columns.
type Decoders struct {
	Table    Table
	byOrigin map[any]Decoder
}

// Decode is as in [Decoder].
func (d *Decoders) Decode(r *record.Record) (*block.Block, error) {
	if decoder, ok := d.byOrigin[r.Origin]; ok {
		return decoder.Decode(r)
	}
	origin, ok := r.Origin.(Origin)
	if !ok {
		return nil, errors.New("this record cannot be read into a table")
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
		d.byOrigin = map[any]Decoder{}
	}
	d.byOrigin[r.Origin] = decoder
	return decoder.Decode(r)
}

// Flush reports the columns that the origins so far have lacked, and forgets those origins.
func (d *Decoders) Flush() {
	for _, decoder := range d.byOrigin {
		decoder.ReportLacking()
	}
	clear(d.byOrigin)
}
