package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"sync"

	"github.com/landfall/landfall/internal/data/block"
	"github.com/landfall/landfall/internal/data/handover"
	"github.com/landfall/landfall/internal/data/infer"
)

// A load that infers its columns reads each source twice. The first pass only notes what the values are like.

// surveyFile has a small file copied for the second pass. A larger one is opened again, if it can be told to be the same.
func surveyFile(file fs.File, reopen func() (fs.File, error), opts Options, out handover.Output) error {
	first, err := file.Stat()
	if err != nil || !first.Mode().IsRegular() || first.ModTime().IsZero() {
		return surveyReader(file, opts, out)
	}
	surveyWhole(opts.Name, out, func(batch *infer.Batch) error {
		if batch.CopiesCheaply(first.Size()) {
			return cmp.Or(surveyCopy(out.Context, file, opts, batch), checkUnchanged(file, first))
		}
		again := &original{reopen: reopen, first: first}
		content, err := again.content(file, &opts)
		if err != nil {
			return err
		}
		return survey(out.Context, content, rereading{&opts, again}, nil, batch)
	})
	return nil
}

// surveyReader keeps a copy for the second pass. A stream cannot wait for the reader's end, and so is given each record as it comes.
func surveyReader(r io.Reader, opts Options, out handover.Output) error {
	if out.Stream && opts.format() != Parquet && !opts.whole && !opts.NoHeader {
		return sendRecords(r, &opts, out)
	}
	surveyWhole(opts.Name, out, func(batch *infer.Batch) error { return surveyCopy(out.Context, r, opts, batch) })
	return nil
}

func surveyCopy(ctx context.Context, r io.Reader, opts Options, batch *infer.Batch) error {
	copied, err := batch.Copy(&cancellable{ctx: ctx, text: r})
	if err != nil {
		return err
	}
	return survey(ctx, copied, rereading{opts: &opts}, copied, batch)
}

// surveyWhole gives the load a whole file in one call, and with it any error.
func surveyWhole(name string, out handover.Output, note func(*infer.Batch) error) {
	out.Survey(func(batch *infer.Batch) error {
		if err := note(batch); err != nil {
			return fatal(name, err)
		}
		return nil
	})
}

// survey reads a file through, and gives the batch what will read it again.
func survey(ctx context.Context, r io.Reader, again rereading, copied *io.SectionReader, batch *infer.Batch) (err error) {
	opts := again.opts
	var surveys []*infer.Survey
	switch err = opts.validate(); {
	case err != nil:
	case opts.whole || opts.NoHeader:
		err = errors.New("columns are inferred only from fields with names: read the file with a header, or into a table that declares them")
	case opts.format() == Parquet:
		surveys, err = surveyParquet(ctx, r, batch)
	default:
		surveys, err = surveyText(ctx, &input{Reader: r}, opts, batch)
	}
	if err != nil && err != io.EOF {
		return err
	}
	return batch.Add(again, opts.Name, copied, opts.format() != JSON && surveys != nil, surveys...)
}

// surveyText also sets the options to where it found a CSV header.
func surveyText(ctx context.Context, file *input, opts *Options, batch *infer.Batch) ([]*infer.Survey, error) {
	lines, err := openLines(ctx, file, opts)
	if err != nil {
		return nil, err
	}
	if opts.format() == JSON {
		chunks, err := newJSONChunker(file, lines)
		if err != nil {
			return nil, err
		}
		return surveyChunks(chunks, batch, func(s *infer.Survey) func(string) { return newObjectSplitter(batch).survey(s, opts) })
	}
	h, err := guessHeader(lines, batch, opts)
	if err != nil {
		return nil, err
	}
	opts.SkipLines, opts.Separator = int(lines.count)-1, h.separator
	syntax := h.syntax(lines, opts)
	return surveyChunks(newCSVChunker(file, lines, syntax), batch, (&csvDecoder{layout: &layout{opts: opts}, header: h, syntax: syntax}).survey)
}

// surveyChunks shares a file among the processors, each with a survey of its own.
func surveyChunks(chunks chunker, batch *infer.Batch, newSurveyor func(*infer.Survey) func(record string)) ([]*infer.Survey, error) {
	var mu sync.Mutex
	var failure error
	place := batch.FirstPlace()
	next := func(c *chunk, s *infer.Survey) bool {
		mu.Lock()
		defer mu.Unlock()
		if failure = cmp.Or(failure, s.Err()); failure == nil {
			failure, s.Place, place = chunks.fill(c, chunkCells), place, place+1
		}
		return failure == nil
	}
	surveys := make([]*infer.Survey, min(runtime.GOMAXPROCS(0), 16))
	block.Each(len(surveys), true, func(i int) {
		surveys[i] = batch.NewSurvey()
		note := newSurveyor(surveys[i])
		for c := new(chunk); next(c, surveys[i]); {
			for _, record := range c.records {
				note(block.AsString(c.text[record.from:record.to]))
			}
		}
	})
	return surveys, failure
}

// survey returns what notes a record's values, with a decoder of its own. A broken record is left to the second pass.
func (c *csvDecoder) survey(s *infer.Survey) func(record string) {
	c = new(*c)
	fields := make([]*infer.Field, len(c.header.names))
	for i, name := range c.header.names {
		if fields[i] = new(infer.Field); name != "" {
			fields[i] = s.Field(name)
		}
	}
	return func(record string) {
		err := c.record.split(record, c.syntax, len(fields))
		if err == nil && c.isBlank() {
			return
		}
		s.Rows++
		if err != nil {
			return
		}
		cells, _ := c.fields()
		for i, cell := range cells {
			switch text, null := c.text(cell, 0); {
			case !null:
				fields[i].Note(c.opts.seenInCell(cell.text))
			case cell.quoted || cell.text != text: // a text column would keep it
				fields[i].Note(infer.Seen{})
			}
		}
		if s.Compares() {
			c.compare(s, fields, cells)
		}
	}
}

// compare shows a survey the values of one record side by side.
func (c *csvDecoder) compare(s *infer.Survey, fields []*infer.Field, cells []csvField) {
	for i, cell := range cells {
		if text, null := c.text(cell, 0); !null {
			fields[i].NoteText(text)
		}
	}
	s.EndRecord()
}
