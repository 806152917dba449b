package snowflake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/landfall/landfall/internal/engine/loadctx"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

const (
	stepExtract   = "extract"
	defaultSettle = 5 * time.Second
)

// Changes describes a table with CHANGE_TRACKING, to be read by [Warehouse.Changes].
type Changes struct {
	Table string
	// Schema lists the columns of the rows: the table's, and the two below.
	Schema typemap.Schema
	// Key names the columns that identify a row. The table must hold each key once.
	Key []string
	// Deleted names a bool column that is true where the key is gone.
	Deleted string
	// Version, if set, names a timestamp column that is given the end of the read.
	Version string
	// Settle is the wait between fixing the end of a read and reading. A session can miss
	// what another committed a moment ago, and no later read would return it. The
	// default is 5 seconds.
	Settle time.Duration
}

// RetentionError reports that Snowflake no longer has, or never had, a table as
// it was at the watermark.
type RetentionError struct {
	Table string
	Since time.Time
	Err   error
}

func (e *RetentionError) Error() string {
	return fmt.Sprintf("the changes to %s since %s are beyond its retention: reload it whole, by giving this source the zero watermark "+
		"in a load that also removes the missing keys, and raise DATA_RETENTION_TIME_IN_DAYS: %v", e.Table, e.Since.Format(time.RFC3339), e.Err)
}

func (e *RetentionError) Unwrap() error { return e.Err }

// Changes returns a source of each key's net change between the watermark and
// the present, which becomes the next watermark. A first run reads the whole
// table. Land it with an upsert on the same Key, Deleted and Version, and no
// cursor column.
func (w *Warehouse) Changes(c Changes) land.Extract[typemap.Row] {
	return func(ctx context.Context, since watermark.Mark) iter.Seq2[typemap.Row, error] {
		return w.extract(ctx, func(s *session, yield func(typemap.Row, error) bool) error {
			err := s.readChanges(ctx, c, since, yield)
			if causeOf(err).Number == codeNoTimeTravel && !since.IsZero() {
				return &RetentionError{Table: c.Table, Since: since.Time(), Err: err}
			}
			return err
		})
	}
}

// errStopped ends a read whose caller wants no more rows.
var errStopped = errors.New("stopped")

