package intake

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/engine/call"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// ErrTooManyRejects is land.ErrTooManyRejects.
var ErrTooManyRejects = errors.New("too many bad rows")

const (
	// maxRejectText is what the reject table keeps of one source row or message.
	maxRejectText    = 1 << 20
	rejectsInAResult = 100
)

// rejects is what an intake knows of its bad rows.
type rejects struct {
	// FirstRejects are the first that were set aside.
	FirstRejects []*typemap.RowError
	// LastContent is that of the latest bad row. KnownContent, unless it is zero, is taken for that of the next.
	LastContent, KnownContent Content
	// bad counts them all, and rejected those that were not stored before.
	bad, rejected int64
	// seenInFormat1 gives the fingerprints that rejects of that format have.
	seen, seenInFormat1 fingerprinter
	known               *KnownRejects
	badKeys             badKeys
}

// reject takes a copy, so that a source can yield one error for many rows.
func (in *Intake) reject(bad typemap.RowError, row typemap.Row) error {
	in.bad++
	if bad.Row == 0 {
		bad.Row = in.Read
	}
	if len(row) > 0 {
		bad.Values = append(typemap.Row(nil), row...)
	}
	in.noteBadKey(bad.Values)
	verdict := in.judgeBad(&bad)
	record, like := in.record(&bad, len(row) > 0)
	in.LastContent = cmp.Or(in.KnownContent, contentOf(like.today))
	if in.isErasedReject(verdict, record) {
		in.part.erased.LeftOut++
		return nil
	}
	record = append(record, in.seen.nextOf(in.LastContent))
	if known, err := in.isKnown(record, in.seenInFormat1.next(like.inFormat1)); known || err != nil {
		in.part.known++
		return err
	}

	budget := in.Opts.Rejects
	if budget == (call.RejectBudget{}) {
		return &bad
	}
	in.rejected++
	in.part.rejected++
	if len(in.FirstRejects) < rejectsInAResult {
		in.FirstRejects = append(in.FirstRejects, abridged(bad))
	}
	// A shard cannot know which of its bad rows are stored already.
	if mayBeKnown := in.Shard != nil && in.Opts.Layout.Idempotent; !mayBeKnown && budget.Rows > 0 && in.Earlier.Rejected+in.rejected > budget.Rows {
		return fmt.Errorf("%w: more than the %d that Options.Rejects allows; the last is %w", ErrTooManyRejects, budget.Rows, &bad)
	}
	return in.part.sink.WriteReject(record)
}

// abridged keeps a result from holding on to huge rows.
func abridged(bad typemap.RowError) *typemap.RowError {
	size := len(bad.Source) // a short value may share its memory
	if size > maxRejectText {
		bad.Source = storable(bad.Source).Text()
	}
	bad.Column = strings.Clone(bad.Column)
	for _, v := range bad.Values {
		size += len(v.Text())
	}
	if size > maxRejectText {
		bad.Values = nil
	}
	return &bad
}

// record redacts a bad row, and returns it as the reject table holds it, less its fingerprint.
// A source that does not give the whole row leaves the value at fault to its message.
func (in *Intake) record(bad *typemap.RowError, wholeRow bool) (typemap.Row, likeness) {
	var spelled string
	lacksValue := bad.Source == "" && !wholeRow
	if bad.Source == "" {
		schema, values := in.allValuesOf(bad)
		bad.Source = spell(schema, values)
		spelled = rules.SpellSet(schema, values) + record.UnplacedOf(bad).Digest
	}
	var cursor watermark.Mark
	incomplete := record.IsIncomplete(bad)
	redacted := in.Opts.Redact != nil
	if redacted {
		cursor = in.cursorOf(bad.Values)
		in.Opts.Redact(bad)
	}
	var line typemap.Value
	if bad.Line > 0 {
		line = typemap.Int64Value(bad.Line)
	}
	keyed := in.Opts.Upkeep.KeyedAs(in.Head.Definition)
	key := keyed.KeyText(bad.Values)
	bad.Key = keyed.KeyInWords(bad.Values)
	record := typemap.Row{
		typemap.TimestampValue(in.Started), typemap.Int64Value(upkeep.RejectFormat), storable(in.Tag.Pipeline), storable(in.Tag.LoadID),
		typemap.Int64Value(in.ordinal(in.Read)), storable(bad.File), line, storable(bad.Column), storable(string(bad.Code)),
		storable(fmt.Sprint(bad.Err)), storable(bad.Source), storable(key.Text()),
	}
	switch {
	case !redacted:
		return record, likenessOf(bad, record, spelled, lacksValue)
	case incomplete:
		return record, likeness{}
	}
	return record, likenessOfRedacted(bad, record, cursor)
}

