package land

import (
	"context"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Warehouse is a driver for one warehouse. It is safe for concurrent use.
// Programs open one, pass it to [NewTable] and close it. Package [driver] has the
// rest of the contract.
type Warehouse interface {
	Dialect() typemap.Dialect
	// Resolve fills in the catalog and schema that a name leaves out, without I/O.
	Resolve(name merge.Name) (merge.Name, error)
	// Connect starts the session of one attempt. The session marks each statement
	// with the tag and its step, and records it in the log however it ends. No two
	// sessions have the same tag.Attempt.
	Connect(ctx context.Context, tag audit.Tag, log *audit.Log) (driver.Session, error)
	Close() error
}