// extract runs a source in a session of its own, on the account of the load that it serves.
func (w *Warehouse) extract(ctx context.Context, read func(*session, func(typemap.Row, error) bool) error) iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) {
		s, err := w.newSession(loadctx.From(ctx))
		if err == nil {
			defer s.Close(context.WithoutCancel(ctx)) //nolint:errcheck // It changed nothing that lasts.
			err = read(s, yield)
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}

func (c Changes) validate(since watermark.Mark) error {
	is := func(name string, kind typemap.Kind) bool {
		i := c.Schema.Index(name)
		return i >= 0 && c.Schema[i].Type.Kind == kind
	}
	switch {
	case len(c.Key) == 0 || slices.ContainsFunc(c.Key, func(name string) bool { return c.Schema.Index(name) < 0 }):
		return errors.New("changes: Key must name columns of the schema")
	case !is(c.Deleted, typemap.Bool) || c.Version != "" && !is(c.Version, typemap.Timestamp):
		return errors.New("changes: Deleted must name a bool column of the schema, and Version a timestamp")
	case c.Settle < 0:
		return errors.New("changes: Settle cannot be negative")
	case !since.IsZero() && since.Kind() != watermark.KindTime:
		return fmt.Errorf("changes: the watermark %s is not a time", since)
	}
	for _, column := range c.Schema {
		if kind := inexactMember(column.Type); kind != 0 {
			return fmt.Errorf("changes: column %q: Snowflake may not print a %s inside an ARRAY or an OBJECT exactly: declare that member as a string, or the column as json", column.Name, kind)
		}
	}
	return c.Schema.Validate()
}

// inexactMember returns the kind of a member that TO_JSON can alter, or zero. Of a native value
// it rounds a double, cuts a time to the session's format, and gives bytes in hex.
func inexactMember(t typemap.Type) typemap.Kind {
	for _, member := range append(t.Fields(), typemap.Column{Type: t.Elem()}) {
		switch kind := member.Type.Kind; kind {
		case typemap.Float64, typemap.Bytes, typemap.Time, typemap.DateTime, typemap.Timestamp:
			return kind
		case typemap.Array, typemap.Struct, typemap.Table:
			if inner := inexactMember(member.Type); inner != 0 {
				return inner
			}
		}
	}
	return 0
}

func (s *session) readChanges(ctx context.Context, c Changes, since watermark.Mark, yield func(typemap.Row, error) bool) error {
	table, err := s.resolve(c.Table)
	if err := errors.Join(err, c.validate(since)); err != nil {
		return err
	}
	now, err := s.value(ctx, stepExtract, "SELECT CURRENT_TIMESTAMP()", typemap.Timestamp)
	if err != nil {
		return err
	}
	end := now.Time().Truncate(time.Millisecond) // as time travel counts
	if !end.After(since.Time()) {
		return nil
	}
	select {
	case <-time.After(cmp.Or(c.Settle, defaultSettle)):
	case <-ctx.Done():
		return ctx.Err()
	}
	if since.IsZero() {
		if err := s.checkTracking(ctx, table, end); err != nil {
			return err
		}
	}
	for row, err := range s.Query(ctx, s.changesQuery(c, table, since, end)) {
		if err != nil {
			return err
		}
		if !yield(row, nil) {
			return errStopped
		}
	}
	yield(nil, watermark.Reached{Mark: watermark.Time(end)})
	return nil
}

// checkTracking tries the start of the next read. The first needs no change tracking, and
// would leave a watermark from which no other could go on.
func (s *session) checkTracking(ctx context.Context, table merge.Name, from time.Time) error {
	err := s.run(ctx, request{step: stepExtract, sql: fmt.Sprintf(
		"SELECT 1 FROM %s CHANGES(INFORMATION => DEFAULT) AT(TIMESTAMP => %s) LIMIT 1", s.quote(table), instant(from))})
	if refused(err) && causeOf(err).Number != codeNotFound {
		return fmt.Errorf("changes: %s needs CHANGE_TRACKING = TRUE, and DATA_RETENTION_TIME_IN_DAYS above 0: %w", table, err)
	}
	return err
}

func instant(t time.Time) string {
	return sqltext.Syntax{Dialect: typemap.SnowflakeLTZ}.Literal(typemap.TimestampValue(t))
}

func (s *session) changesQuery(c Changes, table merge.Name, since watermark.Mark, end time.Time) merge.Query {
	// A collation would take two keys for one, and drop the change to either.
	exactKey := func(name string) string {
		if c.Schema[c.Schema.Index(name)].Type.Kind == typemap.String {
			return "TO_BINARY(CAST(" + s.sql.Ident(name) + " AS VARCHAR), 'UTF-8')"
		}
		return s.sql.Ident(name)
	}
	deleted, from := "FALSE", fmt.Sprintf("%s AT(TIMESTAMP => %s)", s.quote(table), instant(end))
	if !since.IsZero() {
		// An update is a DELETE and an INSERT, and may change the key. A key is gone only
		// if it has no INSERT.
		deleted = "METADATA$ACTION = 'DELETE'"
		from = fmt.Sprintf("%s CHANGES(INFORMATION => DEFAULT) AT(TIMESTAMP => %s) END(TIMESTAMP => %s)\n"+
			"QUALIFY ROW_NUMBER() OVER (PARTITION BY %s ORDER BY METADATA$ACTION DESC) = 1",
			s.quote(table), instant(since.Time()), instant(end), each(c.Key, exactKey))
	}
	query := merge.Query{Step: stepExtract}
	selected := each(c.Schema, func(column typemap.Column) string {
		query.Columns = append(query.Columns, column.Type)
		switch i := len(query.Columns) - 1; {
		case i == c.Schema.Index(c.Deleted):
			return deleted
		case i == c.Schema.Index(c.Version):
			return instant(end)
		}
		return s.sql.Readable(s.sql.Ident(column.Name), column.Type)
	})
	query.SQL = "SELECT " + selected + "\nFROM " + from
	return query
}
