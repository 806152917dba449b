package stage

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	maxLoadIDBytes  = 256
	maxSegmentBytes = 160
)

// NewID returns an ID for a load or an attempt. IDs sort by time, to the
// millisecond, and end in 60 random bits. They hold only lower-case letters,
// digits and an underscore, so paths, labels and table names take them as they are.
func NewID(now time.Time) string {
	stamp := strings.Replace(now.UTC().Format("20060102t150405.000"), ".", "", 1)
	return stamp + "_" + strings.ToLower(rand.Text()[:12])
}

// CheckLoadID reports whether id can name a load: it needs 1 to 256 bytes of
// UTF-8 without control characters.
func CheckLoadID(id string) error {
	if id == "" || len(id) > maxLoadIDBytes || !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl) {
		return fmt.Errorf("load ID %.60q: use 1 to %d bytes of UTF-8 without control characters", id, maxLoadIDBytes)
	}
	return nil
}

func loadPrefix(table, loadID string) string {
	return segment(table) + "/load_id=" + segment(loadID) + "/"
}

func attemptPrefix(table, loadID, attempt string) string {
	return loadPrefix(table, loadID) + segment(attempt) + "/"
}

// segment turns text into one path element that no store, URL or glob reads
// specially. Different texts give different elements.
func segment(text string) string {
	var b strings.Builder
	for i, c := range []byte(text) {
		innerDot := c == '.' && i > 0 && i < len(text)-1 && text[i-1] != '.'
		if innerDot || c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "~%02x", c)
		}
	}
	if b.Len() > maxSegmentBytes {
		sum := sha256.Sum256([]byte(text))
		return fmt.Sprintf("%s~~%x", b.String()[:maxSegmentBytes-34], sum[:16])
	}
	return b.String()
}
