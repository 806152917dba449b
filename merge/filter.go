package merge

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"cloud.google.com/go/civil"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/typemap"
)

const (
	maxFilterSpans = 64
	maxBoundBytes  = 256
)

// scope is a batch, and the part of the target that can hold its keys.
type scope struct {
	Batch
	partitions *partitionSet // nil for all
	bounds     []bound
	// beforeAlter is true in a query, which runs before the target gains its missing columns.
	beforeAlter bool
}

// bound is the lowest and highest value of a column in a set of rows.
type bound struct {
	column    typemap.Column
	low, high typemap.Value
}

func (r *bound) add(v typemap.Value) {
	if v.IsNull() {
		return
	}
	if r.low.IsNull() || compare(v, r.low) < 0 {
		r.low = v
	}
	if r.high.IsNull() || compare(v, r.high) > 0 {
		r.high = v
	}
}

// compare orders two values of one of the orderedKinds, or of a decimal cursor.
func compare(a, b typemap.Value) int {
	if a.Kind() == typemap.Decimal {
		return a.Decimal().Cmp(b.Decimal())
	}
	if a.Kind() == typemap.String {
		return strings.Compare(a.Text(), b.Text())
	}
	return cmp.Compare(a.Int64(), b.Int64())
}

// usable is false for a bound that is empty or would make an unwieldy literal.
func (r bound) usable() bool {
	text := r.low.Text() + r.high.Text()
	return !r.low.IsNull() && len(text) <= maxBoundBytes && !strings.ContainsFunc(text, unicode.IsControl)
}

// targetFilter narrows the target with literals, as only they prune. It never
// excludes a row that shares a key with the batch.
func (b *Builder) targetFilter(s scope) string {
	conditions := []string{b.partitionFilter(s.partitions)}
	for _, r := range s.bounds {
		if r.usable() {
			conditions = append(conditions, fmt.Sprintf("%s BETWEEN %s AND %s", b.ref(stored, r.column), b.sql.Literal(r.low), b.sql.Literal(r.high)))
		}
	}
	return sqltext.Join(conditions, "\n  AND ")
}

func (b *Builder) partitionFilter(set *partitionSet) string {
	if b.partition == nil {
		return ""
	}
	p := b.ref(stored, b.partition[0])
	if set == nil {
		return b.sql.AnyPartition(p)
	}
	var ranges []string
	for _, s := range coarsened(set.Spans, maxFilterSpans) {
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
