package stage_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// remoteStore finishes an upload a second later, even if its client has given up.
type remoteStore struct{ stage.Memory }

func (s *remoteStore) Put(ctx context.Context, name string, data []byte) error {
	done := make(chan error, 1)
	time.AfterFunc(time.Second, func() { done <- s.Memory.Put(context.Background(), name, data) })
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestAbortOutlastsUploadsUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, schema := new(remoteStore), typemap.Schema{{Name: "n", Type: typemap.Type{Kind: typemap.Int64}}}
		w, err := stage.NewWriter(t.Context(), store, stage.Options{Table: "t", Schema: schema, Limits: stage.Limits{PartSize: 1 << 10}})
		for n := int64(0); err == nil && n < 400; n++ {
			err = w.Write(typemap.Row{typemap.Int64Value(n)})
		}
		if err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		abortErr := w.Abort(t.Context())
		time.Sleep(time.Minute)
		if left, err := store.List(t.Context(), ""); len(left) > 0 || err != nil || abortErr != nil {
			t.Errorf("left %v: %v, %v", left, err, abortErr)
		}
	})
}
