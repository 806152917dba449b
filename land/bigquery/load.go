package bigquery

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"strings"
	"time"

	"cloud.google.com/go/bigquery"
	"cloud.google.com/go/bigquery/storage/managedwriter"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/cloud/bqstream"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

const (
	loadStep        = "load"
	maxFilesPerLoad = 10_000
)

func (s *session) loadFiles(ctx context.Context, name merge.Name, staging driver.Staging) (int64, error) {
	parts := staging.Manifest.Parts
	if len(parts) > maxFilesPerLoad {
		return 0, fmt.Errorf("a load job takes %d files and the batch has %d: raise Staging.PartSize, or split the batch", maxFilesPerLoad, len(parts))
	}
	files := bigquery.NewGCSReference()
	for _, part := range parts {
		files.URIs = append(files.URIs, s.bucket.URL(part.Name))
	}
	// Only an explicit schema selects DATETIME. MaxBadRecords stays zero.
	files.SourceFormat, files.Schema = bigquery.Parquet, fields(staging.Schema)

	j, err := s.run(ctx, merge.Statement{Step: loadStep}, func(ctx context.Context, j *job) (*bigquery.Job, error) {
		loader := s.table(name).LoaderFrom(files)
		loader.JobIDConfig, loader.Labels = j.config, j.labels
		// With a Reservation it would take paid slots, where the shared pool is free.
		loader.JobTimeout, loader.DestinationEncryptionConfig = s.opts.JobTimeout, encryption(staging)
		// The table is new. Truncating it would replace its schema, and so bring back a default collation.
		loader.CreateDisposition, loader.WriteDisposition = bigquery.CreateNever, bigquery.WriteAppend
		loader.DecimalTargetTypes = []bigquery.DecimalTargetType{bigquery.NumericTargetType, bigquery.BigNumericTargetType}
		return loader.Run(ctx)
	})
	if f := failureOf(err); f.reason == "notFound" && strings.Contains(f.message, "gs://") {
		return 0, fmt.Errorf("%w: %w", stage.ErrCorrupt, err)
	}
	if err != nil {
		return 0, err
	}
	rows, _ := figures(j.handle.LastStatus())
	return rows, nil
}

// stream records an unknown cost: the Storage Write API is billed by the bytes
// that it ingests, at its own price, and reports no figure.
func (s *session) stream(ctx context.Context, name merge.Name, staging driver.Staging) (rows int64, err error) {
	to := bqstream.Destination{
		Table: managedwriter.TableParentFromParts(name.Catalog, name.Schema, name.Table), Schema: staging.Schema, CallTimeout: s.opts.CallTimeout,
	}
	err = s.log.Record(loadStep, "", func(record *audit.Statement) error {
		// Another new table would only start the wait again.
		err := repeat(ctx, patience{total: s.opts.CallTimeout, longestPause: 5 * time.Second}, bqstream.TableUnseen, func() error {
			written, err := bqstream.Write(ctx, s.opts.Clients.Write, to, s.stagedRows(ctx, staging))
			record.ID, record.Rows, rows = written.Stream, written.Rows, written.Rows
			return err
		})
		if err != nil && bqstream.Transient(err) {
			return transient(err)
		}
		return err
	})
	return rows, err
}

func (s *session) stagedRows(ctx context.Context, staging driver.Staging) iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) {
		for _, part := range staging.Manifest.Parts {
			data, err := s.store.Get(ctx, part.Name)
			if errors.Is(err, fs.ErrNotExist) {
				err = fmt.Errorf("%w: %w", stage.ErrCorrupt, err)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for row, err := range part.Read(data, staging.Schema) {
				if !yield(row, err) || err != nil {
					return
				}
			}
		}
	}
}
