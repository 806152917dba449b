package source

import (
	"bufio"
	"compress/gzip"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	bufferBytes = 64 << 10
	gzipMagic   = "\x1f\x8b"
)

// decodeText returns r's content, unzipped and as UTF-8.
func decodeText(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, bufferBytes)
	magic, err := buffered.Peek(len(gzipMagic))
	if err != nil && err != io.EOF {
		return nil, err
	}
	r = buffered
	if string(magic) == gzipMagic {
		if r, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	// Nop lets invalid UTF-8 through to be refused; a UTF-8 decoder would replace it.
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
}
