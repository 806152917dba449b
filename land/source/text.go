package source

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	bufferBytes = 64 << 10
	gzipMagic   = "\x1f\x8b"
)

// decodeText returns r's content, unzipped and as UTF-8.
func decodeText(r io.Reader, encodingName string) (io.Reader, error) {
	// Nop lets invalid UTF-8 through to be refused; a UTF-8 decoder would replace it.
	var decoder transform.Transformer = transform.Nop
	switch encoding, err := htmlindex.Get(cmp.Or(encodingName, "utf-8")); {
	case err != nil:
		return nil, fmt.Errorf("unknown encoding %q: change Options.Encoding", encodingName)
	case encoding != unicode.UTF8:
		decoder = encoding.NewDecoder()
	}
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
	return transform.NewReader(r, unicode.BOMOverride(decoder)), nil
}
