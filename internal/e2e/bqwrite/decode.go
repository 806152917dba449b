package bqwrite

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

// wireKinds has one documented wire type for each column type. The packed forms
// of numbers and civil times are left out.
var wireKinds = map[string]protoreflect.Kind{
	"BOOL": protoreflect.BoolKind, "INT64": protoreflect.Int64Kind, "FLOAT64": protoreflect.DoubleKind,
	"BYTES": protoreflect.BytesKind, "DATE": protoreflect.Int32Kind, "TIMESTAMP": protoreflect.Int64Kind,
	"STRING": protoreflect.StringKind, "NUMERIC": protoreflect.StringKind, "BIGNUMERIC": protoreflect.StringKind,
	"TIME": protoreflect.StringKind, "DATETIME": protoreflect.StringKind,
}

// decode reads rows by the descriptor that the client sent.
func decode(schema *descriptorpb.DescriptorProto, columns []Field, serialized [][]byte) (rows [][]*string, err error) {
	file, err := protodesc.NewFile(&descriptorpb.FileDescriptorProto{Name: new("row.proto"), MessageType: []*descriptorpb.DescriptorProto{schema}}, nil)
	if err != nil {
		return nil, err
	}
	message := file.Messages().Get(0)
	positions := make([]int, message.Fields().Len())
	for i := range positions {
		field := message.Fields().Get(i)
		positions[i] = slices.IndexFunc(columns, func(c Field) bool { return strings.EqualFold(c.Name, string(field.Name())) })
		if positions[i] < 0 || wireKinds[columns[positions[i]].Type] != field.Kind() {
			return nil, fmt.Errorf("the table has no column for the %s field %s", field.Kind(), field.Name())
		}
	}
	for _, data := range serialized {
		decoded, row := dynamicpb.NewMessage(message), make([]*string, len(columns))
		if err := proto.Unmarshal(data, decoded); err != nil {
			return nil, err
		}
		for field, value := range decoded.Range {
			at := positions[field.Index()]
			row[at] = new(text(columns[at].Type, value))
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func text(sqlType string, value protoreflect.Value) string {
	switch sqlType {
	case "BYTES":
		return base64.StdEncoding.EncodeToString(value.Bytes())
	case "DATE":
		return time.Unix(value.Int()*24*3600, 0).UTC().Format(time.DateOnly)
	case "TIMESTAMP":
		return time.UnixMicro(value.Int()).UTC().Format("2006-01-02 15:04:05.999999+00:00")
	default:
		return value.String()
	}
}
