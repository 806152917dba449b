package s3double

import (
	"fmt"
	"testing"

	"github.com/landfall/landfall/internal/tests/storetest"
	"github.com/landfall/landfall/stage/s3"
)

func TestStore(t *testing.T) {
	double := Start(t)
	store, err := s3.New(double.Client(), "s3://"+Bucket+"/a b/c")
	if err != nil {
		t.Fatal(err)
	}
	storetest.Run(t, store)

	const objects = 1001 // one more than a page
	for i := range objects {
		if err := store.Put(t.Context(), fmt.Sprint("many/", i), []byte("x")); err != nil {
			t.Fatal(err)
		}
	}
	if listed, err := store.List(t.Context(), "many/"); len(listed) != objects {
		t.Errorf("listed %d objects: %v", len(listed), err)
	}
	if data, err := double.Read(Bucket, "a b/c/many/7"); string(data) != "x" {
		t.Errorf("the bucket holds %q: %v", data, err)
	}
}

func TestConflictIsRetried(t *testing.T) {
	double := Start(t)
	store, err := s3.New(double.Client(), "s3://"+Bucket)
	if err != nil {
		t.Fatal(err)
	}
	double.Conflict(1)
	if err := store.Put(t.Context(), "part", []byte("rows")); err != nil {
		t.Fatal(err)
	}
	if data, err := double.Read(Bucket, "part"); string(data) != "rows" {
		t.Errorf("the bucket holds %q: %v", data, err)
	}
}
