// Package bucket holds what the stores on object storage share.
package bucket

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"golang.org/x/sync/errgroup"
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
