package call

import (
	"context"

	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
)

// Missing asks a [driver.Finder] whether a table is missing. For any other session it is false.
func (c *Conn) Missing(ctx context.Context, name merge.Name) (bool, error) {
	if finder, ok := driver.As[driver.Finder](c.Session); ok {
		return finder.Missing(ctx, name)
	}
	return false, nil
}
