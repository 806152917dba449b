package bqstream

import (
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/landfall/landfall/typemap"
)

// wireType picks strings for decimals and civil times, whose other form is a
// packed one that the client library cannot write.
func wireType(kind typemap.Kind) descriptorpb.FieldDescriptorProto_Type {
	switch kind {
	case typemap.Bool:
		return descriptorpb.FieldDescriptorProto_TYPE_BOOL
	case typemap.Int64, typemap.Timestamp:
		return descriptorpb.FieldDescriptorProto_TYPE_INT64
	case typemap.Date:
		return descriptorpb.FieldDescriptorProto_TYPE_INT32
	case typemap.Float64:
		return descriptorpb.FieldDescriptorProto_TYPE_DOUBLE
	case typemap.Bytes:
		return descriptorpb.FieldDescriptorProto_TYPE_BYTES
	default:
		return descriptorpb.FieldDescriptorProto_TYPE_STRING
	}
}

// descriptor describes a proto2 message, in which an absent field is NULL and a zero is not.
func descriptor(schema typemap.Schema) *descriptorpb.DescriptorProto {
	message := &descriptorpb.DescriptorProto{Name: new("Row")}
	for i, c := range schema {
		message.Field = append(message.Field, &descriptorpb.FieldDescriptorProto{
			Name: new(strings.ToLower(c.Name)), Number: new(int32(i + 1)),
			Label: descriptorpb.FieldDescriptorProto_LABEL_OPTIONAL.Enum(), Type: wireType(c.Type.Kind).Enum(),
		})
	}
	return message
}

func encode(row typemap.Row) (message []byte) {
	for i, v := range row {
		field := protowire.Number(i + 1)
		switch v.Kind() {
		case 0:
		case typemap.Bool, typemap.Int64, typemap.Timestamp, typemap.Date:
			message = protowire.AppendVarint(protowire.AppendTag(message, field, protowire.VarintType), uint64(v.Int64()))
		case typemap.Float64:
			message = protowire.AppendFixed64(protowire.AppendTag(message, field, protowire.Fixed64Type), math.Float64bits(v.Float64()))
		default:
			message = protowire.AppendString(protowire.AppendTag(message, field, protowire.BytesType), text(v))
		}
	}
	return message
}

func text(v typemap.Value) string {
	switch v.Kind() {
	case typemap.Bytes:
		return v.Text()
	case typemap.DateTime:
		return v.Time().Format("2006-01-02 15:04:05.999999")
	default:
		return v.String()
	}
}
