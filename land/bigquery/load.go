package bigquery

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/http"
	"strings"
	"time"

	"cloud.google.com/go/bigquery"
	"cloud.google.com/go/bigquery/storage/managedwriter"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/internal/bqstream"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

const (
	loadStep        = "load"
	maxFilesPerLoad = 10_000
)

func (s *session) Load(ctx context.Context, staging driver.Staging) (loaded driver.Loaded, err error) {
	// Each load has a new table, which no job or stream of an earlier one can reach.
	if earlier, ok := s.staging[staging.Name]; ok {
		if err := s.deleteTable(ctx, earlier); err != nil {
			return loaded, classify(err)
		}
	}
	loaded.Name = staging.Name
	if s.loads++; s.loads > 1 {
		loaded.Name.Table += fmt.Sprintf("_%d", s.loads)
	}
	s.staging[staging.Name] = loaded.Name
	if err := s.createStaging(ctx, loaded.Name, staging.Schema); err != nil {
		return loaded, err
	}
	if s.opts.StorageWrite {
		loaded.Rows, err = s.stream(ctx, loaded.Name, staging)
	} else {
		loaded.Rows, err = s.loadFiles(ctx, loaded.Name, staging)
	}
	return loaded, err
}

// createStaging makes a table without partitions, so that a dataset's default
// partition expiry cannot drop old rows from it.
func (s *session) createStaging(ctx context.Context, name merge.Name, schema typemap.Schema) error {
	table := &bigquery.TableMetadata{Schema: fields(schema), ExpirationTime: time.Now().Add(s.opts.StagingExpiry)}
	err := s.call(ctx, func(ctx context.Context) error { return s.table(name).Create(ctx, table) })
	if failureOf(err).code == http.StatusConflict {
		return nil // the name is this attempt's alone, so a reply was lost
	}
	return classify(err)
}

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
		loader.Reservation, loader.JobTimeout = s.opts.Reservation, s.opts.JobTimeout
		loader.CreateDisposition, loader.WriteDisposition = bigquery.CreateNever, bigquery.WriteTruncate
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
		written, err := bqstream.Write(ctx, s.opts.Clients.Write, to, s.stagedRows(ctx, staging))
		record.ID, record.Rows, rows = written.Stream, written.Rows, written.Rows
		if err != nil && bqstream.Transient(err) {
			return fmt.Errorf("%w: %w", driver.ErrTransient, err)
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

// Close deletes the staging tables, which takes no job.
func (s *session) Close(ctx context.Context) (failures error) {
	for _, name := range s.staging {
		failures = errors.Join(failures, s.deleteTable(ctx, name))
	}
	return failures
}

func (s *session) deleteTable(ctx context.Context, name merge.Name) error {
	if err := s.call(ctx, s.table(name).Delete); err != nil && failureOf(err).code != http.StatusNotFound {
		return fmt.Errorf("delete %s: %w", name, err)
	}
	return nil
}
