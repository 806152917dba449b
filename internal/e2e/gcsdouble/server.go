// Package gcsdouble serves Cloud Storage on loopback: fake-gcs-server, behind a
// front that adds lifecycle rules and faults.
package gcsdouble

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"cloud.google.com/go/storage"
	"github.com/fsouza/fake-gcs-server/fakestorage"
	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/option"
	raw "google.golang.org/api/storage/v1"
)

// Interceptor takes a request in place of the server, to which it may pass it on.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Server is a running double.
type Server struct {
	fake *fakestorage.Server
	url  string

	mu        sync.Mutex
	buckets   map[string]*raw.Bucket
	intercept Interceptor
}

// Start starts a double with the given buckets, for the length of the test.
func Start(t testing.TB, buckets ...string) *Server {
	t.Helper()
	front := httptest.NewUnstartedServer(nil)
	host := front.Listener.Addr().String()
	fake, err := fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true, ExternalURL: "http://" + host, PublicHost: host})
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{fake: fake, url: "http://" + host, buckets: map[string]*raw.Bucket{}}
	for _, name := range buckets {
		fake.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: name})
		s.buckets[name] = &raw.Bucket{Name: name, Metageneration: 1}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/storage/v1/b/{bucket}", s.serveBucket)
	mux.Handle("/", fake.HTTPHandler())
	front.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		intercept := s.intercept
		s.mu.Unlock()
		if intercept == nil {
			mux.ServeHTTP(w, r)
		} else {
			intercept(w, r, mux)
		}
	})
	front.Start()
	t.Cleanup(front.Close)
	return s
}

// Intercept sets the interceptor, or with nil removes it.
func (s *Server) Intercept(i Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = i
}

// Client returns the real client, pointed at the double and without credentials.
func (s *Server) Client(t testing.TB) *storage.Client {
	t.Helper()
	client, err := storage.NewClient(t.Context(), option.WithEndpoint(s.URL()), option.WithoutAuthentication())
	if err != nil {
		t.Fatal(err)
	}
	client.SetRetry(storage.WithBackoff(gax.Backoff{Initial: time.Millisecond}))
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// URL is the address of the JSON API.
func (s *Server) URL() string { return s.url + "/storage/v1/" }

// Read returns an object's content.
func (s *Server) Read(bucket, name string) ([]byte, error) {
	object, err := s.fake.GetObject(bucket, name)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	}
	return object.Content, nil
}

// serveBucket keeps lifecycle rules, which an update replaces whole.
func (s *Server) serveBucket(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	bucket, match := s.buckets[r.PathValue("bucket")], r.FormValue("ifMetagenerationMatch")
	var update raw.Bucket
	switch {
	case bucket == nil:
		w.WriteHeader(http.StatusNotFound)
		return
	case match != "" && match != strconv.FormatInt(bucket.Metageneration, 10):
		w.WriteHeader(http.StatusPreconditionFailed)
		return
	case r.Method == http.MethodPatch && json.NewDecoder(r.Body).Decode(&update) == nil:
		bucket.Lifecycle = update.Lifecycle
		bucket.Metageneration++
	}
	_ = json.NewEncoder(w).Encode(bucket) // the client may have gone
}
