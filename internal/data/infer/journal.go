package infer

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// journal keeps the records, signals and bad rows that come one at a time, in a temporary file, for the second pass.
// Each entry is a tag, a size and a body.
type journal struct {
	file   *TempFile
	writer *bufio.Writer
	size   int64
	// origins has those of the records, in the order of their tags.
	origins []any
	// causes has the errors of the first bad rows, which a caller may look into. Of later ones only the text is kept.
	causes []error
	body   []byte
}

// The tags of entries. That of a record is tagRecord plus the place of its origin.
const (
	tagReached = iota
	tagMoved
	tagBadRow
	tagRecord
)

const (
	journalBuffer = 64 << 10
	keptCauses    = 1000
)

// badRow is a [typemap.RowError] in a journal. Bytes keep text that is not UTF-8.
type badRow struct {
	Error           typemap.RowError
	Source, Message []byte
	Harmless        bool
	// Cause is a place in the journal's causes, or -1.
	Cause int
	// Record spells the row's record, if it has one. Origin is then a place in the journal's origins.
	Record []byte
	Origin int
}

func (j *journal) write(tag int, body []byte) error {
	if j.file == nil {
		file, err := NewTempFile()
		if err != nil {
			return err
		}
		j.file, j.writer = file, bufio.NewWriterSize(file, journalBuffer)
	}
	head := binary.AppendUvarint(j.writer.AvailableBuffer(), uint64(tag))
	head = binary.AppendUvarint(head, uint64(len(body)))
	j.size += int64(len(head) + len(body))
	_, _ = j.writer.Write(head) // the next write gives the same error
	_, err := j.writer.Write(body)
	return err
}

func (j *journal) writeRecord(origin int, r *record.Record) error {
	j.body = r.AppendTo(j.body[:0])
	return j.write(tagRecord+origin, j.body)
}

func (j *journal) writeJSON(tag int, entry any) error {
	body, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	return j.write(tag, body)
}

// writeBadRow leaves out the row's values, which have no columns yet, and keeps any record that has them.
func (j *journal) writeBadRow(bad typemap.RowError) error {
	entry := badRow{Source: []byte(bad.Source), Message: fmt.Append(nil, bad.Err), Cause: -1}
	_, entry.Harmless = errors.AsType[rules.Harmless](bad.Err)
	if len(j.causes) < keptCauses {
		entry.Cause = len(j.causes)
		j.causes = append(j.causes, bad.Err)
	}
	if trace := record.TraceOf(&bad); trace != nil && trace.Record != nil {
		if !slices.Contains(j.origins, trace.Record.Origin) {
			j.origins = append(j.origins, trace.Record.Origin)
		}
		entry.Record = trace.Record.AppendTo(nil)
		entry.Origin = slices.Index(j.origins, trace.Record.Origin)
	}
	bad.Source, bad.Values, bad.Err = "", nil, nil
	entry.Error = bad
	return j.writeJSON(tagBadRow, entry)
}

// replay yields the entries between two offsets. A record is good only until the next.
func (j *journal) replay(from, to int64, yield func(typemap.Row, error) bool) error {
	if err := j.writer.Flush(); err != nil {
		return err
	}
	entries := bufio.NewReaderSize(io.NewSectionReader(j.file, from, to-from), int(min(to-from, journalBuffer)))
	current := new(record.Record)
	for {
		tag, err := j.readEntry(entries)
		switch {
		case err == io.EOF: //nolint:errorlint // Only a bare one is the end.
			return nil
		case err != nil:
			return err
		case tag < tagRecord:
			if !yield(nil, j.yielded(tag)) {
				return nil
			}
		default:
			current.Origin = j.origins[tag-tagRecord]
			current.Restore(string(j.body))
			if !yield(current.Row(), nil) {
				return nil
			}
		}
	}
}

// readEntry fills the body, and returns the tag.
func (j *journal) readEntry(entries *bufio.Reader) (int, error) {
	tag, err := binary.ReadUvarint(entries)
	if err != nil {
		return 0, err
	}
	size, err := binary.ReadUvarint(entries)
	if err == nil {
		j.body = append(j.body[:0], make([]byte, size)...)
		_, err = io.ReadFull(entries, j.body)
	}
	if err != nil {
		return 0, fmt.Errorf("read the rows back from a temporary file: %w", err)
	}
	return int(tag), nil
}

// yielded returns the signal or the bad row that the body holds.
func (j *journal) yielded(tag int) error {
	switch tag {
	case tagReached:
		var mark watermark.Mark
		err := json.Unmarshal(j.body, &mark)
		return cmp.Or[error](err, watermark.Reached{Mark: mark})
	case tagMoved:
		var moved watermark.Moved
		if err := json.Unmarshal(j.body, &moved); err != nil {
			return err
		}
		return moved
	}
	var entry badRow
	if err := json.Unmarshal(j.body, &entry); err != nil {
		return err
	}
	bad := &entry.Error
	bad.Source, bad.Err = string(entry.Source), errors.New(string(entry.Message))
	if entry.Cause >= 0 {
		bad.Err = j.causes[entry.Cause]
	} else if entry.Harmless {
		bad.Err = rules.Harmless{Err: bad.Err}
	}
	if entry.Record != nil {
		r := &record.Record{Origin: j.origins[entry.Origin]}
		r.Restore(string(entry.Record))
		record.SetTrace(bad, &record.Trace{Record: r})
	}
	return bad
}
