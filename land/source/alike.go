package source

import (
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/landfall/landfall/internal/data/infer"
)

// A batch of many pages keeps one origin for all that are alike, and makes each page's again from that: see [infer.Origin].

// like reports whether two files' options differ only in their names.
func (o *Options) like(other *Options) bool {
	return reflect.DeepEqual(o.renamed(""), other.renamed(""))
}

func (o *Options) renamed(name string) *Options {
	if o == nil {
		return nil
	}
	other := *o
	other.Name = name
	return &other
}

func (o jsonOrigin) FileName() string           { return o.options().Name }
func (o jsonOrigin) NewFile(name string) any    { return o.file.renamed(name) }
func (jsonOrigin) InFile(file any) infer.Origin { return jsonOrigin{file.(*Options)} }

func (o jsonOrigin) Like(other infer.Origin) bool {
	model, ok := other.(jsonOrigin)
	return ok && o.file.like(model.file)
}

func (o *csvOrigin) FileName() string        { return o.opts.Name }
func (o *csvOrigin) NewFile(name string) any { return o.opts.renamed(name) }

func (o *csvOrigin) InFile(file any) infer.Origin {
	other := *o
	other.opts = file.(*Options)
	other.blank = new(atomic.Int64) // the batch has counted them
	other.start = ""                // the first pass has confirmed the header
	return &other
}

func (o *csvOrigin) Like(other infer.Origin) bool {
	model, ok := other.(*csvOrigin)
	return ok && o.opts.like(model.opts) && *o.syntax == *model.syntax && o.headerLine == model.headerLine &&
		o.width == model.width && reflect.DeepEqual(o.header, model.header)
}

func (o *parquetOrigin) FileName() string        { return o.opts.Name }
func (o *parquetOrigin) NewFile(name string) any { return o.opts.renamed(name) }

func (o *parquetOrigin) InFile(file any) infer.Origin {
	return &parquetOrigin{opts: file.(*Options), names: o.names, shapes: o.shapes, ambiguous: o.ambiguous}
}

func (o *parquetOrigin) Like(other infer.Origin) bool {
	model, ok := other.(*parquetOrigin)
	return ok && o.opts.like(model.opts) && slices.Equal(o.names, model.names) && slices.Equal(o.shapes, model.shapes)
}
