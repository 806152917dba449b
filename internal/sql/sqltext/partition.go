package sqltext

import (
	"fmt"
	"strings"

	"github.com/landfall/landfall/typemap"
)

// The clauses and conditions here are empty in a dialect that has no use for them.

// DeclaresPartitions reports whether a table is created with its partitions.
func (s Syntax) DeclaresPartitions() bool { return s.dialect().partitioning != nil }

// PartitionsPerJob is how many partitions one job may change, or 0 for any number.
func (s Syntax) PartitionsPerJob() int64 {
	if p := s.dialect().partitioning; p != nil {
		return p.perJob
	}
	return 0
}

// Truncate cuts a date, datetime or timestamp down to the start of its hour, day, month
// or year in UTC.
func (s Syntax) Truncate(expr string, kind typemap.Kind, unit string) string {
	unit = strings.ToUpper(unit)
	if kind == typemap.Date && unit == "DAY" {
		return expr
	}
	return s.dialect().truncate(expr, kind, unit)
}

// PartitionByTime is the clause that partitions a new table by a unit of a quoted column.
func (s Syntax) PartitionByTime(column string, kind typemap.Kind, unit string) string {
	if p := s.dialect().partitioning; p != nil {
		return fmt.Sprintf(p.byTimeFormat, s.Truncate(column, kind, unit))
	}
	return ""
}

// PartitionByInteger is the clause that gives each value of a quoted column, from 0 up
// to and without end, a partition.
func (s Syntax) PartitionByInteger(column string, end int) string {
	if p := s.dialect().partitioning; p != nil {
		return fmt.Sprintf(p.byIntegerFormat, column, end)
	}
	return ""
}

// AnyPartition is always true of a column, but satisfies a table that requires a filter.
func (s Syntax) AnyPartition(column string) string {
	if p := s.dialect().partitioning; p != nil {
		return fmt.Sprintf(p.anyPartitionFormat, column)
	}
	return ""
}

// ClusteringIsFree reports whether a table may be clustered without its owner asking.
func (s Syntax) ClusteringIsFree() bool { return s.dialect().freeClustering }

// ClusterBy is the clause that clusters a new table by a list of quoted columns, if there are any.
func (s Syntax) ClusterBy(columns string) string {
	if format := s.dialect().clusterFormat; format != "" && columns != "" {
		return fmt.Sprintf(format, columns)
	}
	return ""
}

// ClusterIfFree is ClusterBy for a table of Landfall's own, which must not add to the bill.
func (s Syntax) ClusterIfFree(columns string) string {
	return When(s.ClusteringIsFree(), s.ClusterBy(columns))
}
