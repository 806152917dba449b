package infer

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// replay is one reading of a journal.
type replay struct {
	journal *journal
	yield   func(typemap.Row, error) bool
	slots   []Origin
	body    []byte
	current record.Record
}

// replay yields all that the entries stand for. A record is good only until the next.
func (j *journal) replay(yield func(typemap.Row, error) bool) error {
	entries := bufio.NewReaderSize(j.entries.section(0, j.entries.size()), int(min(j.entries.size(), scratchBuffer)))
	r := &replay{journal: j, yield: yield}
	for {
		tag, err := r.readEntry(entries)
		if err == io.EOF { //nolint:errorlint // Only a bare one is the end.
			return nil
		}
		if err != nil {
			return err
		}
		if more, err := r.follow(tag); !more || err != nil {
			return err
		}
	}
}

// readEntry fills the body, and returns the tag.
func (r *replay) readEntry(entries *bufio.Reader) (int, error) {
	tag, err := binary.ReadUvarint(entries)
	if err != nil {
		return 0, err
	}
	size, err := binary.ReadUvarint(entries)
	if err == nil {
		r.body = append(r.body[:0], make([]byte, size)...)
		_, err = io.ReadFull(entries, r.body)
	}
	if err != nil {
		return 0, fmt.Errorf("read the rows back from a temporary file: %w", err)
	}
	return int(tag), nil
}

// follow acts on the entry that the body holds, and reports whether more are wanted.
func (r *replay) follow(tag int) (more bool, _ error) {
	switch tag {
	case tagSource:
		return true, r.readSource()
	case tagOrigin:
		return true, r.fillSlot()
	case tagReached, tagMoved:
		return r.yield(nil, r.signal(tag)), nil
	case tagBadRow:
		return r.yield(nil, r.badRow()), nil
	}
	r.current.Origin = r.slots[tag-tagRecord]
	r.current.Restore(string(r.body))
	return r.yield(r.current.Row(), nil), nil
}

func (r *replay) readSource() error {
	var entry sourceEntry
	if err := json.Unmarshal(r.body, &entry); err != nil {
		return err
	}
	r.journal.sources[entry.Model].ReadAgain(string(entry.Name), r.journal.copies.section(entry.Offset, entry.Size), r.yield)
	return nil
}

func (r *replay) fillSlot() error {
	var entry originEntry
	if err := json.Unmarshal(r.body, &entry); err != nil {
		return err
	}
	model := r.journal.origins[entry.Model]
	file := model.NewFile(string(entry.Name))
	if entry.Sibling >= 0 {
		file = r.slots[entry.Sibling].File()
	}
	r.slots = append(r.slots[:entry.Slot], model.InFile(file))
	return nil
}

func (r *replay) signal(tag int) error {
	if tag == tagReached {
		var mark watermark.Mark
		err := json.Unmarshal(r.body, &mark)
		return cmp.Or[error](err, watermark.Reached{Mark: mark})
	}
	var moved watermark.Moved
	if err := json.Unmarshal(r.body, &moved); err != nil {
		return err
	}
	return moved
}

func (r *replay) badRow() error {
	var entry badRow
	if err := json.Unmarshal(r.body, &entry); err != nil {
		return err
	}
	bad := &entry.Error
	bad.Source, bad.Err = string(entry.Source), errors.New(string(entry.Message))
	if entry.Cause >= 0 {
		bad.Err = r.journal.causes[entry.Cause]
	} else if entry.Harmless {
		bad.Err = rules.Harmless{Err: bad.Err}
	}
	if entry.Record != nil {
		original := &record.Record{Origin: r.slots[entry.Origin]}
		original.Restore(string(entry.Record))
		record.SetTrace(bad, &record.Trace{Record: original})
	}
	return bad
}
