package gcsdouble_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/api/option"
	raw "google.golang.org/api/storage/v1"

	"github.com/landfall/landfall/internal/e2e/gcsdouble"
	"github.com/landfall/landfall/internal/tests/storetest"
	"github.com/landfall/landfall/stage/gcs"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func start(t *testing.T) (*gcsdouble.Server, *gcs.Store) {
	double := gcsdouble.Start(t, "b")
	return double, must(gcs.New(double.Client(t), "gs://b/stage"))
}

func wantNothing(t *testing.T, double *gcsdouble.Server, putErr error) {
	t.Helper()
	if _, err := double.Read("b", "stage/part"); putErr == nil || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Put gave %v, and reading the object %v", putErr, err)
	}
}

func TestContract(t *testing.T) {
	double, store := start(t)
	must(0, must(gcs.New(double.Client(t), "gs://b/stage2")).Put(t.Context(), "other", []byte("x")))
	storetest.Run(t, store)
}

func TestRetryMeetsItsOwnWrite(t *testing.T) {
	double, store := start(t)
	double.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		double.Intercept(nil)
		next.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	if err := store.Put(t.Context(), "part", []byte("rows")); err != nil || string(must(double.Read("b", "stage/part"))) != "rows" {
		t.Error(err)
	}
}

func TestDamageInTransitPublishesNothing(t *testing.T) {
	double, store := start(t)
	double.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(must(io.ReadAll(r.Body)), []byte("paid"), []byte("void"))))
		next.ServeHTTP(w, r)
	})
	wantNothing(t, double, store.Put(t.Context(), "part", []byte("paid")))
}

func TestLargeUploadIsWholeOrAbsent(t *testing.T) {
	double, store := start(t)
	data := bytes.Repeat([]byte("0123456789"), 2<<20)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	double.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(w, r)
		if strings.HasPrefix(r.Header.Get("Content-Range"), "bytes 0-") {
			cancel()
		}
	})
	wantNothing(t, double, store.Put(ctx, "part", data))
	if err := store.Put(t.Context(), "part", data); err != nil || !bytes.Equal(must(store.Get(t.Context(), "part")), data) {
		t.Errorf("the second try gave %v, or other bytes", err)
	}
}

// Cloud Storage keeps an object of a versioned bucket, unless the request names its generation.
func TestDeleteNamesTheGeneration(t *testing.T) {
	double, store := start(t)
	must(0, store.Put(t.Context(), "part", []byte("rows")))
	want := must(double.Client(t).Bucket("b").Object("stage/part").Attrs(t.Context())).Generation
	var got atomic.Int64
	double.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodDelete {
			generation, _ := strconv.ParseInt(r.FormValue("generation"), 10, 64)
			got.Store(generation)
		}
		next.ServeHTTP(w, r)
	})
	if err := store.Delete(t.Context(), []string{"part"}); err != nil || got.Load() != want {
		t.Errorf("deleted the generation %d, want %d: %v", got.Load(), want, err)
	}
}

func TestRetriesAreBounded(t *testing.T) {
	double, store := start(t)
	var requests atomic.Int64
	double.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		requests.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	wantNothing(t, double, store.Put(t.Context(), "part", []byte("x")))
	if n := requests.Load(); n < 2 || n > 6 {
		t.Errorf("%d requests", n)
	}
}

func TestLifecycleRewritesNoRuleOfAnother(t *testing.T) {
	double, store := start(t)
	// The raw API keeps what the client's own types would drop.
	buckets := must(raw.NewService(t.Context(), option.WithEndpoint(double.URL()), option.WithoutAuthentication())).Buckets
	rules := func() []*raw.BucketLifecycleRule { return must(buckets.Get("b").Do()).Lifecycle.Rule }
	remove := func(when raw.BucketLifecycleRuleCondition) *raw.BucketLifecycleRule {
		return &raw.BucketLifecycleRule{Action: &raw.BucketLifecycleRuleAction{Type: "Delete"}, Condition: &when}
	}
	own := remove(raw.BucketLifecycleRuleCondition{Age: new(int64(14)), MatchesPrefix: []string{"stage/"}})
	must(0, errors.Join(store.AddLifecycleRule(t.Context(), 3), store.AddLifecycleRule(t.Context(), 0)))
	if diff := cmp.Diff([]*raw.BucketLifecycleRule{own}, rules()); diff != "" {
		t.Error(diff)
	}

	both := []*raw.BucketLifecycleRule{remove(raw.BucketLifecycleRuleCondition{Age: new(int64(30)), MatchesPattern: `\.tmp$`}), own}
	must(buckets.Patch("b", &raw.Bucket{Lifecycle: &raw.BucketLifecycle{Rule: both}}).Do())
	if err := store.AddLifecycleRule(t.Context(), 0); err != nil {
		t.Errorf("a rule that is already there gave %v", err)
	}
	if err := store.AddLifecycleRule(t.Context(), 7); err == nil || !strings.Contains(err.Error(), `7 days and the prefix "stage/"`) {
		t.Errorf("got %v", err)
	}
	if diff := cmp.Diff(both, rules()); diff != "" {
		t.Error(diff)
	}
	if err := must(gcs.New(double.Client(t), "gs://b")).AddLifecycleRule(t.Context(), 0); err == nil {
		t.Error("a rule was added for the whole bucket")
	}
	if _, err := gcs.New(double.Client(t), "gs://b/a*"); err == nil {
		t.Error("a wildcard was taken")
	}
}
