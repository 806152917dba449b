package bqdouble

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/landfall/landfall/internal/e2e/engine"
)

var columnNamePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,299}$`)

// table is guarded by Server.data.
type table struct {
	name             engine.Name
	columns          []engine.Column
	description      string
	partition, unit  string
	cluster          []string
	requireFilter    bool
	view             bool
	created, expires time.Time
	partitionExpiry  time.Duration
	labels           map[string]string
	encryptionKey    string
	rowPolicy        bool
	tagged           []string // the columns with a policy tag
	altered          []time.Time
	updates          int // of its metadata

	holder  *transaction
	mutated int // Server.commits at its last update or delete
}

func (t *table) column(name string) int {
	return slices.IndexFunc(t.columns, func(c engine.Column) bool { return strings.EqualFold(c.Name, name) })
}

// partitionOf is DuckDB's expression for a row's partition. Integer ranges are
// taken to be one wide.
func (t *table) partitionOf() string {
	if t.unit == "RANGE" {
		return engine.Ident(t.partition)
	}
	return fmt.Sprintf("date_trunc('%s', make_timestamp(epoch_us(%s)))", t.unit, engine.Ident(t.partition))
}

// Tables returns the names of all tables.
func (s *Server) Tables() []engine.Name {
	s.data.Lock()
	defer s.data.Unlock()
	return slices.Collect(maps.Keys(s.tables))
}

// Created is a table as it was when it was made.
type Created struct {
	engine.Name
	EncryptionKey string
	Expires       time.Time
}

// Created returns every table that was ever made.
func (s *Server) Created() []Created {
	s.data.Lock()
	defer s.data.Unlock()
	return slices.Clone(s.made)
}

// AddRowPolicy gives a table a row access policy that admits every row, and hides the figures of jobs that read it.
func (s *Server) AddRowPolicy(dataset, name string) {
	s.data.Lock()
	defer s.data.Unlock()
	s.tables[engine.Name{Catalog: Project, Schema: dataset, Table: name}].rowPolicy = true
}

// AddPolicyTag gives a column a policy tag that admits the loader.
func (s *Server) AddPolicyTag(dataset, name, column string) {
	s.data.Lock()
	defer s.data.Unlock()
	t := s.tables[engine.Name{Catalog: Project, Schema: dataset, Table: name}]
	t.tagged = append(t.tagged, column)
}

func (s *Server) getDataset(r *http.Request) (*bq.Dataset, error) {
	if _, known := s.datasets[r.PathValue("dataset")]; !known || r.PathValue("project") != Project {
		return nil, notFound("Dataset %s:%s", r.PathValue("project"), r.PathValue("dataset"))
	}
	return &bq.Dataset{Location: Location}, nil
}

// collate gives a text column or member its dataset's default, unless it names a collation.
func (s *Server) collate(dataset string, c engine.Column) engine.Column {
	c.Members = slices.Clone(c.Members)
	for i, member := range c.Members {
		c.Members[i] = s.collate(dataset, member)
	}
	if base, _ := c.Parameters(); base == "STRING" && c.Collation == nil {
		c.Collation = new(s.datasets[dataset].Collation)
	}
	return c
}

func isCollated(c engine.Column) bool { return c.Collation != nil && *c.Collation != "" }

func (s *Server) find(name engine.Name) (*table, error) {
	if t := s.tables[name]; t != nil {
		return t, nil
	}
	return nil, notFound("Table %s:%s.%s was not found in location %s", name.Catalog, name.Schema, name.Table, Location)
}

// exec runs DuckDB's SQL on a connection of its own.
func (s *Server) exec(sql string) error {
	conn, err := s.engine.Connect()
	if err != nil {
		return err
	}
	if err = conn.Exec("BEGIN; " + sql + "; COMMIT"); err != nil {
		_ = conn.Exec("ROLLBACK") // fails if the transaction never began
	}
	return errors.Join(err, conn.Close())
}

// create makes a table, with the rows of a query if there is one, in one step.
func (s *Server) create(t *table, query string) error {
	dataset, known := s.datasets[t.name.Schema]
	if !known || t.name.Catalog != Project {
		return notFound("Dataset %s:%s", t.name.Catalog, t.name.Schema)
	}
	if t.expires.IsZero() && dataset.TableExpiry > 0 {
		t.expires = time.Now().Add(dataset.TableExpiry)
	}
	if t.partitionExpiry == 0 && t.partition != "" && t.unit != "RANGE" {
		t.partitionExpiry = dataset.PartitionExpiry
	}
	var definitions []string
	for i, c := range t.columns {
		if t.columns[i] = s.collate(t.name.Schema, c); isCollated(t.columns[i]) && slices.Contains(t.cluster, c.Name) {
			return invalid("Collation is not supported on clustering field %s", c.Name)
		}
		definition, err := define(t.columns[i])
		if err != nil {
			return err
		}
		definitions = append(definitions, definition)
	}
	sql := fmt.Sprintf("CREATE OR REPLACE TABLE %s (%s)", t.name.Physical(), strings.Join(definitions, ", "))
	if query != "" {
		sql += "; INSERT INTO " + t.name.Physical() + " " + query
	}
	if t.view {
		sql = "CREATE OR REPLACE VIEW " + t.name.Physical() + " AS " + query
	}
	if err := s.exec(sql); err != nil {
		return err
	}
	s.made = append(s.made, Created{Name: t.name, EncryptionKey: t.encryptionKey, Expires: t.expires})
	s.tables[t.name], t.created = t, cmp.Or(t.created, time.Now()) // an ALTER comes here too
	return nil
}

func (s *Server) drop(name engine.Name) error {
	t, err := s.find(name)
	if err != nil {
		return err
	}
	delete(s.tables, name)
	return s.exec(map[bool]string{false: "DROP TABLE ", true: "DROP VIEW "}[t.view] + name.Physical())
}

func tableIn(r *http.Request) engine.Name {
	return engine.Name{Catalog: r.PathValue("project"), Schema: r.PathValue("dataset"), Table: r.PathValue("table")}
}

func (s *Server) insertTable(r *http.Request) (*bq.Table, error) {
	var request bq.Table
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || request.TimePartitioning != nil {
		return nil, invalid("The double creates partitioned tables only by DDL: %v", err)
	}
	t := &table{name: tableIn(r), columns: fromSchema(request.Schema), description: request.Description}
	t.name.Table = request.TableReference.TableId
	if request.EncryptionConfiguration != nil {
		t.encryptionKey = request.EncryptionConfiguration.KmsKeyName
	}
	if request.ExpirationTime > 0 {
		t.expires = time.UnixMilli(request.ExpirationTime)
	}
	s.data.Lock()
	defer s.data.Unlock()
	if s.tables[t.name] != nil {
		return nil, duplicate("Table %s", t.name)
	}
	return &request, s.create(t, "")
}

func (s *Server) deleteTable(r *http.Request) (struct{}, error) {
	s.data.Lock()
	defer s.data.Unlock()
	return struct{}{}, s.drop(tableIn(r))
}

func (s *Server) getTable(r *http.Request) (*bq.Table, error) {
	s.data.Lock()
	defer s.data.Unlock()
	t, err := s.find(tableIn(r))
	if err != nil {
		return nil, err
	}
	out := t.resource()
	if t.view {
		return out, nil
	}
	conn, err := s.engine.Connect()
	if err != nil {
		return nil, err
	}
	defer conn.Close() //nolint:errcheck // It only counted.
	rows, err := conn.Int("SELECT count(*) FROM " + t.name.Physical())
	out.NumRows = uint64(rows)
	return out, err
}

func (t *table) etag() string { return fmt.Sprint(t.created.UnixNano(), "-", t.updates) }

func (t *table) resource() *bq.Table {
	out := &bq.Table{Type: "TABLE", Location: Location, CreationTime: t.created.UnixMilli(), Schema: new(bq.TableSchema), RequirePartitionFilter: t.requireFilter}
	out.Description, out.Labels, out.Etag = t.description, t.labels, t.etag()
	if t.encryptionKey != "" {
		out.EncryptionConfiguration = &bq.EncryptionConfiguration{KmsKeyName: t.encryptionKey}
	}
	for _, c := range t.columns {
		field := toField(c)
		if slices.Contains(t.tagged, c.Name) {
			field.PolicyTags = &bq.TableFieldSchemaPolicyTags{Names: []string{"projects/p/locations/eu/taxonomies/1/policyTags/2"}}
		}
		out.Schema.Fields = append(out.Schema.Fields, field)
	}
	if !t.expires.IsZero() {
		out.ExpirationTime = t.expires.UnixMilli()
	}
	if t.cluster != nil {
		out.Clustering = &bq.Clustering{Fields: t.cluster}
	}
	if t.unit == "RANGE" {
		out.RangePartitioning = &bq.RangePartitioning{Field: t.partition}
	} else if t.partition != "" {
		out.TimePartitioning = &bq.TimePartitioning{Field: t.partition, Type: t.unit, ExpirationMs: t.partitionExpiry.Milliseconds()}
	}
	return out
}
