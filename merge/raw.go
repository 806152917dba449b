package merge

import (
	"errors"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

const (
	ingestedColumn    = sqltext.IngestedColumn
	rawPositionColumn = sqltext.PositionColumn
)

// Raw appends payloads untouched, each with _ingested_at, _position in its load
// and _load_id, partitioned by the day of ingestion. [Latest] types them later.
//
// A row is usually one JSON column. With a cursor column beside it, a row that is
// read twice is added once, as in an [Append].
type Raw struct {
	// Text stores JSON columns as strings, byte for byte. A warehouse's JSON type
	// drops spaces and key order, and cannot hold every number.
	Text bool
}

type rawAppender struct{ appender }

func (m Raw) configure(b *Builder) (strategy, error) {
	if b.spec.Partition != (Partition{}) {
		return nil, errors.New("raw: the table is partitioned by the day of ingestion, so give no Partition")
	}
	if b.lists != nil {
		return nil, errors.New("raw: payloads stay untouched, so none can land as a child table: use an Append")
	}
	for i, c := range b.spec.Schema {
		if m.Text && c.Type.Kind == typemap.JSON {
			b.spec.Schema[i].Type.Kind, b.declared[i].Type.Kind = typemap.String, typemap.String
		}
	}
	b.added = []addition{
		{column(ingestedColumn, typemap.Timestamp), func(s scope) string { return b.sql.Literal(typemap.TimestampValue(s.Now)) }},
		{column(rawPositionColumn, typemap.Int64), func(scope) string { return b.position() }},
	}
	a, err := newAppender(b, nil)
	return rawAppender{a}, err
}

func (r rawAppender) describe() traits {
	t := r.appender.describe()
	t.loadTimeColumn, t.storesPosition = ingestedColumn, true
	return t
}

func (rawAppender) define() tabledef.Definition { return tabledef.Definition{Mode: "raw"} }
