package source

import (
	"strings"

	"github.com/landfall/landfall/typemap"
)

// jsonLines reads one object from each line, so a broken line spoils no other.
type jsonLines struct {
	lines  *lineReader
	decode recordDecoder
}

func (j *jsonLines) next() (typemap.Row, error) {
	for {
		line, err := j.lines.next()
		if err != nil {
			return nil, err
		}
		// Joining files leaves their byte order marks at the start of lines.
		line = strings.TrimPrefix(line, "\uFEFF")
		if strings.TrimLeft(line, jsonSpace) == "" {
			continue
		}
		row, bad := j.decode(line)
		if bad != nil {
			return nil, inRecord(bad, j.lines.count, line)
		}
		return row, nil
	}
}
