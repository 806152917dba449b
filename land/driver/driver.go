// Package driver is the contract between package land and a warehouse. Programs that
// only land rows do not need it.
//
// It carries SQL that package merge has written for BigQuery, Snowflake or DuckDB. So another
// module can wrap a warehouse, but cannot add one that speaks another dialect.
//
// A driver implements land.Warehouse, which hands out a [Session] for each attempt at a
// load, and passes the suite in land/landtest/conformance. It holds only what is
// particular to its warehouse: package land orders the steps, retries and cleans up.
// Later releases add abilities as optional interfaces, like [Estimator]. A [Wrapper] keeps them all.
package driver

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// Session is one attempt's use of a warehouse. Its methods are called one at a
// time, with resolved names; its store is used concurrently.
//
// An error matches [ErrNotFound] if a table or schema is missing, and
// [ErrTransient] if the same call may yet succeed. The session must stay usable
// after any error. It may lose the staging table with a transient one, unless
// that also matches [ErrRolledBack].
type Session interface {
	// Store returns where this warehouse reads staged files.
	Store() stage.Store
	// Describe returns what the warehouse knows of a table.
	Describe(ctx context.Context, name merge.Name) (TableInfo, error)
	// Load creates or replaces a staging table with just the rows of the manifest's
	// parts, of which there is at least one, in any folders. The table must expire by itself. A
	// session can hold several, under different names.
	Load(ctx context.Context, staging Staging) (Loaded, error)
	// Query runs a SELECT and yields each row with values of the query's types. In BigQuery's
	// dialect it can be a script of several, and then it yields the rows of each.
	Query(ctx context.Context, query merge.Query) iter.Seq2[typemap.Row, error]
	// Exec runs one statement outside any transaction. It asserts nothing.
	Exec(ctx context.Context, statement merge.Statement) error
	// Commit runs DML statements in one transaction. If an asserted one affects
	// another number of rows, it rolls back with a [*MismatchError]. Any other
	// error matches [ErrRolledBack] only if the transaction can never commit.
	Commit(ctx context.Context, statements []merge.Statement) error
	// Close drops the staging tables, completes the log and releases the session.
	Close(ctx context.Context) error
}

// Estimator is a [Session] that can tell what a statement would scan without
// running it. It returns [errors.ErrUnsupported] if it has no estimates after all.
type Estimator interface {
	Estimate(ctx context.Context, statement merge.Statement) (bytes int64, err error)
}

// ScriptRunner is a [Session] for which one request with several statements is cheaper than one for each.
type ScriptRunner interface {
	// ExecScript is [Session.Exec] for each statement in order, up to the first that fails.
	ExecScript(ctx context.Context, statements []merge.Statement) error
}

// CostHistory is a [Session] that can look costs up in the warehouse's own history.
type CostHistory interface {
	// Costs returns what is known of statements, none older than since, by their IDs.
	// A script's cost includes those of its statements.
	Costs(ctx context.Context, ids []string, since time.Time) (map[string]audit.Cost, error)
}

// Finder is a [Session] for which a failed statement is costly or noisy. It is asked
// before a table that may not exist yet is used.
type Finder interface {
	// Missing is true only if the table does not exist. If in doubt it is false.
	Missing(ctx context.Context, name merge.Name) (bool, error)
}

// FieldAdder is a [Session] whose SQL cannot add a field to a struct.
type FieldAdder interface {
	// AddFields gives each column the fields of its type that it lacks, at any depth, after those that it has.
	AddFields(ctx context.Context, table merge.Name, columns typemap.Schema) error
}

// Settler is a [Session] that learns costs only afterwards. A stream keeps its session, and
// calls it after each commit.
type Settler interface {
	// Settle completes the log so far. It may empty the staging tables.
	Settle(ctx context.Context)
}

// Clock is a warehouse that sets the time and the default load IDs of its tables, as the
// one in land/landtest does.
type Clock interface {
	Now() time.Time
	NewLoadID() string
}

// TableInfo describes an existing table.
type TableInfo struct {
	Columns []typemap.StoredColumn
	Expiry  merge.Expiry
	// Partition is the table's own, where the warehouse has declared partitions.
	Partition merge.Partition
	// Identity changes when the table is dropped and created again, as a time of creation does.
	Identity string
	// Comment is the table's comment or description. A table whose bookkeeping is in another schema names it there.
	Comment string
	// Rows is the warehouse's own count, which may lag. It is nil if that would take a statement of its own.
	Rows *int64
	// EncryptionKey names the customer's key that the table is under, if it is.
	EncryptionKey string
	// Restricted names the columns that only some of the table's readers may read, as under a policy tag.
	Restricted []string
	// Identify gives an Identity to a table that has none.
	Identify []merge.Statement
}

// Staging asks for a staging table.
type Staging struct {
	// Name is unique to the attempt.
	Name merge.Name
	// Schema is the manifest's, but with JSON as strings and no column required.
	Schema   typemap.Schema
	Manifest *stage.Manifest
	// EncryptionKey is the target's.
	EncryptionKey string
}

// Loaded describes a staging table.
type Loaded struct {
	// Name is what statements call it, which may differ from the name asked for.
	Name merge.Name
	// Rows is the warehouse's own count.
	Rows int64
}

// The kinds of error that a [Session] reports, wrapped around the vendor's own.
var (
	ErrNotFound   = errors.New("not found")
	ErrTransient  = errors.New("transient error")
	ErrRolledBack = errors.New("rolled back")
)

// MismatchError reports a statement that did not affect the rows it had to. It
// matches [ErrRolledBack].
type MismatchError struct {
	Step string
	Want int64
	// Got is the count that was seen, if Counted.
	Got     int64
	Counted bool
}

func (e *MismatchError) Error() string {
	if e.Counted {
		return fmt.Sprintf("the %s statement affected %d rows and not %d, so nothing was committed", e.Step, e.Got, e.Want)
	}
	return fmt.Sprintf("the %s statement did not affect exactly %d rows, so nothing was committed", e.Step, e.Want)
}

func (e *MismatchError) Unwrap() error { return ErrRolledBack }
