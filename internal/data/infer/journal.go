package infer

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/typemap"
)

// journal lists what a batch was given, in order, for the second pass: whole sources, and the records, signals and
// bad rows that came one at a time. Each entry is a tag, a size and a body.
//
// A batch can have any number of pages, so the journal keeps nothing in memory for each. It keeps one
// model of the sources or origins that differ only in their files' names, and writes those names in its entries.
type journal struct {
	entries scratch
	// copies has the content of the sources that are not opened again.
	copies  scratch
	sources models[Source]
	origins models[Origin]
	// slots has the origins of the latest records.
	slots []Origin
	// blank counts the blank lines that have been taken from origins.
	blank int64
	// causes has the errors of the first bad rows, which a caller may look into. Of later ones only the text is kept.
	causes []error
	body   []byte
}

// The tags of entries. That of a record is tagRecord plus the slot of its origin.
const (
	tagReached = iota
	tagMoved
	tagBadRow
	tagSource
	tagOrigin
	tagRecord
)

const (
	keptCauses = 1000
	// recentOrigins is how many files can take turns before each is taken for a new one.
	recentOrigins = 64
)

type models[T interface{ Like(T) bool }] []T

// placeOf returns the place of a recent model that is like a value, or makes that value a model.
func (m *models[T]) placeOf(value T) int {
	for i := len(*m) - 1; i >= max(len(*m)-recentOrigins, 0); i-- {
		if value.Like((*m)[i]) {
			return i
		}
	}
	*m = append(*m, value)
	return len(*m) - 1
}

// sourceEntry is a [Source] in a journal. Bytes keep text that is not UTF-8.
type sourceEntry struct {
	Model int
	Name  []byte
	// Offset and Size place its copy.
	Offset, Size int64
}

// originEntry puts an origin in a slot, and empties the slots after that.
type originEntry struct {
	Slot, Model int
	Name        []byte
	// Sibling is the slot of another origin of the same file, or -1.
	Sibling int
}

// badRow is a [typemap.RowError] in a journal.
type badRow struct {
	Error           typemap.RowError
	Source, Message []byte
	Harmless        bool
	// Cause is a place in the journal's causes, or -1.
	Cause int
	// Record spells the row's record, if it has one. Origin is then a slot.
	Record []byte
	Origin int
}

func (j *journal) write(tag int, body []byte) error {
	var room [2 * binary.MaxVarintLen64]byte
	head := binary.AppendUvarint(room[:0], uint64(tag))
	head = binary.AppendUvarint(head, uint64(len(body)))
	if _, err := j.entries.Write(head); err != nil {
		return err
	}
	_, err := j.entries.Write(body)
	return err
}

func (j *journal) writeJSON(tag int, entry any) error {
	body, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	return j.write(tag, body)
}

func (j *journal) writeSource(source Source, name string, copied *io.SectionReader) error {
	entry := sourceEntry{Model: j.sources.placeOf(source), Name: []byte(name)}
	if copied != nil {
		_, entry.Offset, entry.Size = copied.Outer()
	}
	return j.writeJSON(tagSource, entry)
}

// slotOf gives a record's origin a slot, if it has none.
func (j *journal) slotOf(r *record.Record) (int, error) {
	origin, ok := r.Origin.(Origin)
	if !ok {
		return 0, errNoOrigin
	}
	for slot, taken := range slices.Backward(j.slots) {
		if taken == origin {
			return slot, nil
		}
	}
	if len(j.slots) == recentOrigins {
		j.takeBlank()
		j.slots = nil
	}
	entry := originEntry{Slot: len(j.slots), Model: j.origins.placeOf(origin), Name: []byte(origin.FileName())}
	entry.Sibling = slices.IndexFunc(j.slots, func(other Origin) bool { return other.File() == origin.File() })
	j.slots = append(j.slots, origin)
	return entry.Slot, j.writeJSON(tagOrigin, entry)
}

// takeBlank asks the origins themselves, as the second pass sees only their models.
func (j *journal) takeBlank() {
	for _, origin := range j.slots {
		if csv, ok := origin.(interface{ TakeBlank() int64 }); ok {
			j.blank += csv.TakeBlank()
		}
	}
}

func (j *journal) writeRecord(r *record.Record) error {
	slot, err := j.slotOf(r)
	if err != nil {
		return err
	}
	j.body = r.AppendTo(j.body[:0])
	return j.write(tagRecord+slot, j.body)
}

// writeBadRow leaves out the row's values, which have no columns yet, and keeps any record that has them.
func (j *journal) writeBadRow(bad typemap.RowError) (err error) {
	entry := badRow{Source: []byte(bad.Source), Message: fmt.Append(nil, bad.Err), Cause: -1}
	_, entry.Harmless = errors.AsType[rules.Harmless](bad.Err)
	if len(j.causes) < keptCauses {
		entry.Cause = len(j.causes)
		j.causes = append(j.causes, bad.Err)
	}
	if trace := record.TraceOf(&bad); trace != nil && trace.Record != nil {
		entry.Record = trace.Record.AppendTo(nil)
		if entry.Origin, err = j.slotOf(trace.Record); err != nil {
			return err
		}
	}
	bad.Source, bad.Values, bad.Err = "", nil, nil
	entry.Error = bad
	return j.writeJSON(tagBadRow, entry)
}
