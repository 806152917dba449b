// Package bqdouble stands in for BigQuery on loopback, for the real client.
//
// It serves the REST calls for jobs and tables, with Cloud Storage and the
// Storage Write API beside it. Each statement is checked by Google's analyzer,
// then translated and run on DuckDB; nothing here knows Landfall's SQL.
//
// It is not BigQuery. It has no permissions, quotas or clustering, its bytes
// billed are a model, and it holds BIGNUMERIC as text, which it can compare for
// equality only.
package bqdouble

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"google.golang.org/api/option"

	"github.com/landfall/landfall/internal/e2e/bqanalyzer"
	"github.com/landfall/landfall/internal/e2e/bqwrite"
	"github.com/landfall/landfall/internal/e2e/engine"
	"github.com/landfall/landfall/internal/e2e/gcsdouble"
)

// The one project, location and bucket that the double has.
const (
	Project  = "test-project"
	Location = "europe-west2"
	Bucket   = "staging"
)

// Dataset is a dataset's defaults.
type Dataset struct {
	TableExpiry, PartitionExpiry time.Duration
	// Collation goes to each text column that names none. Such a column ignores case.
	Collation string
	// UpdateWindow, if set, is the time in which a table takes five ALTERs.
	UpdateWindow time.Duration
	// SortLimit, if set, is the most rows that an ORDER BY can return.
	SortLimit int
}

// Server is a running double.
type Server struct {
	Storage *gcsdouble.Server
	Write   *bqwrite.Server
	// Unmetered, if set before the first job, counts no bytes, which saves a third of the time.
	Unmetered bool

	url      string
	engine   *engine.Engine
	analyzer *bqanalyzer.Analyzer
	datasets map[string]Dataset
	running  sync.WaitGroup

	// data is held for each statement, so transactions interleave between them.
	data     sync.Mutex
	released *sync.Cond // a transaction has ended
	tables   map[engine.Name]*table
	commits  int
	made     []Created
	// beforePatch runs once, when the next patch has arrived.
	beforePatch func()

	mu     sync.Mutex
	jobs   []*job
	byID   map[string]*job
	faults []*Fault
	// failListings is how many more listings of jobs fail.
	failListings int
}

// Start starts a double with the given datasets, for the length of the test.
func Start(t testing.TB, datasets map[string]Dataset) *Server {
	t.Helper()
	analyzer, err := bqanalyzer.New()
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{analyzer: analyzer, datasets: datasets, tables: map[engine.Name]*table{}, byID: map[string]*job{}}
	s.released = sync.NewCond(&s.data)
	s.engine = engine.Start(t, engine.Config{Dialect: "bigquery", ParseJSON: parseJSON, RoundJSON: roundJSON, Macros: `
		CREATE MACRO json_in(x) AS json_normal(x);
		CREATE MACRO json_out(x) AS coalesce(CASE WHEN typeof(x) LIKE 'STRUCT%' OR typeof(x) LIKE '%[]' THEN to_json(x)::VARCHAR ELSE x::VARCHAR END, 'null');
		CREATE MACRO json_elements(x, path) AS json_extract(json_extract(x, path), '$[*]');
		CREATE MACRO plain_number(x) AS regexp_replace(regexp_replace(x::VARCHAR, '(\.\d*?)0*$', '\1'), '\.$', '')`})
	s.Storage, s.Write = gcsdouble.Start(t, Bucket), bqwrite.Start(t, streamedTables{s})

	mux := http.NewServeMux()
	const tables = "/projects/{project}/datasets/{dataset}/tables"
	mux.Handle("POST /projects/{project}/jobs", handle(s.insertJob))
	mux.Handle("GET /projects/{project}/jobs", handle(s.listJobs))
	mux.Handle("GET /projects/{project}/jobs/{job}", handle(s.getJob))
	mux.Handle("POST /projects/{project}/jobs/{job}/cancel", handle(s.cancelJob))
	mux.Handle("GET /projects/{project}/queries/{job}", handle(s.queryResults))
	mux.Handle("GET /projects/{project}/datasets/{dataset}", handle(s.getDataset))
	mux.Handle("POST "+tables, handle(s.insertTable))
	mux.Handle("GET "+tables+"/{table}", handle(s.getTable))
	mux.Handle("PATCH "+tables+"/{table}", handle(s.patchTable))
	mux.Handle("DELETE "+tables+"/{table}", handle(s.deleteTable))
	server := httptest.NewServer(mux)
	s.url = server.URL
	t.Cleanup(func() {
		server.Close()
		s.stopJobs()
	})
	return s
}

// ClientOptions points a BigQuery client at the double, without credentials.
func (s *Server) ClientOptions() []option.ClientOption {
	return []option.ClientOption{option.WithEndpoint(s.URL()), option.WithoutAuthentication()}
}

// URL is the address of the REST API.
func (s *Server) URL() string { return s.url + "/" }

// Failure is an error as BigQuery reports it.
type Failure struct {
	// Code is the HTTP status when a call fails with it.
	Code            int
	Reason, Message string
}

func (f *Failure) Error() string { return f.Message }

func invalid(format string, args ...any) error {
	return &Failure{Code: http.StatusBadRequest, Reason: "invalid", Message: fmt.Sprintf(format, args...)}
}

func notFound(format string, args ...any) error {
	return &Failure{Code: http.StatusNotFound, Reason: "notFound", Message: "Not found: " + fmt.Sprintf(format, args...)}
}

func duplicate(format string, args ...any) error {
	return &Failure{Code: http.StatusConflict, Reason: "duplicate", Message: "Already Exists: " + fmt.Sprintf(format, args...)}
}

// failureOf takes any other error for a fault in the query.
func failureOf(err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	return &Failure{Code: http.StatusBadRequest, Reason: "invalidQuery", Message: err.Error()}
}

func handle[T any](serve func(*http.Request) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body any
		body, err := serve(r)
		w.Header().Set("Content-Type", "application/json")
		if err != nil {
			f := failureOf(err)
			w.WriteHeader(f.Code)
			body = map[string]any{"error": map[string]any{
				"code": f.Code, "message": f.Message, "errors": []map[string]string{{"reason": f.Reason, "message": f.Message}},
			}}
		}
		_ = json.NewEncoder(w).Encode(body) // the client may have gone
	})
}
