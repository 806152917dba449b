package bigquery

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"cloud.google.com/go/bigquery"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/stage"
	"github.com/landfall/landfall/typemap"
)

// stagingTable is one that the session may have created.
type stagingTable struct {
	driver.Loaded
	// parts is nil until it has been filled with them.
	parts []stage.Part
}

// Load keeps a table that already holds the same parts: it does not go with a connection.
func (s *session) Load(ctx context.Context, staging driver.Staging) (driver.Loaded, error) {
	if earlier := s.staging[staging.Name]; earlier.parts != nil && slices.Equal(earlier.parts, staging.Manifest.Parts) {
		return earlier.Loaded, nil
	}
	table, err := s.createStaging(ctx, staging)
	loaded := driver.Loaded{Name: table}
	switch {
	case err != nil:
	case s.opts.StorageWrite:
		loaded.Rows, err = s.stream(ctx, table, staging)
	default:
		loaded.Rows, err = s.loadFiles(ctx, table, staging)
	}
	if err == nil {
		s.staging[staging.Name] = stagingTable{Loaded: loaded, parts: slices.Clone(staging.Manifest.Parts)}
	}
	return loaded, err
}

// nextStagingName deletes the table that was last made for a name. The next is a new one,
// which no job or stream of the last can reach.
func (s *session) nextStagingName(ctx context.Context, asked merge.Name) (merge.Name, error) {
	if earlier, ok := s.staging[asked]; ok {
		s.staging[asked] = stagingTable{Loaded: earlier.Loaded}
		if err := s.deleteTable(ctx, earlier.Name); err != nil {
			return asked, classify(err)
		}
	}
	name := asked
	if s.loads++; s.loads > 1 {
		name.Table += fmt.Sprintf("_%d", s.loads)
	}
	s.staging[asked] = stagingTable{Loaded: driver.Loaded{Name: name}}
	return name, nil
}

// createStaging makes a table without partitions, so that a dataset's default partition expiry
// cannot drop old rows from it. The API takes no job, but cannot decline the dataset's default
// collation, which would make one key of "a" and "A". There, DDL makes the table anew.
func (s *session) createStaging(ctx context.Context, staging driver.Staging) (merge.Name, error) {
	name, err := s.nextStagingName(ctx, staging.Name)
	if err != nil {
		return name, err
	}
	expires := time.Now().Add(s.opts.StagingExpiry).Truncate(time.Millisecond)
	table := &bigquery.TableMetadata{Schema: fields(staging.Schema), ExpirationTime: expires, EncryptionConfig: encryption(staging)}
	err = s.call(ctx, func(ctx context.Context) error { return s.table(name).Create(ctx, table) })
	if err != nil && failureOf(err).code != http.StatusConflict { // the name is this attempt's alone, so a conflict is a lost reply
		return name, classify(err)
	}
	if collated, err := s.isCollated(ctx, name, staging.Schema); !collated || err != nil {
		return name, err
	}
	if name, err = s.nextStagingName(ctx, staging.Name); err != nil {
		return name, err
	}
	sql := sqltext.Syntax{Dialect: typemap.BigQuery}
	return name, s.Exec(ctx, merge.Statement{Step: merge.StepCreate, SQL: sql.CreateTable(sqltext.Table{
		Path: sql.Path(name.Catalog, name.Schema, name.Table), Columns: staging.Schema, BareTypes: true,
		Expires: expires, TableOptions: sqltext.TableOptions{EncryptionKey: staging.EncryptionKey},
	})})
}

func (s *session) isCollated(ctx context.Context, name merge.Name, schema typemap.Schema) (bool, error) {
	if !slices.ContainsFunc(schema, func(c typemap.Column) bool { return c.Type.Kind == typemap.String }) {
		return false, nil
	}
	table, err := s.metadata(ctx, name)
	if failureOf(err).reason == "notFound" { // it was made a moment ago
		return false, transient(err)
	} else if err != nil {
		return false, classify(err)
	}
	return slices.ContainsFunc(table.Schema, func(field *bigquery.FieldSchema) bool { return field.Collation != "" }), nil
}

func encryption(staging driver.Staging) *bigquery.EncryptionConfig {
	if staging.EncryptionKey == "" {
		return nil
	}
	return &bigquery.EncryptionConfig{KMSKeyName: staging.EncryptionKey}
}

// Close deletes the staging tables, which takes no job.
func (s *session) Close(ctx context.Context) (failures error) {
	for _, table := range s.staging {
		failures = errors.Join(failures, s.deleteTable(ctx, table.Name))
	}
	return failures
}

func (s *session) deleteTable(ctx context.Context, name merge.Name) error {
	if err := s.call(ctx, s.table(name).Delete); err != nil && failureOf(err).code != http.StatusNotFound {
		return fmt.Errorf("delete %s: %w", name, err)
	}
	return nil
}