func (in *Intake) cursorOf(row typemap.Row) watermark.Mark {
	schema := in.Opts.Spec.Schema
	if i := schema.Index(in.Opts.Cursor.Column); 0 <= i && i < len(row) {
		if v, err := schema[i].Fit(row[i], ""); err == nil {
			return watermark.Of(v)
		}
	}
	return watermark.Mark{}
}

func (in *Intake) isKnown(record typemap.Row, inFormat1 typemap.Value) (_ bool, err error) {
	fingerprint := record[len(record)-1]
	// With no key, redacted rows of one cursor are only counted, which is right if the source gives them all again.
	onlyCounted := in.Opts.Redact != nil && record[keyField].IsNull()
	if !in.RereadsRejects || fingerprint.IsNull() || onlyCounted && !in.goesOnFromPosition() {
		return false, nil
	}
	if in.known == nil {
		if in.known, err = in.fetchKnown(); err != nil {
			return false, err
		}
	}
	return in.known.fingerprints[fingerprint.Text()] || !inFormat1.IsNull() && in.known.fingerprints[inFormat1.Text()], nil
}

func (in *Intake) rejectedShare() (rejected, read int64) {
	read = in.Read
	if in.goesOnFromPosition() { // or else the rows of an earlier try are read again
		read += in.Earlier.Read
	}
	return in.Earlier.Rejected + in.rejected, read
}

func (in *Intake) overRejectedShare() bool {
	rejected, read := in.rejectedShare()
	limit := in.Opts.Rejects.Fraction
	return limit > 0 && in.rejected > 0 && float64(rejected)/float64(read) > limit
}

// CheckRejectedShare returns an error while the bad rows are over their fraction.
func (in *Intake) CheckRejectedShare() error {
	if !in.overRejectedShare() {
		return nil
	}
	rejected, read := in.rejectedShare()
	return fmt.Errorf("%w: %d of %d is over the fraction %g that Options.Rejects allows; the first is %w", ErrTooManyRejects, rejected, read, in.Opts.Rejects.Fraction, in.FirstRejects[0])
}

// allValuesOf returns a bad row's values, with those that no column could take.
func (in *Intake) allValuesOf(bad *typemap.RowError) (typemap.Schema, typemap.Row) {
	schema, unplaced := in.Opts.Spec.Schema, record.UnplacedOf(bad).Values
	if unplaced == nil || len(bad.Values) != len(schema) {
		return schema, bad.Values
	}
	schema, values := slices.Clone(schema), slices.Clone(bad.Values)
	for _, name := range slices.Sorted(maps.Keys(unplaced)) {
		switch i, v := schema.Index(name), typemap.StringValue(unplaced[name]); {
		case i < 0:
			schema = append(schema, typemap.Column{Name: name})
			values = append(values, v)
		case !strings.EqualFold(name, bad.Column): // the value at fault is left to the cause
			values[i] = v
		}
	}
	return schema, values
}

// spell writes a row that came with no text of its own as a JSON object of strings.
func spell(schema typemap.Schema, row typemap.Row) string {
	if row == nil {
		return ""
	}
	members := make([]string, min(len(row), len(schema)))
	for i := range members {
		name, _ := json.Marshal(schema[i].Name) // strings cannot fail
		value := []byte("null")
		if !row[i].IsNull() {
			value, _ = json.Marshal(storable(row[i].String()).Text())
		}
		members[i] = string(name) + ":" + string(value)
	}
	return "{" + strings.Join(members, ",") + "}"
}

// storable makes any text fit a string column. Text that is not UTF-8 is kept in
// Go's quotes, and so loses no byte.
func storable(text string) typemap.Value {
	if text == "" {
		return typemap.Value{}
	}
	if !utf8.ValidString(text) {
		text = strconv.Quote(text)
	}
	if len(text) > maxRejectText {
		text = fmt.Sprintf("%s... (%d bytes in all)", strings.ToValidUTF8(text[:maxRejectText], ""), len(text))
	}
	return typemap.StringValue(text)
}
