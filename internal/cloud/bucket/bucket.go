// Package bucket holds what the stores on object storage share.
package bucket

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/landfall/landfall/stage"
)

// Location is a folder in a bucket.
type Location struct {
	Scheme, Bucket string
	// Prefix is empty or ends in a slash.
	Prefix string
}

// Parse reads scheme://bucket/prefix. It refuses what a warehouse could take for
// a wildcard, a list or a query.
func Parse(scheme, url string) (Location, error) {
	rest, ok := strings.CutPrefix(url, scheme+"://")
	rest = strings.TrimSuffix(rest, "/")
	if !ok || rest == "." || !fs.ValidPath(rest) || strings.ContainsAny(rest, "*?[]#,@\r\n") {
		// The URL is not quoted, as a wrong one may hold a signature.
		return Location{}, fmt.Errorf("write the staging URL as %s://bucket/prefix, without any of * ? [ ] # , @", scheme)
	}
	name, prefix, _ := strings.Cut(rest+"/", "/")
	return Location{Scheme: scheme, Bucket: name, Prefix: prefix}, nil
}

// URL returns the address of an object.
func (l Location) URL(name string) string { return l.Scheme + "://" + l.Bucket + "/" + l.Prefix + name }

// Each calls do for each name, a few at a time.
func Each(ctx context.Context, names []string, do func(context.Context, string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, name := range names {
		group.Go(func() error { return do(ctx, name) })
	}
	return group.Wait()
}

// Describe names the object in an error, which may be nil, and marks a missing one.
func (l Location) Describe(name string, err error, missing bool) error {
	switch {
	case err == nil:
		return nil
	case missing:
		return fmt.Errorf("%s: %w: %w", l.URL(name), fs.ErrNotExist, err)
	default:
		return fmt.Errorf("%s: %w", l.URL(name), err)
	}
}

// Holds ends a put whose name was taken: a retry may have met its own first write.
func Holds(ctx context.Context, store stage.Store, name string, data []byte) error {
	held, err := store.Get(ctx, name)
	if err == nil && !bytes.Equal(held, data) {
		err = &fs.PathError{Op: "put", Path: name, Err: fs.ErrExist}
	}
	return err
}

// Sorted sorts objects by name.
func Sorted(objects []stage.Object) []stage.Object {
	slices.SortFunc(objects, func(a, b stage.Object) int { return strings.Compare(a.Name, b.Name) })
	return objects
}
