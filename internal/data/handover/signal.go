package handover

import (
	"maps"

	"github.com/landfall/landfall/watermark"
)

// Signal returns a copy of what a source has yielded in place of an error, if that is a bare signal, and otherwise nil.
func Signal(yielded error) error {
	switch signal := yielded.(type) { //nolint:errorlint // A wrapped one may be joined with a failure.
	case watermark.Reached:
		return signal
	case watermark.Moved:
		return watermark.Moved{From: maps.Clone(signal.From), To: maps.Clone(signal.To)}
	}
	return nil
}
