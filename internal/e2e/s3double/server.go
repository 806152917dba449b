// Package s3double serves one S3 bucket on loopback, with gofakes3.
package s3double

import (
	"errors"
	"io"
	"net/http/httptest"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Bucket is the one bucket.
const Bucket = "staging"

// Server is a running double.
type Server struct {
	backend *s3mem.Backend
	url     string
}

// Start starts a double for the length of the test.
func Start(t testing.TB) *Server {
	t.Helper()
	backend := s3mem.New()
	if err := backend.CreateBucket(Bucket); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(gofakes3.New(backend).Server())
	t.Cleanup(server.Close)
	return &Server{backend: backend, url: server.URL}
}

// Client returns the real client, pointed at the double, with made-up credentials.
func (s *Server) Client() *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: &s.url, UsePathStyle: true, Region: "us-east-1",
		Credentials: credentials.NewStaticCredentialsProvider("id", "secret", ""),
	})
}

// Read returns an object's content.
func (s *Server) Read(bucket, name string) ([]byte, error) {
	object, err := s.backend.GetObject(bucket, name, nil)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(object.Contents)
	return data, errors.Join(err, object.Contents.Close())
}
