package land

import (
	"github.com/landfall/landfall/internal/sealed"
	"github.com/landfall/landfall/typemap"
)

// earlierFields names the columns whose Go types format 1 stored in another way.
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
