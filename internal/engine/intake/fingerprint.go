package intake

import (
	"crypto/sha256"
	"fmt"

	"github.com/landfall/landfall/internal/sql/upkeep"
	"github.com/landfall/landfall/typemap"
)

// Some positions in a reject's record.
const (
	loadIDField = 3
	fileField   = 5
	sourceField = 10
	keyField    = 11
)

// fingerprinter numbers identical bad rows, so that each of them is stored once.
type fingerprinter map[[16]byte]int

// next returns the fingerprint of a record, or NULL if too many have been seen. It covers the row as it
// came, and whatever else it takes to tell it from others. It is stored, so this form is fixed.
func (f *fingerprinter) next(record typemap.Row, others ...string) typemap.Value {
	hash := sha256.New()
	for _, text := range append([]string{record[fileField].Text(), record[sourceField].Text()}, others...) {
		fmt.Fprintf(hash, "%d:%s", len(text), text)
	}
	content := [16]byte(hash.Sum(nil))
	if *f == nil {
		*f = fingerprinter{}
	}
	if len(*f) >= upkeep.MaxFingerprints && (*f)[content] == 0 {
		return typemap.Value{}
	}
	(*f)[content]++
	return typemap.StringValue(fmt.Sprintf("%x.%d", content, (*f)[content]))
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
		known.fingerprints[byLoad[loadID].next(record).Text()] = true
	}
	return known
}
