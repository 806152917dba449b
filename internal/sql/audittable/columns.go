package audittable

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/landfall/landfall/audit"
	"github.com/landfall/landfall/typemap"
)

// maxText is what a table keeps of an error.
const maxText = 2000

// column ties a column of an audit table to a field.
type column struct {
	name string
	kind typemap.Kind
	get  func() typemap.Value
	set  func(typemap.Value) error
}

func bind[T any](name string, kind typemap.Kind, field *T, to func(T) typemap.Value, from func(typemap.Value) T) column {
	return column{name, kind, func() typemap.Value { return to(*field) }, func(v typemap.Value) error {
		*field = from(v)
		return nil
	}}
}

func text[T ~string](name string, field *T) column {
	return bind(name, typemap.String, field, func(s T) typemap.Value {
		return typemap.StringValue(strings.ToValidUTF8(string(s[:min(len(s), maxText)]), "?"))
	}, func(v typemap.Value) T { return T(v.Text()) })
}

func integer(name string, field *int64) column {
	return bind(name, typemap.Int64, field, typemap.Int64Value, typemap.Value.Int64)
}

func number(name string, field *float64) column {
	return bind(name, typemap.Float64, field, typemap.Float64Value, typemap.Value.Float64)
}

func flag(name string, field *bool) column {
	return bind(name, typemap.Bool, field, typemap.BoolValue, typemap.Value.Bool)
}

func instant(name string, field *time.Time) column {
	return bind(name, typemap.Timestamp, field, typemap.TimestampValue, typemap.Value.Time)
}

func milliseconds(name string, field *time.Duration) column {
	return bind(name, typemap.Int64, field, func(d time.Duration) typemap.Value { return typemap.Int64Value(d.Milliseconds()) },
		func(v typemap.Value) time.Duration { return time.Duration(v.Int64()) * time.Millisecond })
}

// document keeps a field as JSON text.
func document[T any](name string, field *T) column {
	return column{name, typemap.String, func() typemap.Value {
		data, err := json.Marshal(field)
		if err != nil { // a watermark that the load was refused for
			data = []byte("null")
		}
		return typemap.StringValue(string(data))
	}, func(v typemap.Value) error { return json.Unmarshal([]byte(v.Text()), field) }}
}

func costColumns(c *audit.Cost) []column {
	return []column{
		flag("cost_known", &c.Known), integer("bytes_scanned", &c.BytesScanned), integer("bytes_billed", &c.BytesBilled),
		milliseconds("slot_ms", &c.SlotTime), number("estimated_credits", &c.EstimatedCredits), number("credits", &c.Credits),
	}
}

// header starts each row of both tables.
type header struct {
	format int64
	// revision grows when figures are filled in later. The highest holds.
	revision int64
}

func (h *header) columns(l *audit.Load) []column {
	return []column{
		instant("load_started_at", &l.Started), integer("format", &h.format), integer("revision", &h.revision),
		text("pipeline", &l.Pipeline), text("table_name", &l.Table), text("load_id", &l.LoadID), text("attempt", &l.Attempt),
	}
}

type runRow struct {
	header
	audit.Load
	cost audit.Cost
}

func (r *runRow) columns() []column {
	return append(append(r.header.columns(&r.Load),
		text("env", &r.Env), document("labels", &r.Labels), text("dialect", &r.Dialect), text("kind", &r.Kind),
		text("outcome", &r.Outcome), text("error", &r.Error), milliseconds("duration_ms", &r.Duration),
		integer("rows_read", &r.Read), integer("rows_inserted", &r.Inserted), integer("rows_updated", &r.Updated),
		integer("rows_deleted", &r.Deleted), integer("rows_duplicate", &r.Duplicate), integer("rows_stale", &r.Stale),
		integer("rows_rejected", &r.Rejected), integer("rows_removed", &r.Removed),
		document("watermark", &r.Watermark), document("violations", &r.Violations),
		integer("partitions", &r.Partitions), flag("unpruned", &r.Unpruned), milliseconds("freshness_ms", &r.Freshness),
	), costColumns(&r.cost)...)
}

// statementRow has no SQL, which can quote keys.
type statementRow struct {
	header
	load     audit.Load
	position int64
	audit.Statement
}

func (r *statementRow) columns() []column {
	return append(append(r.header.columns(&r.load),
		integer("position", &r.position), text("step", &r.Step), text("statement_id", &r.ID), text("parent_id", &r.Parent),
		instant("started_at", &r.Started), milliseconds("duration_ms", &r.Duration), integer("row_count", &r.Rows), text("error", &r.Error),
	), costColumns(&r.Cost)...)
}

func schemaOf(columns []column) (schema typemap.Schema) {
	for _, c := range columns {
		schema = append(schema, typemap.Column{Name: c.name, Type: typemap.Type{Kind: c.kind}})
	}
	return schema
}

func encode(columns []column) (row typemap.Row) {
	for _, c := range columns {
		row = append(row, c.get())
	}
	return row
}

func decode(columns []column, h *header, row typemap.Row) error {
	if len(row) != len(columns) {
		return fmt.Errorf("an audit row has %d values for %d columns", len(row), len(columns))
	}
	for i, c := range columns {
		if err := c.set(row[i]); err != nil {
			return fmt.Errorf("audit column %s: %w", c.name, err)
		}
		if h.format > format {
			return fmt.Errorf("the audit tables have format %d and this release reads %d: upgrade Landfall", h.format, format)
		}
	}
	return nil
}
