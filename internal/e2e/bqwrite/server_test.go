package bqwrite_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"cloud.google.com/go/bigquery/storage/apiv1/storagepb"
	"cloud.google.com/go/bigquery/storage/managedwriter"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/landfall/landfall/internal/cloud/bqstream"
	"github.com/landfall/landfall/internal/e2e/bqwrite"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/typemap"
)

const tableName = "projects/p/datasets/d/tables/t"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// table has one STRING column, and counts its rows.
type table struct {
	rows    atomic.Int64
	dropped bool
}

func (*table) Fields(_, _, _ string) ([]bqwrite.Field, bool) {
	return []bqwrite.Field{{Name: "Note", Type: "STRING"}}, true
}

func (t *table) Append(_, _, _ string, rows [][]*string) error {
	if t.dropped {
		return errors.New("dropped")
	}
	t.rows.Add(int64(len(rows)))
	return nil
}

func start(t *testing.T, target *table) (*bqwrite.Server, *managedwriter.Client) {
	double := bqwrite.Start(t, target)
	client := must(managedwriter.NewClient(t.Context(), "p", double.ClientOptions()...))
	t.Cleanup(func() { must(0, client.Close()) })
	return double, client
}

func write(t *testing.T, client *managedwriter.Client, schema string, rows, size int) (bqstream.Written, error) {
	batch := make([]typemap.Row, rows)
	for i := range batch {
		batch[i] = typemap.Row{typemap.StringValue(strings.Repeat("x", size))}
	}
	to := bqstream.Destination{Table: tableName, Schema: must(typemap.ParseSchema(schema)), CallTimeout: time.Minute}
	return bqstream.Write(t.Context(), client, to, land.Rows(batch...))
}

func TestLostRepliesDoubleNothing(t *testing.T) {
	for _, method := range []string{"none", "AppendRows", "FinalizeWriteStream", "BatchCommitWriteStreams"} {
		for _, after := range []bool{false, true} {
			target := new(table)
			double, client := start(t, target)
			double.Inject(bqwrite.Fault{Method: method, Code: codes.Unavailable, After: after})
			// Several requests, and more than one may hold.
			written, err := write(t, client, "note:string", 150, 100_000)
			whole := err == nil && written.Rows == 150 && target.rows.Load() == 150
			// Requests behind a failed one may be refused, which leaves the table empty.
			if !whole && (method != "AppendRows" || !bqstream.Transient(err) || target.rows.Load() != 0) {
				t.Errorf("%s, after acting %t: %d rows landed, %+v, %v", method, after, target.rows.Load(), written, err)
			}
		}
	}
}

func TestFailuresLandNothing(t *testing.T) {
	target := &table{dropped: true}
	_, client := start(t, target)
	if _, err := write(t, client, "note:string", 1, 1); !bqstream.Transient(err) {
		t.Errorf("a commit with stream errors gave %v", err)
	}
	for schema, size := range map[string]int{"note:string": 9_500_000, "other:string": 1, "note:bytes": 1} {
		if _, err := write(t, client, schema, 1, size); err == nil || bqstream.Transient(err) {
			t.Errorf("%s of %d bytes gave %v", schema, size, err)
		}
	}
}

func TestDoubleEnforcesOffsetsAndOrder(t *testing.T) {
	target := new(table)
	_, client := start(t, target)
	stream := must(client.NewManagedStream(t.Context(), managedwriter.WithDestinationTable(tableName),
		managedwriter.WithType(managedwriter.PendingStream), managedwriter.WithSchemaDescriptor(&descriptorpb.DescriptorProto{Name: new("Row")})))
	appendAt := func(offset int64, want codes.Code) {
		t.Helper()
		if _, err := must(stream.AppendRows(t.Context(), [][]byte{{}}, managedwriter.WithOffset(offset))).GetResult(t.Context()); status.Code(err) != want {
			t.Errorf("offset %d gave %v, want %v", offset, err, want)
		}
	}
	commit := func(wantErrors int, wantRows int64) {
		t.Helper()
		reply := must(client.BatchCommitWriteStreams(t.Context(), &storagepb.BatchCommitWriteStreamsRequest{WriteStreams: []string{stream.StreamName()}}))
		if len(reply.GetStreamErrors()) != wantErrors || target.rows.Load() != wantRows {
			t.Errorf("the commit gave %v, and the table has %d rows", reply, target.rows.Load())
		}
	}
	appendAt(0, codes.OK)
	appendAt(0, codes.AlreadyExists)
	appendAt(2, codes.OutOfRange)
	commit(1, 0)
	must(stream.Finalize(t.Context()))
	appendAt(1, codes.InvalidArgument)
	commit(0, 1)
	commit(1, 1)
}
