package merge

import (
	"fmt"
	"strings"
	"time"

	"cloud.google.com/go/civil"

	"github.com/landfall/landfall/internal/data/summary"
	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

const maxFilterSpans = 64

// scope is a batch, and the part of the target that can hold its keys.
type scope struct {
	loadBatch
	partitions *summary.Partitions // nil for all
	bounds     []summary.Bound
	// beforeAlter is true in a query, which runs before the target gains its missing columns.
	beforeAlter bool
}

// targetFilter narrows the target with literals, as only they prune. It never
// excludes a row that shares a key with the batch.
func (b *Builder) targetFilter(s scope) string {
	conditions := []string{b.partitionFilter(s.partitions)}
	for _, r := range s.bounds {
		if r.Usable() {
			conditions = append(conditions, fmt.Sprintf("%s BETWEEN %s AND %s", b.ref(stored, r.Column), b.sql.Literal(r.Low), b.sql.Literal(r.High)))
		}
	}
	return sqltext.Join(conditions, "\n  AND ")
}

func (b *Builder) partitionFilter(set *summary.Partitions) string {
	if b.partition == nil {
		return ""
	}
	p := b.ref(stored, b.partition[0])
	if set == nil {
		return b.sql.AnyPartition(p)
	}
	var ranges []string
	for _, s := range summary.Coarsened(set.Spans, maxFilterSpans) {
		condition := p + " >= " + b.partitionLiteral(s.From)
		if time.Unix(s.Until, 0).UTC().Year() <= 9999 {
			condition += " AND " + p + " < " + b.partitionLiteral(s.Until)
		}
		ranges = append(ranges, condition)
	}
	// The NULL partition also stands in for none, since FALSE is no partition filter.
	if set.Null || ranges == nil {
		ranges = append(ranges, p+" IS NULL")
	}
	return "(" + strings.Join(ranges, "\n    OR ") + ")"
}

func (b *Builder) partitionLiteral(second int64) string {
	t := time.Unix(second, 0).UTC()
	switch b.partition[0].Type.Kind {
	case typemap.Date:
		return b.sql.Literal(typemap.DateValue(civil.DateOf(t)))
	case typemap.DateTime:
		return b.sql.Literal(typemap.DateTimeValue(civil.DateTimeOf(t)))
	default:
		return b.sql.Literal(typemap.TimestampValue(t))
	}
}
