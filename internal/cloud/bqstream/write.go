// Package bqstream fills a BigQuery staging table through the Storage Write API.
package bqstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"cloud.google.com/go/bigquery/storage/apiv1/storagepb"
	"cloud.google.com/go/bigquery/storage/managedwriter"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall/landfall/typemap"
)

const (
	requestBytes = 2 << 20
	// maxRowBytes leaves room for the descriptor within the 10 MB that a request may hold.
	maxRowBytes = 9_000_000
	inFlight    = 4
)

var (
	errNotCommitted = errors.New("the stream was not committed")
	errCommitting   = errors.New("commit the stream")
)

// Written describes a stream.
type Written struct {
	Stream string
	// Rows is the server's count.
	Rows int64
}

// Destination is an empty table, named projects/P/datasets/D/tables/T.
type Destination struct {
	Table  string
	Schema typemap.Schema
	// CallTimeout bounds each wait for the server.
	CallTimeout time.Duration
}

type writer struct {
	Destination
	client *managedwriter.Client
	stream *managedwriter.ManagedStream

	request [][]byte
	bytes   int
	offset  int64
	pending []*managedwriter.AppendResult
}

// Write sends rows down one pending stream, so that the table gets all or none.
func Write(ctx context.Context, client *managedwriter.Client, to Destination, rows iter.Seq2[typemap.Row, error]) (written Written, err error) {
	w := &writer{Destination: to, client: client}
	// The stream keeps its context, so only a timer can bound its creation.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	late := time.AfterFunc(to.CallTimeout, func() { cancel(context.DeadlineExceeded) })
	w.stream, err = client.NewManagedStream(ctx,
		managedwriter.WithDestinationTable(to.Table), managedwriter.WithType(managedwriter.PendingStream),
		managedwriter.WithSchemaDescriptor(descriptor(to.Schema)), managedwriter.EnableWriteRetries(true))
	late.Stop()
	if err != nil {
		return written, errors.Join(err, context.Cause(ctx))
	}
	defer w.stream.Close() //nolint:errcheck // It returns io.EOF when all is well.
	written.Stream = w.stream.StreamName()
	for row, err := range rows {
		if err == nil {
			err = w.add(ctx, encode(row))
		}
		if err != nil {
			return written, err
		}
	}
	if err := w.send(ctx, 0); err != nil {
		return written, err
	}
	if written.Rows, err = w.commit(ctx); err != nil {
		return written, fmt.Errorf("%w: %w", errCommitting, err)
	}
	return written, nil
}

func (w *writer) add(ctx context.Context, row []byte) error {
	if len(row) > maxRowBytes {
		return fmt.Errorf("row %d has %d bytes, too many for the Storage Write API: use load jobs", w.offset+int64(len(w.request))+1, len(row))
	}
	const framing = 5
	if w.bytes+len(row) > requestBytes {
		if err := w.send(ctx, inFlight); err != nil {
			return err
		}
	}
	w.request, w.bytes = append(w.request, row), w.bytes+len(row)+framing
	return nil
}

// send appends the waiting rows, and checks results until few enough are pending.
func (w *writer) send(ctx context.Context, leavePending int) error {
	if len(w.request) > 0 {
		result, err := w.stream.AppendRows(ctx, w.request, managedwriter.WithOffset(w.offset))
		if err != nil {
			return err
		}
		w.pending, w.offset = append(w.pending, result), w.offset+int64(len(w.request))
		w.request, w.bytes = nil, 0
	}
	ctx, cancel := context.WithTimeout(ctx, w.CallTimeout)
	defer cancel()
	for ; len(w.pending) > leavePending; w.pending = slices.Delete(w.pending, 0, 1) {
		// At an offset, "already exists" means that a resent request had been written.
		if _, err := w.pending[0].GetResult(ctx); err != nil && status.Code(err) != codes.AlreadyExists {
			return err
		}
	}
	return nil
}

func (w *writer) commit(ctx context.Context) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, w.CallTimeout)
	defer cancel()
	rows, err := w.stream.Finalize(ctx)
	if err != nil {
		return 0, err
	}
	name := w.stream.StreamName()
	reply, err := w.client.BatchCommitWriteStreams(ctx, &storagepb.BatchCommitWriteStreamsRequest{Parent: w.Table, WriteStreams: []string{name}})
	if err != nil || reply.GetCommitTime() != nil && len(reply.GetStreamErrors()) == 0 {
		return rows, err
	}
	// A nil error is not success. But the client may have repeated a call that was.
	stream, err := w.client.GetWriteStream(ctx, &storagepb.GetWriteStreamRequest{Name: name})
	if err == nil && stream.GetCommitTime() == nil {
		err = fmt.Errorf("%w: %v", errNotCommitted, reply.GetStreamErrors())
	}
	return rows, err
}

// TableUnseen reports whether the table is still empty, and the API may only not know of it yet.
// For a table that was just created, it often answers "permission denied".
func TableUnseen(err error) bool {
	code := status.Code(err)
	return (code == codes.NotFound || code == codes.PermissionDenied) && !errors.Is(err, errCommitting)
}

// Transient reports whether a new table and stream may fare better.
func Transient(err error) bool {
	return errors.Is(err, errNotCommitted) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, io.EOF) || slices.Contains([]codes.Code{
		codes.Unavailable, codes.Internal, codes.Aborted, codes.DeadlineExceeded, codes.ResourceExhausted, codes.OutOfRange, codes.NotFound,
	}, status.Code(err))
}
