package stage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/landfall/landfall/internal/data/parquetread"
	"github.com/landfall/landfall/typemap"
)

// Read verifies a part's content and yields its rows. The schema is the manifest's.
func (p Part) Read(data []byte, schema typemap.Schema) iter.Seq2[typemap.Row, error] {
	return func(yield func(typemap.Row, error) bool) {
		if err := p.read(data, schema, yield); err != nil {
			yield(nil, err)
		}
	}
}

func (p Part) read(data []byte, schema typemap.Schema, yield func(typemap.Row, error) bool) error {
	if err := p.Verify(data); err != nil {
		return err
	}
	file, err := parquetread.Open(bytes.NewReader(data), int64(len(data)))
	if err != nil || len(file.Fields) != len(schema) {
		return errors.Join(fmt.Errorf("%w: %s is not Parquet with the manifest's columns", ErrCorrupt, p.Name), err)
	}
	for {
		rows, err := file.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read %s: %w", p.Name, err)
		}
		for index := range rows {
			row := make(typemap.Row, len(schema))
			for i, field := range file.Fields {
				if row[i] = field.Value(index); schema[i].Type.Kind == typemap.JSON && !row[i].IsNull() {
					row[i] = typemap.JSONValue(row[i].Text())
				}
			}
			if !yield(row, nil) {
				return nil
			}
		}
	}
}
