package watermark

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/landfall/landfall/typemap"
)

// Cursor describes an incremental read. The source must return every row at or
// after the mark that it is given: rows that tie with the mark may be new.
type Cursor struct {
	// Column gives each row's position. A timestamp, datetime or date gives time
	// marks and an int64, or a decimal with no places, gives integer marks: the highest becomes the watermark.
	// A string gives tokens: the last row's does. Leave it empty for a source
	// that reports its own position with [Reached].
	Column string
	// Lookback starts each read this long before a time watermark, to catch rows
	// that the source committed late.
	Lookback time.Duration
	// LookbackInt does the same for an integer watermark.
	LookbackInt int64
	// MaxAhead keeps a time watermark near the present. A row that is dated further ahead
	// than this lands, with a warning, and does not move the watermark. The default is a minute,
	// 14 hours more for a date or datetime, and two days for a position that the source reports.
	// Under the default, a source whose times have all been in the future is followed there.
	MaxAhead time.Duration
	// KeepNulls lands rows whose Column is NULL, without moving the watermark. By
	// default they are bad rows. A mode that appends cannot keep them.
	KeepNulls bool
	// Start is where the first run begins. By default it is given the zero Mark.
	Start Mark
}

// Validate reports whether the cursor suits the schema.
func (c Cursor) Validate(schema typemap.Schema) error {
	if c.Lookback < 0 || c.LookbackInt < 0 || c.MaxAhead < 0 {
		return errors.New("cursor: a lookback or MaxAhead cannot be negative")
	}
	if c.Column == "" {
		return nil
	}
	index := schema.Index(c.Column)
	if index < 0 {
		return fmt.Errorf("cursor: the schema has no column %q", c.Column)
	}
	t := schema[index].Type
	switch kind := kindOf(t.Kind); {
	case kind == "" || t.Scale > 0:
		return fmt.Errorf("cursor: column %q is %s; use a timestamp, datetime, date, integer or string", c.Column, t)
	case c.Lookback > 0 && kind != KindTime, c.LookbackInt > 0 && kind != KindInt:
		return fmt.Errorf("cursor: column %q is %s; Lookback is for times and LookbackInt for integers", c.Column, t)
	case c.MaxAhead > 0 && kind != KindTime:
		return fmt.Errorf("cursor: column %q is %s; MaxAhead is for times", c.Column, t)
	case !c.Start.IsZero() && c.Start.kind != kind:
		return fmt.Errorf("cursor: column %q is %s, but Start is %s", c.Column, t, c.Start)
	}
	return nil
}

// Since returns where a read starts, given the stored watermark. A lookback
// never reaches before Start.
func (c Cursor) Since(stored Mark) Mark {
	since := stored
	switch stored.kind {
	case KindTime:
		since = Time(stored.Time().Add(-c.Lookback))
	case KindInt:
		since = Int(max(stored.n, math.MinInt64+c.LookbackInt) - c.LookbackInt)
	}
	if since.Before(c.Start) {
		return c.Start
	}
	return since
}

// Of returns the mark for a value of a cursor column, and the zero Mark for NULL.
func Of(v typemap.Value) Mark {
	switch kindOf(v.Kind()) {
	case KindTime:
		return Time(v.Time())
	case KindInt:
		return ofInteger(v)
	case KindToken:
		return Token(v.Text())
	default:
		return Mark{}
	}
}

// ofInteger never gives a mark above the value, so a row beyond int64 is read again and not skipped.
func ofInteger(v typemap.Value) Mark {
	if v.Kind() == typemap.Int64 {
		return Int(v.Int64())
	}
	switch n := v.Decimal().Floor().BigInt(); {
	case n.IsInt64():
		return Int(n.Int64())
	case n.Sign() > 0:
		return Int(math.MaxInt64)
	}
	return Mark{}
}

func kindOf(kind typemap.Kind) Kind {
	switch kind {
	case typemap.Timestamp, typemap.DateTime, typemap.Date:
		return KindTime
	case typemap.Int64, typemap.Decimal:
		return KindInt
	case typemap.String:
		return KindToken
	default:
		return ""
	}
}

// Reached is yielded by a source, in place of an error and with no row, to say
// that the rows so far bring it to Mark. Like [io/fs.SkipDir] it is a signal
// and not a failure. It moves the watermark even when there are no rows.
type Reached struct {
	Mark Mark
}

func (r Reached) Error() string { return "the source reached " + r.Mark.String() }

// Moved is a signal like [Reached], for a source that has several positions, such as a consumer's
// partitions. It says that all the rows since the last signal take each mark named in To there,
// from where From has it. A mark that From lacks is the zero Mark.
//
// The rows commit only if each of those stored marks is still where From has it.
type Moved struct {
	From map[string]Mark `json:"from,omitzero"`
	To   map[string]Mark `json:"to"`
}

func (m Moved) Error() string { return fmt.Sprintf("the source moved %d marks", len(m.To)) }

// AsOf names the mark in which a source can keep the time up to which the table shows it.
// A table's status and records then have its lag.
const AsOf = "as_of"
