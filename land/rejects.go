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
	"github.com/landfall/landfall/typemap"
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
	// Under a Redact, [Admin.Correct] needs it set to false.
	Transformed bool `json:"transformed,omitzero"`
	// CorrectedBy is the load in which [Admin.Correct] has landed the row.
	CorrectedBy string `json:"corrected_by,omitzero"`
	// ReplacedBy is a load that has rejected the same row again, after a reset. Correct that load's reject instead.
	ReplacedBy string `json:"replaced_by,omitzero"`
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
	standing, err := r.readStanding(ctx)
	if err != nil {
		return false, err
	}
	for reject, err := range r.storedRejects(ctx, loadID) {
		if err != nil {
			return false, err
		}
		standing.mark(&reject.Reject)
		if !yield(reject.Reject, nil) {
			return true, nil
		}
	}
	return false, nil
}

// storedReject has the columns of a reject that only a correction needs.
type storedReject struct {
	Reject
	key    string
	format int64
}

// storedRejects yields the rows of the reject table, and ends after an error.
func (r inspection) storedRejects(ctx context.Context, loadID string) iter.Seq2[storedReject, error] {
	sql := r.Target.Opts.Upkeep
	at := sql.Rejects().Schema.Index
	if loadID != "" && feedid.Of(loadID) == "" {
		loadID = feedid.PrefixOf(r.Table.Feed) + loadID
	}
	return func(yield func(storedReject, error) bool) {
		for row, err := range r.Conn.Session.Query(ctx, sql.SelectRejects(loadID)) {
			var reject storedReject
			if err == nil {
				reject, err = r.decodeReject(func(column string) typemap.Value { return row[at(column)] })
			}
			if err != nil {
				yield(storedReject{}, err)
				return
			}
			if (r.Table.Feed == "" || feedid.Of(reject.LoadID) == r.Table.Feed) && !yield(reject, nil) {
				return
			}
		}
	}
}

func (r inspection) decodeReject(get func(column string) typemap.Value) (storedReject, error) {
	rules := r.Table.Columns.Rules
	key := r.Target.Opts.Upkeep.KeyedAs(r.Target.Ledger.Head.Definition).WithoutPresentPrefix(get("row_key").Text())
	reject := storedReject{key: key, format: get("format").Int64(), Reject: Reject{
		At: get("rejected_at").Time(), LoadID: get("load_id").Text(), Position: get("position").Int64(),
		File: get("file").Text(), Line: get("line").Int64(), Column: get("column_name").Text(),
		Code: get("code").Text(), Message: get("message").Text(), Source: get("source_row").Text(),
		Transformed: r.Table.Settings.Redact != nil || rules.ChangesValues(),
	}}
	if reject.format > upkeep.RejectFormat {
		return reject, fmt.Errorf("the rejects have format %d and this release reads %d: upgrade Landfall", reject.format, upkeep.RejectFormat)
	}
	reject.FromValues = (reject.Line == 0 || rules.Masks()) && spelledValues(reject.Source) != nil
	return reject, nil
}

// spelledValues returns nil for any text but a JSON object of strings.
func spelledValues(text string) (members map[string]*string) {
	if json.Unmarshal([]byte(text), &members) != nil {
		return nil
	}
	return members
}
