package land

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/landfall/landfall/internal/ledger/feedid"
	"github.com/landfall/landfall/internal/sql/upkeep"
)

// Reject is a stored bad row.
type Reject struct {
	At       time.Time `json:"rejected_at"`
	LoadID   string    `json:"load_id"`
	Position int64     `json:"position"`
	File     string    `json:"file"`
	Line     int64     `json:"line"`
	Column   string    `json:"column"`
	Code     string    `json:"code"`
	Message  string    `json:"message"`
	// Source is the row's text. If it had none, or the table masks, it is a JSON object of the row's
	// values as strings, with null for any that could not be read, and FromValues is true.
	Source     string `json:"source_row"`
	FromValues bool   `json:"-"`
	// Transformed is true if the table has a Redact or a rule, so that Source may not be as the source gave it.
	Transformed bool `json:"transformed,omitzero"`
	// CorrectedBy is the load in which [Admin.Correct] has landed the row.
	CorrectedBy string `json:"corrected_by,omitzero"`
}

// Rejects yields the bad rows of a load, or with no ID those of all loads, oldest first. A named feed has only its own.
func (m Admin) Rejects(ctx context.Context, loadID string) iter.Seq2[Reject, error] {
	return func(yield func(Reject, error) bool) {
		stopped := false
		var broken error // not retried, as rows have been given out
		err := inspect(ctx, m.table, func(r inspection) error {
			if r.Target.Ledger.Head.Rejects {
				stopped, broken = r.readRejects(ctx, loadID, yield)
				broken = r.Wrap(broken)
			}
			return nil
		})
		if err = errors.Join(broken, err); err != nil && !stopped {
			yield(Reject{}, err)
		}
	}
}

func (r inspection) readRejects(ctx context.Context, loadID string, yield func(Reject, error) bool) (stopped bool, _ error) {
	corrections, err := r.readCorrections(ctx)
	if err != nil {
		return false, err
	}
	sql, transformed := r.Target.Opts.Upkeep, r.Table.Settings.Redact != nil || r.Table.Columns.Rules.ChangesValues()
	at := sql.Rejects().Schema.Index
	if loadID != "" && feedid.Of(loadID) == "" {
		loadID = feedid.PrefixOf(r.Table.Feed) + loadID
	}
	for row, err := range r.Conn.Session.Query(ctx, sql.SelectRejects(loadID)) {
		if err != nil {
			return false, err
		}
		if format := row[at("format")].Int64(); format > upkeep.RejectFormat {
			return false, fmt.Errorf("the rejects have format %d and this release reads %d: upgrade Landfall", format, upkeep.RejectFormat)
		}
		if r.Table.Feed != "" && feedid.Of(row[at("load_id")].Text()) != r.Table.Feed {
			continue
		}
		reject := Reject{
			At: row[at("rejected_at")].Time(), LoadID: row[at("load_id")].Text(), Position: row[at("position")].Int64(),
			File: row[at("file")].Text(), Line: row[at("line")].Int64(), Column: row[at("column_name")].Text(),
			Code: row[at("code")].Text(), Message: row[at("message")].Text(), Source: row[at("source_row")].Text(), Transformed: transformed,
		}
		reject.FromValues = (reject.Line == 0 || r.Table.Columns.Rules.Masks()) && isObjectOfStrings(reject.Source)
		if reject.CorrectedBy = corrections.By[reject.id()]; !yield(reject, nil) {
			return true, nil
		}
	}
	return false, nil
}

func isObjectOfStrings(text string) bool {
	var members map[string]*string
	return json.Unmarshal([]byte(text), &members) == nil && members != nil
}
