package bqdouble_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/bigquery"
	"github.com/parquet-go/parquet-go"
	"google.golang.org/api/googleapi"

	"github.com/landfall/landfall/internal/e2e/bqdouble"
)

type client struct {
	*testing.T
	*bigquery.Client
	double *bqdouble.Server
}

func start(t *testing.T) client {
	double := bqdouble.Start(t, map[string]bqdouble.Dataset{"d": {}})
	bq, err := bigquery.NewClient(t.Context(), bqdouble.Project, double.ClientOptions()...)
	if err != nil {
		t.Fatal(err)
	}
	bq.Location = bqdouble.Location
	c := client{T: t, Client: bq, double: double}
	c.run(`CREATE TABLE d.t (id INT64 NOT NULL, day DATE, s STRING(3), j JSON) PARTITION BY day OPTIONS (require_partition_filter = TRUE);
		INSERT d.t (id, day, s) VALUES (1, DATE '2026-01-01', 'a'), (2, DATE '2026-01-02', 'bb'), (3, DATE '2026-01-02', NULL)`)
	return c
}

func (c client) wait(job *bigquery.Job, err error) (*bigquery.JobStatus, error) {
	for err == nil && !job.LastStatus().Done() {
		_, err = job.Status(c.Context())
	}
	if err != nil {
		return nil, err
	}
	return job.LastStatus(), job.LastStatus().Err()
}

func (c client) run(sql string) *bigquery.QueryStatistics {
	c.Helper()
	status, err := c.wait(c.Query(sql).Run(c.Context()))
	if err != nil {
		c.Fatalf("%v\n%s", err, sql)
	}
	return status.Statistics.Details.(*bigquery.QueryStatistics)
}

func (c client) wantError(what string, err error, want string) {
	c.Helper()
	if err == nil || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(want)) {
		c.Errorf("%s: got %v, want %q", what, err, want)
	}
}

const everyDay = "day >= DATE '2000-01-01'"

func TestRefusedStatements(t *testing.T) {
	c := start(t)
	for _, test := range [][2]string{
		{"SELECT id FROM d.T", "Not found"},
		{"CREATE TABLE missing.t (a INT64)", "Not found: Dataset"},
		{"CREATE TABLE d.t (a INT64)", "Already Exists"},
		{"CREATE TABLE d.u (a FLOAT64) CLUSTER BY a", "cluster"},
		{"CREATE TABLE d.u (a NUMERIC(38, 2))", "NUMERIC"},
		{"SELECT id FROM d.t", "partition elimination"},
		{"SELECT id FROM d.t WHERE day = DATE '2026-01-01' OR id = 1", "partition elimination"},
		{"SELECT id FROM d.t WHERE day = (SELECT DATE '2026-01-01')", "partition elimination"},
		{"MERGE d.t t USING (SELECT DATE '2026-01-01' AS day) s ON t.day = s.day WHEN MATCHED THEN DELETE", "partition elimination"},
		{"SELECT j = j FROM d.t WHERE " + everyDay, "JSON"},
		{"INSERT d.t (id, j) VALUES (4, '{}')", "JSON"},
		{"INSERT d.t (id, j) VALUES (4, PARSE_JSON('18446744073709551617'))", "round-trip"},
		{"INSERT d.t (id, s) VALUES (4, 'long')", "constraint"},
		{"INSERT d.t (id) VALUES (NULL)", "NULL"},
		{"MERGE d.t t USING (SELECT 1 AS id UNION ALL SELECT 1) s ON t.id = s.id AND " + everyDay + " WHEN MATCHED THEN UPDATE SET s = 'x'", "at most one source row"},
		{"BEGIN TRANSACTION; CREATE TABLE d.u (a INT64); COMMIT TRANSACTION", "in a transaction"},
		{"BEGIN TRANSACTION; DELETE FROM d.t WHERE " + everyDay + "; ASSERT @@row_count = 2 AS 'not two'; COMMIT TRANSACTION", "not two"},
	} {
		_, err := c.wait(c.Query(test[0]).Run(t.Context()))
		c.wantError(test[0], err, test[1])
	}
	if got := c.run("DELETE FROM d.t WHERE " + everyDay).NumDMLAffectedRows; got != 3 {
		t.Errorf("the table had %d rows after the failures, want 3", got)
	}
}

