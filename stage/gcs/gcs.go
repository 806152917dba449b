// Package gcs is a [stage.Store] on Google Cloud Storage.
package gcs

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"cloud.google.com/go/storage"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall/landfall/internal/cloud/bucket"
	"github.com/landfall/landfall/stage"
)

const maxAttempts = 5

// Store keeps staged files under a prefix of one bucket.
type Store struct {
	at     bucket.Location
	bucket *storage.BucketHandle
}

var _ stage.Store = (*Store)(nil)

// New returns the store at gs://bucket/prefix. It makes no request.
func New(client *storage.Client, url string) (*Store, error) {
	at, err := bucket.Parse("gs", url)
	if err != nil {
		return nil, err
	}
	if client == nil {
		return nil, errors.New("gcs: no client")
	}
	// No name is written twice, so every request is safe to repeat.
	handle := client.Bucket(at.Bucket).Retryer(storage.WithPolicy(storage.RetryAlways), storage.WithMaxAttempts(maxAttempts))
	return &Store{at: at, bucket: handle}, nil
}

// URL returns an object's gs:// address.
func (s *Store) URL(name string) string { return s.at.URL(name) }

func (s *Store) object(name string) *storage.ObjectHandle { return s.bucket.Object(s.at.Prefix + name) }

// Put implements [stage.Store]. The server refuses bytes that do not match their
// CRC32C, and publishes nothing from an upload that is cut short.
func (s *Store) Put(ctx context.Context, name string, data []byte) error {
	sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	w := s.object(name).If(storage.Conditions{DoesNotExist: true}).NewWriter(ctx)
	w.CRC32C, w.SendCRC32C, w.ContentType = sum, true, "application/octet-stream"
	// The writer buffers one chunk, and without a buffer it does not retry.
	w.ChunkSize = min(len(data)+1, 8<<20)
	_, writeErr := w.Write(data)
	err := w.Close()
	if taken(err) {
		attrs, attrsErr := s.object(name).Attrs(ctx)
		if attrsErr == nil && attrs.Size == int64(len(data)) && attrs.CRC32C == sum {
			return nil // a retry has met its own first write
		}
		err = errors.Join(fs.ErrExist, err, attrsErr)
	}
	if err == nil {
		err = writeErr
	}
	return s.describe(name, err)
}

func taken(err error) bool {
	call, ok := errors.AsType[*googleapi.Error](err)
	return ok && call.Code == http.StatusPreconditionFailed || status.Code(err) == codes.FailedPrecondition
}

// Get implements [stage.Store].
func (s *Store) Get(ctx context.Context, name string) ([]byte, error) {
	r, err := s.object(name).NewReader(ctx)
	if err != nil {
		return nil, s.describe(name, err)
	}
	data, err := io.ReadAll(r)
	return data, s.describe(name, errors.Join(err, r.Close()))
}

// List implements [stage.Store].
func (s *Store) List(ctx context.Context, prefix string) (objects []stage.Object, err error) {
	listing := s.bucket.Objects(ctx, &storage.Query{Prefix: s.at.Prefix + prefix})
	for {
		attrs, err := listing.Next()
		if errors.Is(err, iterator.Done) {
			return objects, nil
		}
		if err != nil {
			return nil, s.describe(prefix, err)
		}
		objects = append(objects, stage.Object{Name: strings.TrimPrefix(attrs.Name, s.at.Prefix), Size: attrs.Size, Modified: attrs.Created})
	}
}

// Delete implements [stage.Store]. It names each file's generation, as a versioned bucket would otherwise keep the rows.
func (s *Store) Delete(ctx context.Context, names []string) error {
	return bucket.Each(ctx, names, func(ctx context.Context, name string) error {
		attrs, err := s.object(name).Attrs(ctx)
		if err == nil {
			err = s.object(name).Generation(attrs.Generation).Delete(ctx)
		}
		if errors.Is(err, storage.ErrObjectNotExist) {
			return nil
		}
		return s.describe(name, err)
	})
}

func (s *Store) describe(name string, err error) error {
	return s.at.Describe(name, err, errors.Is(err, storage.ErrObjectNotExist))
}
