package stage

import (
	"context"
	"path"
	"time"
)

// Expired lists the files of a table's attempts that have written nothing since a time.
func Expired(ctx context.Context, store Store, table string, before time.Time) (names []string, _ error) {
	objects, err := store.List(ctx, segment(table)+"/")
	active := map[string]bool{}
	for _, object := range objects {
		if object.Modified.IsZero() || !object.Modified.Before(before) {
			active[path.Dir(object.Name)] = true
		}
	}
	for _, object := range objects {
		if !active[path.Dir(object.Name)] {
			names = append(names, object.Name)
		}
	}
	return names, err
}
