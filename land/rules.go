package land

import (
	"fmt"
	"time"

	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

// Rule changes a column on its way in, from any source: see [Options.Columns]. A rule can name its column
// as the source does or as the table does, in any case. All other options name it as the table does.
type Rule struct{ rule rules.Rule }

// Rename lands a source's field in a column of another name. To rename the table's own column, see [Admin.RenameColumn].
func Rename(from, to string) Rule { return Rule{rules.Rule{Column: from, RenameTo: &to}} }

// SnakeCase lands "Unit Price" and "unitPrice" in unit_price, and so for every field that is not renamed.
// Two that come to one name are an error.
func SnakeCase() Rule { return Rule{rules.Rule{SnakeCase: true}} }

// Drop leaves a field out, whether it is declared or not. Its values reach nothing: bad rows lose their source text.
// The empty name stands for the CSV fields that have none.
func Drop(column string) Rule { return Rule{rules.Rule{Column: column, Drop: true}} }

// IgnoreUndeclared is [Drop] for each field that has no column, and under [Options.Infer] for each that a given Schema lacks.
func IgnoreUndeclared() Rule { return Rule{rules.Rule{IgnoreUndeclared: true}} }

// Hash lands a value's HMAC-SHA-256 under a key, as 64 hex digits in a string column. NULL stays NULL. The clear value
// reaches nothing, as with [Drop], and the key is not stored. A load with another key gets a [*DefinitionError].
//
// It covers the UTF-8 text of [typemap.Value.String] for the column's declared type, with times cut to microseconds
// and no zeros at the end of a fraction. For a column that is not declared, it covers the source's own text.
func Hash(column string, key []byte) Rule { return Rule{rules.Hash(column, key)} }

// Parse lands what a function makes of a value's text, in a column of the given type. An error makes the row a bad one.
// The function is not called for NULL. It must always give the same result, and be safe for concurrent use.
func Parse(column string, as typemap.Type, parse func(text string) (typemap.Value, error)) Rule {
	return Rule{rules.Parse(column, as, parse)}
}

// ParseEpoch lands a count of some unit since 1970, such as [time.Second], as a timestamp.
func ParseEpoch(column string, unit time.Duration) Rule { return Rule{rules.Epoch(column, unit)} }

// Round rounds a number to so many places, half away from zero. Nothing else ever rounds a value. A column that
// is declared as a decimal keeps its type, and any other becomes decimal(38,scale).
func Round(column string, scale int) Rule { return Rule{rules.Round(column, scale)} }

func compileRules(opts Options) (*rules.Set, error) {
	all := make([]rules.Rule, len(opts.Columns))
	for i, r := range opts.Columns {
		all[i] = r.rule
	}
	set, err := rules.Compile(all, opts.Infer != nil && opts.Infer.Flatten)
	if err != nil {
		return nil, err
	}
	for _, name := range infer.RolesOf(merge.Spec{Mode: opts.Mode, Cursor: opts.Cursor.Column, Partition: opts.Partition}).Ordered {
		if set.Hashes(name) {
			return nil, fmt.Errorf("column %q is a version, a cursor or a partition column, and its hash would have no order", name)
		}
	}
	return set, nil
}