func TestRefusedJobs(t *testing.T) {
	c := start(t)
	for want, change := range map[string]func(*bigquery.Query){
		"Label":    func(q *bigquery.Query) { q.Labels = map[string]string{"load_id": "A:1"} },
		"job ID":   func(q *bigquery.Query) { q.JobID = "a.b" },
		"location": func(q *bigquery.Query) { q.Location = "US" },
	} {
		q := c.Query("SELECT 1")
		change(q)
		_, err := q.Run(t.Context())
		c.wantError(want, err, want)
	}
	q := c.Query("SELECT nothing")
	q.JobID = "used"
	_, err := c.wait(q.Run(t.Context()))
	c.wantError("a bad query", err, "nothing")
	_, err = q.Run(t.Context())
	if call, ok := errors.AsType[*googleapi.Error](err); !ok || call.Code != 409 {
		t.Errorf("a failed job's ID gave %v, want 409", err)
	}
}

func TestRefusedLoads(t *testing.T) {
	c := start(t)
	w := c.double.Storage.Client(t).Bucket(bqdouble.Bucket).Object("f").NewWriter(t.Context())
	type row struct {
		Doc string    `parquet:"doc"`
		At  time.Time `parquet:"at"` // in nanoseconds
	}
	if err := errors.Join(parquet.Write(w, []row{{"{}", time.Now()}}), w.Close()); err != nil {
		t.Fatal(err)
	}
	for want, schema := range map[string]bigquery.Schema{
		"Unsupported field type: JSON": {{Name: "doc", Type: bigquery.JSONFieldType}},
		"no such field at":             {{Name: "doc", Type: bigquery.StringFieldType}},
		"field doc has changed":        {{Name: "doc", Type: bigquery.IntegerFieldType}},
		"timestamp[ns":                 {{Name: "doc", Type: bigquery.StringFieldType}, {Name: "at", Type: bigquery.TimestampFieldType}},
	} {
		files := bigquery.NewGCSReference("gs://" + bqdouble.Bucket + "/f")
		files.SourceFormat, files.Schema = bigquery.Parquet, schema
		_, err := c.wait(c.Dataset("d").Table("loaded").LoaderFrom(files).Run(t.Context()))
		c.wantError(want, err, want)
	}
}

func TestTransactionsConflictByTable(t *testing.T) {
	c := start(t)
	update := func(day int) string {
		return fmt.Sprintf("UPDATE d.t SET s = 'x' WHERE day = DATE '2026-01-0%d';", day)
	}
	// This one holds the table until it is cancelled, long before its last statement.
	holder, err := c.Query("BEGIN TRANSACTION;" + update(1) + strings.Repeat("SELECT 1;", 20_000) + "COMMIT TRANSACTION").Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for jobs := len(c.double.Jobs()); len(c.double.Jobs()) < jobs+3; {
		time.Sleep(time.Millisecond)
	}
	rival := "BEGIN TRANSACTION;" + update(2) + "COMMIT TRANSACTION"
	_, err = c.wait(c.Query(rival).Run(t.Context()))
	c.wantError("an update of another partition", err, "aborted due to concurrent update")
	c.run("BEGIN TRANSACTION; INSERT d.t (id) VALUES (9); COMMIT TRANSACTION")

	_, err = c.wait(holder, holder.Cancel(t.Context()))
	c.wantError("the cancelled job", err, "stopped")
	c.run(rival)
}

func TestBytesFollowPartitionsAndColumns(t *testing.T) {
	c := start(t)
	for sql, want := range map[string]int64{
		"SELECT id FROM d.t WHERE " + everyDay:                             3*8 + 3*8,
		"SELECT id FROM d.t WHERE day = DATE '2026-01-01'":                 8 + 8,
		"SELECT s FROM d.t WHERE day = DATE '2026-01-02' AND id = 3":       2*8 + 2*8 + 4,
		"DELETE FROM d.t WHERE day = DATE '2026-01-01' AND day IS NULL":    0,
		"DELETE FROM d.t WHERE day = DATE '2026-01-01' AND id = 123456789": 8 + 8 + (8 + 8 + 3),
	} {
		if got := c.run(sql); got.TotalBytesProcessed != want || got.TotalBytesBilled != 10<<20 {
			t.Errorf("%s: %d bytes processed and %d billed, want %d and 10 MiB", sql, got.TotalBytesProcessed, got.TotalBytesBilled, want)
		}
	}
}
