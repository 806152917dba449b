package land

import (
	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/typemap"
)

// Result is the record of a call. It is filled in even when the call fails.
type Result struct {
	audit.Load
	// Rejects holds the first 100 bad rows that this call set aside. Of one over 1 MiB it has the start of Source, and no Values.
	Rejects []*typemap.RowError `json:"-"`
	// SchemaChanges says which columns the load added to the table, and which it widened.
	SchemaChanges []string `json:"schema_changes,omitzero"`
	// Schema has the table's columns, if this call inferred them.
	Schema typemap.Schema `json:"-"`
	// Blank counts the lines of CSV that held no value: only separators, or nothing in a file of one column. They are no rows,
	// and so no part of Read.
	Blank int64 `json:"blank,omitzero"`
	// Warnings say what was odd about the source, such as a column that a file lacks.
	Warnings []string `json:"warnings,omitzero"`
	// Cleanup is any failure to remove staged data or to write the audit record. It does not undo a commit.
	Cleanup error `json:"-"`
}

// Replayed reports whether the load had committed before, so that this call
// changed nothing. The counts are then the original ones.
func (r Result) Replayed() bool { return r.Outcome == audit.Replayed }

func resultOf(report pipeline.Report) (Result, error) {
	return Result(report.Results[0]), report.Err
}

func resultsOf(report pipeline.Report) ([]Result, error) {
	results := make([]Result, len(report.Results))
	for i, result := range report.Results {
		results[i] = Result(result)
	}
	return results, report.Err
}
