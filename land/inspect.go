package land

import (
	"context"
	"errors"

	"github.com/landfall/landfall/internal/engine/pipeline"
	"github.com/landfall/landfall/internal/ledger"
)

// inspection is a call that reads a table's bookkeeping, and changes and records nothing.
type inspection struct{ *pipeline.Destination }

// inspect reads a table's ledger, and then whatever else is wanted.
func inspect(ctx context.Context, table *pipeline.Table, read func(inspection) error) error {
	r := inspection{pipeline.NewInspection(table)}
	err := r.Connect(ctx)
	if err == nil {
		err = r.Conn.Retry(ctx, func() error { return r.Target.Ledger.Read(ctx) })
	}
	if err == nil {
		err = r.Conn.Retry(ctx, func() error { return read(r) })
	}
	return r.Wrap(errors.Join(err, r.Conn.Close(ctx)))
}

// inspectHead is inspect for what the head alone has.
func inspectHead(ctx context.Context, table *pipeline.Table, read func(ledger.Head)) error {
	return inspect(ctx, table, func(r inspection) error {
		head := r.Target.Ledger.Head
		read(head)
		if head.MovedTo != "" {
			return r.Target.CheckPlace(ctx)
		}
		return nil
	})
}
