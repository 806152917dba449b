package bigquery

import (
	"context"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/bigquery"

	"github.com/landfall/landfall/internal/sql/sqltext"
	"github.com/landfall/landfall/land/driver"
	"github.com/landfall/landfall/merge"
	"github.com/landfall/landfall/typemap"
)

func fieldTypes() map[typemap.Kind]bigquery.FieldType {
	return map[typemap.Kind]bigquery.FieldType{
		typemap.Bool: bigquery.BooleanFieldType, typemap.Int64: bigquery.IntegerFieldType, typemap.Float64: bigquery.FloatFieldType,
		typemap.String: bigquery.StringFieldType, typemap.Bytes: bigquery.BytesFieldType, typemap.JSON: bigquery.JSONFieldType,
		typemap.Date: bigquery.DateFieldType, typemap.Time: bigquery.TimeFieldType,
		typemap.DateTime: bigquery.DateTimeFieldType, typemap.Timestamp: bigquery.TimestampFieldType,
	}
}

// fields is a staging table's schema. Values have been fitted, so its types
// need no parameters.
func fields(schema typemap.Schema) bigquery.Schema {
	var out bigquery.Schema
	for _, c := range schema {
		out = append(out, &bigquery.FieldSchema{Name: c.Name, Type: scalarType(c.Type)})
	}
	return out
}

func scalarType(t typemap.Type) bigquery.FieldType {
	if t.Kind != typemap.Decimal {
		return fieldTypes()[t.Kind]
	}
	sqlType, _ := typemap.BigQuery.SQLType(t)
	name, _, _ := strings.Cut(sqlType, "(")
	return bigquery.FieldType(name)
}

// Describe reads the table's metadata, which takes no job.
func (s *session) Describe(ctx context.Context, name merge.Name) (info driver.TableInfo, err error) {
	table, err := s.metadata(ctx, name)
	if err != nil {
		return info, classify(err)
	}
	for _, field := range table.Schema {
		info.Columns = append(info.Columns, storedColumn(field))
		if hasPolicyTag(field) {
			info.Restricted = append(info.Restricted, field.Name)
		}
	}
	info.Identity, info.Comment = table.CreationTime.UTC().Format(time.RFC3339Nano), table.Description
	if table.Type == bigquery.RegularTable {
		info.Rows = new(int64(table.NumRows))
	}
	if table.EncryptionConfig != nil {
		info.EncryptionKey = table.EncryptionConfig.KMSKeyName
	}
	if p := table.TimePartitioning; p != nil {
		info.Partition = merge.Partition{Column: p.Field, Unit: merge.Unit(strings.ToLower(string(p.Type))), RequireFilter: table.RequirePartitionFilter}
		info.Expiry = merge.Expiry{Column: p.Field, After: p.Expiration, Unit: info.Partition.Unit}
	}
	return info, nil
}

func hasPolicyTag(field *bigquery.FieldSchema) bool {
	return field.PolicyTags != nil && len(field.PolicyTags.Names) > 0 || slices.ContainsFunc(field.Schema, hasPolicyTag)
}

func (s *session) metadata(ctx context.Context, name merge.Name) (table *bigquery.TableMetadata, err error) {
	err = s.call(ctx, func(ctx context.Context) (err error) {
		table, err = s.table(name).Metadata(ctx)
		return err
	})
	return table, err
}

func storedColumn(field *bigquery.FieldSchema) typemap.StoredColumn {
	c := typemap.StoredColumn{Name: field.Name, Required: field.Required}
	if field.Collation != "" && !field.Repeated { // it would match keys that differ
		c.SQLType = string(field.Type) + " COLLATE " + field.Collation
		return c
	}
	c.Type, c.SQLType = logicalType(field), apiType(field)
	if sqlType, err := typemap.BigQuery.SQLType(c.Type); err == nil {
		c.SQLType = sqlType
	} else if c.Type.Kind.Nested() {
		c.Type = typemap.Type{}
	}
	return c
}

// logicalType is not valid if Landfall lacks the type, or a member's. It overlooks
// a collation, as arrays and structs are compared as JSON text.
func logicalType(field *bigquery.FieldSchema) (t typemap.Type) {
	switch {
	case field.Type == bigquery.RecordFieldType:
		members := make(typemap.Schema, len(field.Schema))
		for i, member := range field.Schema {
			members[i] = typemap.Column{Name: member.Name, Type: logicalType(member)}
		}
		t = typemap.StructOf(members...)
	case field.Precision > 0:
		t = typemap.Type{Kind: typemap.Decimal, Precision: int(field.Precision), Scale: int(field.Scale)}
	case field.Type == bigquery.NumericFieldType:
		t = typemap.Type{Kind: typemap.Decimal, Precision: 38, Scale: 9}
	case field.Type == bigquery.BigNumericFieldType:
		t = typemap.Type{Kind: typemap.Decimal, Precision: 76, Scale: 38}
	}
	for kind, fieldType := range fieldTypes() {
		if fieldType == field.Type {
			t = typemap.Type{Kind: kind, Length: int(field.MaxLength)}
		}
	}
	if field.Repeated {
		return typemap.ArrayOf(t)
	}
	return t
}

// apiType spells a type in the API's words, for a message.
func apiType(field *bigquery.FieldSchema) string {
	name := string(field.Type)
	if field.Type == bigquery.RecordFieldType {
		members := sqltext.Each(field.Schema, func(member *bigquery.FieldSchema) string { return member.Name + " " + apiType(member) })
		name = "STRUCT<" + sqltext.List(members...) + ">"
	}
	if field.Repeated {
		return "ARRAY<" + name + ">"
	}
	return name
}
