package call

import (
	"time"

	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// These are the defaults of Cursor.MaxAhead.
const (
	clockSkew = time.Minute
	// furthestZone is for a date or a datetime, which may be in any time zone.
	furthestZone = 14 * time.Hour
	// reportedAhead is for a source's own position, which may be the end of its local day.
	reportedAhead = 48 * time.Hour
	// maxLeapYears is how far a source whose times all lie ahead may move at once.
	maxLeapYears = 10
)

// Horizon returns the latest value of the cursor column that can be put down to clocks and time zones.
func (o *Options) Horizon(now time.Time) time.Time {
	switch {
	case o.Cursor.MaxAhead > 0:
		return now.Add(o.Cursor.MaxAhead)
	case o.cursorHasNoZone():
		return now.Add(furthestZone + clockSkew)
	}
	return now.Add(clockSkew)
}

func (o *Options) cursorHasNoZone() bool {
	kind := o.CursorKind()
	return kind == typemap.Date || kind == typemap.DateTime
}

// InFuture reports whether a watermark is so far ahead that an operator should know.
func (o *Options) InFuture(mark watermark.Mark, now time.Time) bool {
	allowance := time.Hour
	if o.cursorHasNoZone() {
		allowance = 24 * time.Hour
	}
	return mark.Time().After(now.Add(max(allowance, o.Cursor.MaxAhead)))
}

// MayRunAhead reports whether nothing has shown yet that a source's times are those of the present.
func (o *Options) MayRunAhead(stored watermark.Mark, now time.Time) bool {
	return o.Cursor.MaxAhead == 0 && (stored.IsZero() || o.InFuture(stored, now))
}

// IsLeap reports whether a time is too far after another to be the next of one source.
func IsLeap(from, to time.Time) bool { return to.After(from.AddDate(maxLeapYears, 0, 0)) }

// BelievesReport reports whether a source can have come to a position that it reports, from its previous one.
func (o *Options) BelievesReport(mark, previous watermark.Mark, now time.Time) bool {
	switch {
	case o.Cursor.MaxAhead > 0:
		return !mark.Time().After(o.Horizon(now))
	case !mark.Time().After(now.Add(reportedAhead)):
		return true
	case previous.IsZero():
		return !IsLeap(now, mark.Time())
	}
	return o.MayRunAhead(previous, now) && !IsLeap(previous.Time(), mark.Time())
}

// BelievesHandOver is [Options.BelievesReport] for the watermark that a seed or a split leaves, which is often one row's cursor.
func (o *Options) BelievesHandOver(mark, stored watermark.Mark, now time.Time) bool {
	if o.Cursor.Column != "" {
		return !mark.Time().After(o.Horizon(now))
	}
	return o.BelievesReport(mark, stored, now)
}
