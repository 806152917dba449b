package land

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

const (
	rejectFormat = 1
	// maxRejectText is what the reject table keeps of one source row or message.
	maxRejectText    = 1 << 20
	rejectsInAResult = 100
)

// RejectBudget is how many bad rows a load may set aside. Within it, they go to
// the table <target>__rejects in the load's own commit. Over it, nothing commits.
// The zero budget allows none; if both limits are set, both hold.
type RejectBudget struct {
	Rows int64
	// Fraction is a share of the rows read, from 0 to 1.
	Fraction float64
}

func (b RejectBudget) validate() error {
	if b.Rows < 0 || !(0 <= b.Fraction && b.Fraction <= 1) {
		return errors.New("rejects: Rows cannot be negative, and Fraction runs from 0 to 1")
	}
	return nil
}

// reject takes a copy, so that a source can yield one error for many rows.
func (in *intake) reject(bad typemap.RowError, row typemap.Row) error {
	if bad.Row == 0 {
		bad.Row = in.read
	}
	if len(row) > 0 {
		bad.Values = append(typemap.Row(nil), row...)
	}
	if bad.Source == "" {
		bad.Source = spell(in.opts.Schema, bad.Values)
	}
	if in.opts.Redact != nil {
		in.opts.Redact(&bad)
	}
	budget := in.opts.Rejects
	if budget == (RejectBudget{}) {
		return &bad
	}
	if in.rejected++; len(in.firstRejects) < rejectsInAResult {
		in.firstRejects = append(in.firstRejects, &bad)
	}
	if budget.Rows > 0 && in.rejected > budget.Rows {
		return fmt.Errorf("%w: more than %d; the last is %w", ErrTooManyRejects, budget.Rows, &bad)
	}
	return in.sink.writeReject(&bad, in.upkeep.KeyText(bad.Values))
}

func (in *intake) checkRejectedShare() error {
	if limit := in.opts.Rejects.Fraction; limit > 0 && in.rejected > 0 && float64(in.rejected)/float64(in.read) > limit {
		return fmt.Errorf("%w: %d of %d is over the fraction %g; the first is %w", ErrTooManyRejects, in.rejected, in.read, limit, in.firstRejects[0])
	}
	return nil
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

func (s storeSink) writeReject(bad *typemap.RowError, key typemap.Value) (err error) {
	if s.rejects.writer == nil {
		journal := s.upkeep.Rejects()
		if s.rejects.writer, err = s.newWriter(s.ctx, journal.Name, journal.Schema); err != nil {
			return err
		}
	}
	var line typemap.Value
	if bad.Line > 0 {
		line = typemap.Int64Value(bad.Line)
	}
	return s.rejects.writer.Write(typemap.Row{
		typemap.TimestampValue(s.started), typemap.Int64Value(rejectFormat), storable(s.tag.Pipeline), storable(s.tag.LoadID),
		typemap.Int64Value(s.intake.read), storable(bad.File), line, storable(bad.Column), storable(string(bad.Code)),
		storable(fmt.Sprint(bad.Err)), storable(bad.Source), storable(key.Text()),
	})
}

// adoptRejects finds the bad rows that were staged with a manifest.
func (a *attempt) adoptRejects(ctx context.Context, m *stage.Manifest) (err error) {
	if a.notes.Rejected == 0 {
		return nil
	}
	a.rejects.manifest, err = m.Sibling(ctx, a.session.Store(), a.layout.Rejects.String())
	if err == nil && a.rejects.manifest.Rows != a.notes.Rejected {
		err = fmt.Errorf("%w: %d bad rows were staged, and their manifest has %d", stage.ErrCorrupt, a.notes.Rejected, a.rejects.manifest.Rows)
	}
	return err
}
