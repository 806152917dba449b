// Package session uses a warehouse outside any load.
package session

import (
	"context"
	"errors"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/stage"
)

// With lends use a session whose statements are tagged with a table and a new ID.
func With[S interface{ Close(context.Context) error }](
	ctx context.Context, table string, connect func(context.Context, audit.Tag, *audit.Log) (S, error), use func(S) error,
) (err error) {
	id := stage.NewID(time.Now())
	s, err := connect(ctx, audit.Tag{Table: table, LoadID: id, Attempt: id}, new(audit.Log))
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		err = errors.Join(err, s.Close(ctx))
	}()
	return use(s)
}
