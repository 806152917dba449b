package ledger

import (
	"fmt"
	"maps"
	"unicode/utf8"

	"github.com/landfall/landfall/watermark"
)

func (h *Head) moveMarks(to map[string]watermark.Mark) {
	marks := map[string]watermark.Mark{}
	maps.Copy(marks, h.Marks)
	maps.Copy(marks, to)
	maps.DeleteFunc(marks, func(_ string, mark watermark.Mark) bool { return mark.IsZero() })
	if h.Marks = marks; len(marks) == 0 {
		h.Marks = nil
	}
}

// SetMarks moves some named marks by hand, and stops the feed's loads whose extraction has begun.
func (h *Head) SetMarks(to map[string]watermark.Mark) {
	if len(to) > 0 {
		h.moveMarks(to)
		h.bar()
	}
}

// MovesOf returns where the first of some entries to move each mark found it, and where the last left it.
// Gapped names the marks that another load moved in between.
func MovesOf(entries []Entry) (moved watermark.Moved, gapped map[string]bool) {
	moved, gapped = watermark.Moved{From: map[string]watermark.Mark{}, To: map[string]watermark.Mark{}}, map[string]bool{}
	for _, e := range entries {
		for name, to := range e.Moved.To {
			if last, seen := moved.To[name]; !seen {
				moved.From[name] = e.Moved.From[name]
			} else if last != e.Moved.From[name] {
				gapped[name] = true
			}
			moved.To[name] = to
		}
	}
	return moved, gapped
}

// CheckMark refuses a named mark that could not be stored and read back.
func CheckMark(name string, mark watermark.Mark) error {
	const maxNameBytes = 300
	if name == "" || len(name) > maxNameBytes || !utf8.ValidString(name) {
		return fmt.Errorf("the mark %.60q needs a name of 1 to %d bytes of UTF-8", name, maxNameBytes)
	}
	_, err := mark.MarshalText()
	return err
}
