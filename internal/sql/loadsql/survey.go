package loadsql

import (
	"time"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Batch is a [merge.Batch] with all that a load knows of it.
type Batch struct {
	Staging merge.Name
	LoadID  string
	// Now also places a partition window and the Expiry.
	Now time.Time
	// Tombstones says that the target has a tombstone table. With SoftDelete, that table
	// holds the keys that a snapshot flagged, which may return at any version.
	Tombstones bool
	// Summary comes from the stager that shaped the rows. It may be nil.
	Summary *summary.Summary
	// ContinuesLoad says that the stored rows with this LoadID are from other ranges of the
	// source. An append by row hash then keeps a row that is alike in every value to one of them.
	ContinuesLoad bool
	// Expiry is the target's own, if it has one.
	Expiry merge.Expiry
	// KeyTrend is from the survey of the last batch.
	KeyTrend tabledef.KeyTrend
	// ChildStaging has the staging table of each child table that the batch has rows for, by its recorded name.
	ChildStaging map[string]merge.Name
	// UnscopedFeeds names the table's other feeds that have no scope.
	UnscopedFeeds []string
	// ExpiredDeletes, unless it is NULL, makes an upsert refuse a new key whose version starts with no higher value.
	ExpiredDeletes typemap.Value
	// Written is from the survey of the last batch. If it is nil, this survey neither looks for it nor finds the next.
	Written *tabledef.Written
}

// Survey works out, in a few queries, where a batch's keys live and what becomes of each row:
//
//	for query, ok := survey.Next(); ok; query, ok = survey.Next() {
//		err := survey.Answer(run(query))
//	}
//
// Its result holds until another writer changes the target.
type Survey interface {
	// Next returns the query to run, or false when the survey is done.
	Next() (merge.Query, bool)
	// Answer takes all the rows of the query that Next returned.
	Answer(rows []typemap.Row) error
	// Result returns the statements that apply the batch, to be run in order in one
	// transaction, and what they do to its rows. A batch that changes nothing has no
	// statements. A plain append without a summary has no counts.
	Result() ([]merge.Statement, merge.Counts, error)
	// Reach describes the filter of those statements.
	Reach() merge.Reach
	// Unpruned returns those statements without their filters, to compare costs.
	Unpruned() []merge.Statement
	// RemovedRows counts the stored rows that a replace or an overwrite takes away.
	RemovedRows() int64
	// OldestSetBack returns a query for how far back an overwrite takes a cursor. It selects the
	// lowest of the partitions' highest staged values, or for one that is emptied its lowest stored value. Unless everyPartition is
	// true, only those count that lose a row above all their staged ones. isBelieved gives a condition on a value, or nothing.
	OldestSetBack(cursor typemap.Column, isBelieved func(value string) string, everyPartition bool) (_ merge.Query, needed bool)
	// DeletedRows counts those of the batch's deletes that find a stored row.
	DeletedRows() int64
	// ChangedKeys returns a query for each key that an upsert's batch changes, or false for another mode. Two bools follow the
	// key: whether it was absent or deleted, and whether its row is surely newer than any stored one.
	ChangedKeys() (merge.Query, bool)
	// Cleared returns a query for how many stored values the batch would turn NULL, with a count for each of those
	// among some columns in which it could. If there are none, there is no query. For a replace or an overwrite
	// that count is a net one, and a last value follows. If that is not 0, gains may hide losses, and recount compares rows.
	Cleared(columns []string) (count, recount merge.Query, counted []string)
	// KeyTrend returns what the next batch's survey should know of this one.
	KeyTrend() tabledef.KeyTrend
	// Written returns what the target holds once the batch has landed.
	Written() tabledef.Written
	// MissesWritten reports whether there are signs that the target lacks the Written that the batch was given.
	MissesWritten() bool
	// Tombstones returns how many were stored before the batch, and how many it leaves at least.
	Tombstones() (before, leastAfter int64, counted bool)
}

// Survey starts a survey of a batch.
func (b *Builder) Survey(batch Batch) (Survey, error) {
	survey, err := sealed.Open(b.Builder).Survey(batch)
	if err != nil {
		return nil, err
	}
	return survey, nil
}

// Preview returns the SQL of a [Survey] and of its statements, as it is when the
// batch's keys live in the batch's own partitions. It is for reading only.
func (b *Builder) Preview(batch Batch) ([]merge.Statement, error) {
	return sealed.Open(b.Builder).Preview(batch)
}

// Apply is [merge.Builder.Apply] for a batch that may have a summary.
func (b *Builder) Apply(batch Batch) ([]merge.Statement, error) {
	return sealed.Open(b.Builder).Apply(batch)
}
