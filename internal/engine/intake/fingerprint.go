package intake

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/landfall/landfall/internal/data/record"
	"github.com/landfall/landfall/internal/data/rules"
	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/typemap"
	"github.com/landfall/landfall/watermark"
)

// Some positions in a reject's record.
const (
	loadIDField = 3
	fileField   = 5
	sourceField = 10
	keyField    = 11
)

// fingerprinter numbers identical bad rows, so that each of them is stored once.
type fingerprinter map[Content]int

// Content is a hash of the texts that tell a bad row from others. It is zero if there are none.
type Content [16]byte

// contentOf is stored, so this form is fixed.
func contentOf(texts []string) Content {
	if texts == nil {
		return Content{}
	}
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:%s", len(text), text)
	}
	return Content(hash.Sum(nil))
}

// next returns the fingerprint of some texts. It is NULL if there are none, or too many have been seen.
func (f *fingerprinter) next(texts []string) typemap.Value { return f.nextOf(contentOf(texts)) }

func (f *fingerprinter) nextOf(content Content) typemap.Value {
	if content == (Content{}) {
		return typemap.Value{}
	}
	if *f == nil {
		*f = fingerprinter{}
	}
	if len(*f) >= upkeep.MaxFingerprints && (*f)[content] == 0 {
		return typemap.Value{}
	}
	(*f)[content]++
	return typemap.StringValue(fmt.Sprintf("%x.%d", content, (*f)[content]))
}

// inFile returns what format 1 knew a record by, and then some other texts.
func inFile(record typemap.Row, others ...string) []string {
	return append([]string{record[fileField].Text(), record[sourceField].Text()}, others...)
}

// likeness has the texts that tell a bad row from others, today and in format 1. Either is nil if the row must never pass for a stored one.
type likeness struct{ today, inFormat1 []string }

// likenessOf is for a record that no Redact has changed. Today's leaves out the file, as two files can have one row.
// spelled has the row's values if its text was made of them, and lacksValue is true if the one at fault is only in its cause.
func likenessOf(bad *typemap.RowError, stored typemap.Row, spelled string, lacksValue bool) (l likeness) {
	var cause []string
	if lacksValue {
		cause = []string{fmt.Sprint(bad.Err)}
	}
	if bad.Source != "" && !record.IsIncomplete(bad) {
		l.inFormat1 = inFile(stored, cause...)
		l.today = append([]string{"", cmp.Or(spelled, bad.Source)}, cause...)
	}
	switch digest, masked := errors.AsType[rules.Digest](bad.Err); {
	case masked && digest.Whole:
		l.today = []string{"", "", digest.Text}
	case masked && l.today != nil:
		l.today = append(l.today, digest.Text)
	}
	return l
}

// likenessOfRedacted takes the row's cursor from before the Redact. Redacted rows can all look alike, and a hash of the clear row
// would give its secret away. So such a row is told from others by its cursor, its fault, and its key or else its file.
func likenessOfRedacted(bad *typemap.RowError, record typemap.Row, cursor watermark.Mark) likeness {
	if cursor.IsZero() {
		return likeness{}
	}
	texts := inFile(record, cursor.String(), record[keyField].Text(), bad.Column, string(bad.Code))
	if record[keyField].IsNull() {
		return likeness{today: texts}
	}
	return likeness{today: append([]string{""}, texts[1:]...), inFormat1: texts}
}

// KnownRejects is the bad rows that a reject table holds. The zero value is none.
type KnownRejects struct{ fingerprints map[string]bool }

// NewKnownRejects takes stored fingerprints, each in a row of its own, and the records that have none.
func NewKnownRejects(fingerprints, records []typemap.Row) *KnownRejects {
	known := &KnownRejects{fingerprints: make(map[string]bool, len(fingerprints))}
	for _, row := range fingerprints {
		known.fingerprints[row[0].Text()] = true
	}
	byLoad := map[string]*fingerprinter{} // loads of format 1 may have stored a row again with each load that read it
	for _, record := range records {
		loadID := record[loadIDField].Text()
		if byLoad[loadID] == nil {
			byLoad[loadID] = new(fingerprinter)
		}
		known.fingerprints[byLoad[loadID].next(inFile(record)).Text()] = true
	}
	return known
}
