package parquetread

import (
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

const maxDepth = 100

// node is a column, or a group of them.
type node struct {
	format.SchemaElement
	children []*node
	// leaves are all the columns below a group. A column's is itself.
	leaves []*leaf
	// A value of this node is there from definition level defined on, and repeats at level repeats.
	defined, repeats uint8
}

func (n *node) isRepeated() bool { return n.RepetitionType.V == format.Repeated }

func parseSchema(elements []format.SchemaElement) (*node, error) {
	if len(elements) == 0 {
		return nil, damaged("it has no schema")
	}
	root, rest := &node{SchemaElement: elements[0]}, elements[1:]
	return root, root.parseChildren(&rest, 0)
}

func (n *node) parseChildren(rest *[]format.SchemaElement, depth int) error {
	for range n.NumChildren.V {
		if len(*rest) == 0 {
			return damaged("its schema is cut short")
		}
		child := &node{SchemaElement: (*rest)[0], defined: n.defined, repeats: n.repeats}
		*rest = (*rest)[1:]
		if child.RepetitionType.V != format.Required {
			child.defined++
		}
		if child.isRepeated() {
			child.repeats++
		}
		if err := child.parse(rest, depth+1); err != nil {
			return err
		}
		n.children, n.leaves = append(n.children, child), append(n.leaves, child.leaves...)
	}
	return nil
}

func (n *node) parse(rest *[]format.SchemaElement, depth int) error {
	_, isVariant := n.LogicalType.Value.(*format.VariantType)
	switch {
	case depth > maxDepth:
		return fmt.Errorf("column %q nests deeper than %d levels", n.Name, maxDepth)
	case isVariant:
		return fmt.Errorf("column %q is a VARIANT: write it as JSON text", n.Name)
	case n.NumChildren.V > 0:
		return n.parseChildren(rest, depth)
	case !n.Type.Valid:
		return fmt.Errorf("column %q is a group with no fields", n.Name)
	}
	form, err := formOf(n.SchemaElement)
	n.leaves = []*leaf{{form: form, defined: n.defined, repeats: n.repeats}}
	return err
}

// logicalType returns an element's annotation, in today's terms if it has only the older kind.
func logicalType(e format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return new(format.StringType)
	case deprecated.Map, deprecated.MapKeyValue:
		return new(format.MapType)
	case deprecated.List:
		return new(format.ListType)
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return new(format.IntType)
	}
	return nil
}
