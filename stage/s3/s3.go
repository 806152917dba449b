// Package s3 is a [stage.Store] on Amazon S3.
package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"

	"github.com/landfall/landfall/internal/cloud/bucket"
	"github.com/landfall/landfall/stage"
)

// Store keeps staged files under a prefix of one bucket. The client's retryer
// handles transient errors.
type Store struct {
	at     bucket.Location
	client *s3.Client
	opts   Options
}

// Options adjusts a store.
type Options struct {
	// KMSKey is the ARN of a KMS key that encrypts each file. The default is the bucket's own encryption.
	KMSKey string
}

var _ stage.Store = (*Store)(nil)

// New returns the store at s3://bucket/prefix. It makes no request.
func New(client *s3.Client, url string) (*Store, error) {
	return NewWithOptions(client, url, Options{})
}

// NewWithOptions is [New] with options.
func NewWithOptions(client *s3.Client, url string, opts Options) (*Store, error) {
	at, err := bucket.Parse("s3", url)
	if err != nil {
		return nil, err
	}
	if client == nil {
		return nil, errors.New("s3: no client")
	}
	return &Store{at: at, client: client, opts: opts}, nil
}

func (s *Store) key(name string) *string { return new(s.at.Prefix + name) }

// Put implements [stage.Store] with one conditional request, which S3 refuses
// unless the bytes match their CRC32C.
func (s *Store) Put(ctx context.Context, name string, data []byte) error {
	put := &s3.PutObjectInput{
		Bucket: &s.at.Bucket, Key: s.key(name), Body: bytes.NewReader(data),
		IfNoneMatch: new("*"), ChecksumAlgorithm: types.ChecksumAlgorithmCrc32c,
	}
	if s.opts.KMSKey != "" {
		put.ServerSideEncryption, put.SSEKMSKeyId = types.ServerSideEncryptionAwsKms, &s.opts.KMSKey
	}
	_, err := s.client.PutObject(ctx, put, retryRaces)
	if code(err) == "PreconditionFailed" {
		return bucket.Holds(ctx, s, name, data)
	}
	return s.describe(name, err)
}

// Get implements [stage.Store].
func (s *Store) Get(ctx context.Context, name string) ([]byte, error) {
	object, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.at.Bucket, Key: s.key(name)})
	if err != nil {
		return nil, s.describe(name, err)
	}
	data, err := io.ReadAll(object.Body)
	return data, s.describe(name, errors.Join(err, object.Body.Close()))
}

// List implements [stage.Store].
func (s *Store) List(ctx context.Context, prefix string) (objects []stage.Object, _ error) {
	pages := s3.NewListObjectsV2Paginator(s.client, &s3.ListObjectsV2Input{Bucket: &s.at.Bucket, Prefix: s.key(prefix)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, s.describe(prefix, err)
		}
		for _, o := range page.Contents {
			name := strings.TrimPrefix(aws.ToString(o.Key), s.at.Prefix)
			objects = append(objects, stage.Object{Name: name, Size: aws.ToInt64(o.Size), Modified: aws.ToTime(o.LastModified)})
		}
	}
	return bucket.Sorted(objects), nil // a directory bucket lists in no order
}

// Delete implements [stage.Store]. It names each file's version, as a versioned bucket would otherwise keep the rows.
func (s *Store) Delete(ctx context.Context, names []string) error {
	return bucket.Each(ctx, names, func(ctx context.Context, name string) error {
		return s.describe(name, s.delete(ctx, s.key(name)))
	})
}

func (s *Store) delete(ctx context.Context, key *string) error {
	head, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.at.Bucket, Key: key})
	if code(err) == "NotFound" {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.at.Bucket, Key: key, VersionId: head.VersionId})
	if head.VersionId == nil || code(err) != "AccessDenied" {
		return err
	}
	// As an old version, the file is at least left to the bucket's lifecycle rules.
	_, hideErr := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.at.Bucket, Key: key})
	return errors.Join(fmt.Errorf("the versioned bucket keeps the file's rows: allow s3:DeleteObjectVersion: %w", err), hideErr)
}

func code(err error) string {
	if call, ok := errors.AsType[smithy.APIError](err); ok {
		return call.ErrorCode()
	}
	return ""
}

func (s *Store) describe(name string, err error) error {
	return s.at.Describe(name, err, code(err) == "NoSuchKey")
}
