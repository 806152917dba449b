package parquetread

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/bitpacked"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// leaf is one stored column, and its current page.
type leaf struct {
	form
	// defined and repeats are the highest levels. An entry has a value at the first.
	defined, repeats uint8
	pages            pageReader

	page             values
	repetitions      []byte
	dictionary       values
	hasDictionary    bool
	dictionaryMemory []byte
	decoder          decoder
}

// nextPage decodes the next page that has entries, or returns a bare io.EOF.
func (l *leaf) nextPage() error {
	for l.page.count = 0; l.page.count == 0; {
		if l.pages.values == 0 {
			if more, err := l.pages.startGroup(); err != nil {
				return err
			} else if !more {
				return io.EOF
			}
			l.hasDictionary = false
		}
		err := l.pages.next()
		switch header := &l.pages.header; {
		case err != nil:
		case header.Type == format.DictionaryPage:
			err = l.readDictionary(&header.DictionaryPageHeader.V)
		case header.Type == format.DataPage:
			err = l.readVersion1(&header.DataPageHeader.V)
		case header.Type == format.DataPageV2:
			err = l.readVersion2(&header.DataPageHeaderV2.V)
		}
		if err != nil {
			return err
		}
	}
	return l.countRows()
}

// countRows keeps a damaged column from slipping against the others.
func (l *leaf) countRows() error {
	rows := l.page.count
	if l.repeats > 0 {
		rows = bytes.Count(l.repetitions, []byte{0})
	}
	l.pages.values, l.pages.rows = l.pages.values-int64(l.page.count), l.pages.rows-int64(rows)
	if l.pages.values < 0 || l.pages.rows < 0 || l.pages.values == 0 && l.pages.rows != 0 {
		return damaged("its pages do not hold the rows of their row group")
	}
	return nil
}

func (l *leaf) readDictionary(header *format.DictionaryPageHeader) error {
	body, err := l.pages.decompress(0)
	if err != nil {
		return err
	}
	if header.NumValues < 0 || int(header.NumValues) > 8*len(body) {
		return damaged("a dictionary would have %d values", header.NumValues)
	}
	l.dictionaryMemory, l.hasDictionary = append(l.dictionaryMemory[:0], body...), true
	l.dictionary.count = int(header.NumValues)
	return l.decoder.decode(&l.dictionary, &l.form, format.Plain, l.dictionaryMemory, l.dictionary.count)
}

func (l *leaf) readVersion1(header *format.DataPageHeader) error {
	body, err := l.pages.decompress(0)
	if err == nil {
		err = l.startPage(header.NumValues)
	}
	if err == nil && l.repeats > 0 {
		l.repetitions, body, err = cutLevels(l.repetitions, body, header.RepetitionLevelEncoding, l.repeats, l.page.count)
	}
	if err == nil && l.defined > 0 {
		l.page.levels, body, err = cutLevels(l.page.levels, body, header.DefinitionLevelEncoding, l.defined, l.page.count)
	}
	if err != nil {
		return err
	}
	return l.readValues(header.Encoding, body)
}

func (l *leaf) readVersion2(header *format.DataPageHeaderV2) error {
	middle, end := int(header.RepetitionLevelsByteLength), int(header.RepetitionLevelsByteLength+header.DefinitionLevelsByteLength)
	stored := l.pages.stored
	if middle < 0 || end < middle || end > min(len(stored), int(l.pages.header.UncompressedPageSize)) {
		return damaged("a page's levels are longer than the page")
	}
	body, err := stored[end:], l.startPage(header.NumValues)
	if err == nil && l.repeats > 0 {
		l.repetitions, err = decodeLevels(l.repetitions, stored[:middle], l.repeats, l.page.count)
	}
	if err == nil && l.defined > 0 {
		l.page.levels, err = decodeLevels(l.page.levels, stored[middle:end], l.defined, l.page.count)
	}
	if err == nil && (header.IsCompressed.V || !header.IsCompressed.Valid) {
		body, err = l.pages.decompress(end)
	}
	if err != nil {
		return err
	}
	return l.readValues(header.Encoding, body)
}

func (l *leaf) startPage(count int32) error {
	if l.page.count = int(count); count < 0 || int64(count) > l.pages.values {
		return damaged("a page would have %d values", count)
	}
	if count > maxPageValues {
		return fmt.Errorf("a page is over the limit of %d values", maxPageValues)
	}
	return nil
}

func (l *leaf) readValues(encoding format.Encoding, body []byte) (err error) {
	present := l.page.count
	if l.defined > 0 {
		present = bytes.Count(l.page.levels, []byte{l.defined})
	}
	switch {
	case present == 0:
		l.page.numbers, l.page.spans = l.page.numbers[:0], l.page.spans[:0]
	case encoding != format.RLEDictionary && encoding != format.PlainDictionary: //nolint:staticcheck // Older files have it.
		err = l.decoder.decode(&l.page, &l.form, encoding, body, present)
	case !l.hasDictionary:
		err = damaged("a page needs a dictionary, and none came before it")
	default:
		err = l.decoder.lookUp(&l.page, &l.dictionary, body, present)
	}
	switch {
	case err != nil || present == l.page.count:
	case l.holdsText():
		l.page.spans = spread(l.page.spans, l.page.levels, l.defined)
	default:
		l.page.numbers = spread(l.page.numbers, l.page.levels, l.defined)
	}
	return err
}

// spread moves each value to its entry's place, with zero values between.
func spread[T any](dense []T, levels []byte, defined byte) []T {
	var zero T
	next, all := len(dense), slices.Grow(dense, len(levels)-len(dense))[:len(levels)]
	for i := len(levels) - 1; i >= 0; i-- {
		if levels[i] == defined {
			next--
			all[i] = all[next]
		} else {
			all[i] = zero
		}
	}
	return all
}

// cutLevels decodes the levels at the start of a version 1 page.
func cutLevels(dst, body []byte, encoding format.Encoding, highest uint8, count int) (levels, rest []byte, err error) {
	width := bits.Len8(highest)
	switch size := (count*width + 7) / 8; {
	case encoding == format.BitPacked && size <= len(body):
		levels, err = (&bitpacked.Encoding{BitWidth: width}).DecodeLevels(dst, body[:size])
		levels, err = checkLevels(levels, err, highest, count)
		return levels, body[size:], err
	case encoding == format.RLE && len(body) >= 4 && int(binary.LittleEndian.Uint32(body)) <= len(body)-4:
		end := 4 + int(binary.LittleEndian.Uint32(body))
		levels, err = decodeLevels(dst, body[4:end], highest, count)
		return levels, body[end:], err
	}
	return nil, nil, damaged("a page's levels are cut short")
}

func decodeLevels(dst, runs []byte, highest uint8, count int) ([]byte, error) {
	encoding := rle.Encoding{BitWidth: bits.Len8(highest)}
	levels, err := encoding.DecodeLevels(dst, trimRuns(runs, encoding.BitWidth, count))
	return checkLevels(levels, err, highest, count)
}

func checkLevels(levels []byte, err error, highest uint8, count int) ([]byte, error) {
	if err != nil || len(levels) < count || count > 0 && highest > 1 && slices.Max(levels[:count]) > highest || highest == 1 && !onlyFlags(levels[:count]) {
		return nil, damaged("a page's levels cannot be read")
	}
	return levels[:count], nil
}

func onlyFlags(levels []byte) bool {
	return bytes.Count(levels, []byte{0})+bytes.Count(levels, []byte{1}) == len(levels)
}
