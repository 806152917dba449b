package source

import (
	"strings"

	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/infer"
	"github.com/landfall/landfall/internal/data/record"
)

// jsonOrigin is the origin of the records of a JSON file. That of maps has no options, so that all maps share one.
type jsonOrigin struct{ file *Options }

func sendJSONRecords(file *input, lines *lineReader, opts *Options, out handover.Output) error {
	chunks, err := newJSONChunker(file, lines)
	if err != nil {
		return err
	}
	_, err = sendChunks(chunks, jsonOrigin{opts}, isBlankJSON, out)
	return err
}

func isBlankJSON(record string) bool { return trimSpace(strings.TrimPrefix(record, "\uFEFF")) == "" }

func (o jsonOrigin) options() *Options {
	if o.file == nil {
		return &Options{Format: JSON}
	}
	return o.file
}

func (jsonOrigin) HasHeader() bool { return false }

func (o jsonOrigin) Surveyor(batch *infer.Batch, survey *infer.Survey) (func(*record.Record), error) {
	note := newObjectSplitter(batch).survey(survey, o.options())
	return func(r *record.Record) { note(r.Text) }, nil
}

func (o jsonOrigin) Decoder(table handover.Table) (handover.Decoder, error) {
	layout, err := layoutFor(nil, o.options(), table)
	if err != nil {
		return nil, fatal(o.options().Name, err)
	}
	return newTextDecoder(layout, layout.newJSONDecoder()), nil
}
