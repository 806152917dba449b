package land

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/internal/tabledef"
	"github.com/landfall/landfall/typemap"
)

// earlierFields names the columns whose Go types the first release landed in another way.
type earlierFields struct {
	// asJSON were JSON columns, and corrected had other values in a column of today's type.
	asJSON, corrected []string
}

func earlierFieldsOf[T any](encoder *typemap.Encoder[T]) (e earlierFields) {
	names := encoder.Schema().Names()
	for i, field := range sealed.Open(encoder).Fields {
		if field.AsJSON != nil {
			e.asJSON = append(e.asJSON, names[i])
		}
		if field.Corrected {
			e.corrected = append(e.corrected, names[i])
		}
	}
	return e
}

// keepStoredJSON makes the call land a wrapper as JSON, if that is what the table's column holds.
func (r *run) keepStoredJSON(ctx context.Context) error {
	if r.earlier.asJSON == nil {
		return nil
	}
	if err := r.conn.Retry(ctx, func() error { return r.target.Describe(ctx) }); err != nil || r.target.Info == nil {
		return err
	}
	schema := r.schemaWithJSON(func(name string) bool {
		return slices.ContainsFunc(r.target.Info.Columns, func(stored typemap.StoredColumn) bool {
			return stored.Type.Kind == typemap.JSON && strings.EqualFold(stored.Name, r.rules.Name(name))
		})
	})
	if slices.Equal(schema, r.opts.Schema) {
		return nil
	}
	return r.useColumns(ctx, schema, r.opts.Checks)
}

// schemaWithJSON returns the incoming columns, with some of the wrappers as JSON.
func (r *run) schemaWithJSON(isJSON func(incoming string) bool) typemap.Schema {
	schema := slices.Clone(r.opts.Schema)
	for _, name := range r.earlier.asJSON {
		if isJSON(name) {
			schema[schema.Index(name)].Type = typemap.Type{Kind: typemap.JSON}
		}
	}
	return schema
}

// checkCorrectedIdentity refuses rows that could not be recognised among those that the first release stored.
func (r *run) checkCorrectedIdentity() error {
	head := r.target.Ledger.Head
	if head.Loads == 0 || !head.Bound() || head.Definition != nil && head.Definition.Mode != "" {
		return nil
	}
	for _, name := range r.settings.Corrected {
		if r.target.Opts.InIdentity(name) {
			changed := tabledef.Changed(fmt.Sprintf("The text of column %q, which is part of a row's identity,", name),
				"written with quotes around a string, null for NULL or the fields that a tag leaves out,", "the value itself")
			return fmt.Errorf("%w once the stored values are corrected, or no stored row can come again", changed)
		}
	}
	return nil
}
